// Command compare measures every method on the public recordings, and writes the
// table into docs/methods.md. Run it from the top of the checkout.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stillme/stillme/engine/eval"
	"github.com/stillme/stillme/engine/eval/published"
	"github.com/stillme/stillme/engine/key"
)

const page = "docs/methods.md"

var rows = []struct {
	name, file string
	protocol   eval.Protocol
}{
	{"buffalo-days", "buffalo-days", eval.Standard},
	{"buffalo-keyboards", "buffalo-keyboards", eval.Standard},
	{"buffalo-days, enrol 500", "buffalo-days", eval.Protocol{Enrol: 500, Window: 100}},
	{"buffalo-days, simulated left hand", "buffalo-days", eval.Protocol{Enrol: 1500, Window: 100, Simulate: key.Left, Strength: 1}},
	{"buffalo-days, simulated right hand", "buffalo-days", eval.Protocol{Enrol: 1500, Window: 100, Simulate: key.Right, Strength: 1}},
	{"buffalo-copy, fixed text", "buffalo-copy", eval.Standard},
	{"bbmas-fixed, fixed text", "bbmas-fixed", eval.Protocol{EnrolSessions: 5}},
}

// A cell holds the EER and rank-1 identification, in percent.
type cell struct{ eer, rank1 float64 }

func main() {
	log.SetFlags(0)
	data := flag.String("data", "../shared/data", "the `folder` of recordings")
	only := flag.String("method", "all", "measure only these `names`, and keep the table's other figures")
	flag.Parse()
	if err := run(*data, strings.Split(*only, ",")); err != nil {
		log.Fatal(err)
	}
}

func run(data string, only []string) error {
	methods, err := eval.Methods(only, published.Paper)
	if err != nil {
		return err
	}
	names := eval.MethodNames()
	header := "| Data | Set | " + strings.Join(names, " | ") + " | Ratio |\n"
	table := header + "|---|---|" + strings.Repeat("--:|", len(names)+1) + "\n"
	_, old, _, err := splitPage()
	if err != nil {
		return err
	}
	for _, row := range rows {
		for _, set := range []string{"open", "closed"} {
			label := fmt.Sprintf("| %s | %s |", row.name, set)
			cells := parseRow(old, label, len(names))
			var rivals []string
			if row.protocol.ClosedSet = set == "closed"; set == "open" {
				rivals = []string{filepath.Join(data, "klicke", "part-09.csv.gz")}
			}
			split, err := row.protocol.Load([]string{filepath.Join(data, row.file+".csv.gz")}, rivals, eval.UsualRivals)
			if err != nil {
				return err
			}
			results, err := split.Run(methods, nil)
			if err != nil {
				return err
			}
			for _, r := range results {
				cells[slices.Index(names, r.Method)] = cell{math.Round(1e4*r.EER.Value) / 100, math.Round(1e3*r.Rank1.Value) / 10}
			}
			line := formatRow(label, cells)
			log.Print(line)
			table += line
		}
	}
	// The page may have been edited in the minutes since it was read.
	before, _, after, err := splitPage()
	if err != nil {
		return err
	}
	return os.WriteFile(page, []byte(before+table+after), 0o644)
}

// splitPage finds the table by the start of its header.
func splitPage() (before, table, after string, err error) {
	text, err := os.ReadFile(page)
	if err != nil {
		return "", "", "", err
	}
	before, rest, found := strings.Cut(string(text), "| Data | Set |")
	if !found {
		return "", "", "", fmt.Errorf("%s has no table to fill in", page)
	}
	table, after, _ = strings.Cut(rest, "\n\n")
	return before, table, "\n" + after, nil
}

// parseRow reads a row's figures back. Those that it lacks are NaN.
func parseRow(table, label string, n int) []cell {
	cells := slices.Repeat([]cell{{math.NaN(), math.NaN()}}, n)
	_, line, _ := strings.Cut(table, label)
	fields := strings.Split(strings.ReplaceAll(line, "*", ""), "|")
	for i := range min(n, len(fields)) {
		_, _ = fmt.Sscanf(fields[i], "%f / %f", &cells[i].eer, &cells[i].rank1)
	}
	return cells
}

// formatRow marks the best figures, and divides the default's EER, which comes
// first, by the best of the others.
func formatRow(label string, cells []cell) string {
	best := cell{math.Inf(1), 0}
	for _, c := range cells[1:] {
		best = cell{min(best.eer, c.eer), max(best.rank1, c.rank1)}
	}
	mark := func(text string, wins bool) string {
		if wins {
			return "**" + text + "**"
		}
		return text
	}
	for _, c := range cells {
		label += fmt.Sprintf(" %s / %s |",
			mark(fmt.Sprintf("%.2f", c.eer), c.eer == min(best.eer, cells[0].eer)),
			mark(fmt.Sprintf("%.1f", c.rank1), c.rank1 == max(best.rank1, cells[0].rank1)))
	}
	return label + fmt.Sprintf(" %.2f |\n", cells[0].eer/best.eer)
}
