// Package report draws an evaluation as one page that needs no other file.
package report

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mathext"

	"github.com/stillme/stillme/engine/dtw"
	"github.com/stillme/stillme/engine/eval"
	"github.com/stillme/stillme/engine/eval/continuous"
	"github.com/stillme/stillme/engine/eval/measure"
	"github.com/stillme/stillme/engine/stroke"
)

//go:embed report.html
var layout string

// mostUsers bounds the table of users, which lists the worst first.
const mostUsers = 200

type page struct {
	Title, Protocol string
	Tables          []eval.Table
	Charts          []chart
	Methods         []string
	Users           []userRow
	MoreUsers       int
}

type userRow struct {
	Name    string
	Windows int
	Cells   []userCell
}

type userCell struct {
	Rank1, EER float64
	Shade      int
}

// exampleUsers is how many users' takeovers the example is chosen from.
const exampleUsers = 8

// Write draws the results of a split of some files, and runs a few takeovers to show one.
func Write(w io.Writer, files []string, s *eval.Split, results []*eval.Result) error {
	run, err := s.Continuous(exampleUsers, continuous.Options{})
	if err != nil {
		return err
	}
	var names []string
	for _, file := range files {
		names = append(names, filepath.Base(file))
	}
	t, err := template.New("report").Parse(layout)
	if err != nil {
		return err
	}
	p := page{Title: strings.Join(names, ", "), Protocol: s.String(), Tables: s.Tables(results), Charts: []chart{det(results), bySpeed(s, results)}}
	if len(run.Curve) > 0 {
		p.Charts = append(p.Charts, takeover(run))
	}
	for _, r := range results {
		p.Methods = append(p.Methods, r.Method)
	}
	p.Users = byUser(results)
	p.Users, p.MoreUsers = p.Users[:min(len(p.Users), mostUsers)], max(len(p.Users)-mostUsers, 0)
	return t.Execute(w, p)
}

func det(results []*eval.Result) chart {
	ticks := []float64{0.1, 0.5, 1, 2, 5, 10, 20, 40, 60, 80}
	probit := func(percent float64) float64 { return mathext.NormalQuantile(percent / 100) }
	c := chart{
		Title: "Detection error trade-off",
		Note:  "One threshold for everybody. Lower and further left is better. A method that is not drawn is off the scale.",
		X:     newAxis("False acceptance, %", ticks, probit, left, right),
		Y:     newAxis("False rejection, %", ticks, probit, bottom, top),
	}
	for style, r := range results {
		shown := slices.DeleteFunc(slices.Clone(r.DET), func(p measure.Point) bool {
			return 100*p.FalseAccept < ticks[0] || 100*max(p.FalseAccept, p.FalseReject) > ticks[len(ticks)-1]
		})
		if i := slices.IndexFunc(shown, func(p measure.Point) bool { return 100*p.FalseReject < ticks[0] }); i >= 0 {
			shown = shown[:i+1]
		}
		c.add(r.Method, style, len(shown), func(i int) (x, y float64) { return 100 * shown[i].FalseAccept, 100 * shown[i].FalseReject })
	}
	return c
}

// bySpeed sorts the windows into equal groups by their median time from press
// to press, which is the competition's measure of speed.
func bySpeed(s *eval.Split, results []*eval.Result) chart {
	gaps, order := make([]float64, len(s.Windows)), make([]int, len(s.Windows))
	for i, w := range s.Windows {
		all := dtw.Gaps(stroke.Text(w.Keystrokes))
		slices.Sort(all)
		gaps[i], order[i] = float64(all[len(all)/2]), i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(gaps[a], gaps[b]) })
	groups := min(6, len(order))
	mean := func(group int, of func(window int) float64) (sum float64) {
		windows := order[group*len(order)/groups : (group+1)*len(order)/groups]
		for _, w := range windows {
			sum += of(w)
		}
		return sum / float64(len(windows))
	}
	gap := func(group int) float64 { return mean(group, func(w int) float64 { return gaps[w] }) }
	c := chart{
		Title: "Accuracy against typing speed",
		Note:  fmt.Sprintf("The windows in %d equal groups, fastest on the left.", groups),
		X:     newAxis("Median time from press to press, ms", roundTicks(gap(0), gap(groups-1)), linear, left, right),
		Y:     newAxis("Rank-1 identification, %", roundTicks(0, 100), linear, bottom, top),
	}
	for style, r := range results {
		c.add(r.Method, style, groups, func(group int) (x, y float64) {
			return gap(group), mean(group, func(w int) float64 {
				if r.Identified[w] {
					return 100
				}
				return 0
			})
		})
	}
	return c
}

func takeover(run continuous.Result) chart {
	first, last := run.Curve[0], run.Curve[len(run.Curve)-1]
	end := fmt.Sprintf("The screen locks after %d.", last.Keystroke)
	if last.Trust > 0 {
		end = "The screen does not lock."
	}
	c := chart{
		Title: "Trust through a takeover",
		Note:  fmt.Sprintf("The median of %d takeovers among %d of the users, under the default policy. Another person starts typing at keystroke 0. %s", run.Takeovers, len(run.Owners), end),
		X:     newAxis("Keystrokes", roundTicks(float64(first.Keystroke), float64(last.Keystroke)), linear, left, right),
		Y:     newAxis("Trust, %", roundTicks(0, 100), linear, bottom, top),
	}
	c.add(eval.Default.Name, 0, len(run.Curve), func(i int) (x, y float64) { return float64(run.Curve[i].Keystroke), 100 * run.Curve[i].Trust })
	return c
}

func byUser(results []*eval.Result) (rows []userRow) {
	for i, u := range results[0].Users {
		row := userRow{Name: u.User, Windows: u.Windows}
		for _, r := range results {
			u := r.Users[i]
			row.Cells = append(row.Cells, userCell{100 * u.Rank1, 100 * u.EER, int((1 - u.Rank1) * 4.99)})
		}
		rows = append(rows, row)
	}
	slices.SortStableFunc(rows, func(a, b userRow) int {
		return cmp.Or(cmp.Compare(a.Cells[0].Rank1, b.Cells[0].Rank1), cmp.Compare(b.Cells[0].EER, a.Cells[0].EER))
	})
	return rows
}
