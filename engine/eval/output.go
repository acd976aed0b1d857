package eval

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/recording/table"
)

// A Table is text in rows, of which the first is the header.
type Table struct {
	Title string
	Rows  [][]string
}

// Tables lays out results for people to read.
func (s *Split) Tables(results []*Result) []Table {
	rates := Table{
		"Rates in percent, with 95% intervals over users",
		[][]string{{"Method", "EER", "Mean user EER", "FRR at 1% FAR", "Rank-1", "Pairwise", "Time"}},
	}
	conditions := Table{"Rank-1 identification by condition", [][]string{{"Method", "Condition", "Windows", "Rank-1", "Standard error"}}}
	tests := Table{
		"Binomial test against " + results[0].Method + ", on the pairwise decisions that only one got right",
		[][]string{{"Method", "Won", "Lost", "p"}},
	}
	for _, r := range results {
		rates.Rows = append(rates.Rows, []string{
			r.Method, r.EER.String(), r.UserEER.String(), r.FRR.String(), r.Rank1.String(),
			fmt.Sprintf("%.2f", 100*r.Pairwise), fmt.Sprintf("%.1f s", r.TrainSeconds+r.ScoreSeconds),
		})
		for _, c := range r.Conditions {
			name := strconv.Quote(c.Condition) // keeps control characters out of the terminal
			name = name[1 : len(name)-1]
			if s.Protocol.Simulate != key.Neither {
				name += " (simulated)"
			}
			conditions.Rows = append(conditions.Rows, []string{r.Method, name, strconv.Itoa(c.Windows), c.Rank1.String(), fmt.Sprintf("%.1f", 100*c.StandardError)})
		}
		if v := r.Versus; v != nil {
			p := "< 0.001"
			if v.P >= 0.001 {
				p = fmt.Sprintf("%.3f", v.P)
			}
			tests.Rows = append(tests.Rows, []string{r.Method, strconv.Itoa(v.Won), strconv.Itoa(v.Lost), p})
		}
	}
	tables := []Table{rates}
	for _, t := range []Table{conditions, tests} {
		if len(t.Rows) > 1 {
			tables = append(tables, t)
		}
	}
	return tables
}

// Print writes the results as text.
func (s *Split) Print(w io.Writer, results []*Result) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, s)
	for _, t := range s.Tables(results) {
		fmt.Fprintf(out, "\n%s\n", t.Title)
		for _, row := range t.Rows {
			fmt.Fprintln(out, strings.Join(row, "\t"))
		}
	}
	return out.Flush()
}

// A Summary is a whole evaluation, for JSON.
type Summary struct {
	Protocol
	Side     string    `json:"side,omitempty"`
	Simulate string    `json:"simulate,omitempty"`
	Users    int       `json:"users"`
	Rivals   int       `json:"recorded_rivals"`
	Windows  int       `json:"windows"`
	Skipped  []string  `json:"skipped_users,omitempty"`
	Results  []*Result `json:"results"`
}

// Summary gives the results with how they were measured.
func (s *Split) Summary(results []*Result) Summary {
	name := map[key.Side]string{key.Left: key.Left.String(), key.Right: key.Right.String()}
	p := s.Protocol
	return Summary{p, name[p.Side], name[p.Simulate], len(s.Users), len(s.Rivals), len(s.Windows), s.Skipped, results}
}

// WriteScores writes every trial as CSV.
func (s *Split) WriteScores(w io.Writer, r *Result) error {
	names := make([]string, len(s.Users))
	for i, u := range s.Users {
		names[i] = table.Text(u.Name)
	}
	out := csv.NewWriter(w)
	_ = out.Write([]string{"claimed", "actual", "session", "window", "score"}) // The first error stays in out.
	for i, window := range s.Windows {
		row := []string{"", names[window.User], table.Text(window.Session), strconv.Itoa(window.Number), ""}
		for claimed, score := range r.Scores[i] {
			row[0], row[4] = names[claimed], strconv.FormatFloat(score, 'g', -1, 64)
			_ = out.Write(row)
		}
	}
	out.Flush()
	return out.Error()
}
