package evidence

import (
	"fmt"
	"html/template"
	"strings"
	"time"

	"github.com/stillme/stillme/daemon/console/exam"
	"github.com/stillme/stillme/daemon/console/wire"
)

// A chart is trust against time, drawn in a box that the page stretches to fit.
type chart struct {
	from, to wire.Time
	line     strings.Builder
}

const (
	chartWidth = 1000
	// The time axis grows in steps, so that a quiet student's picture stays the same between them.
	axisStep = 30 * time.Second
)

func newChart(e wire.Exam, now wire.Time) *chart {
	elapsed := max(now.Sub(e.Starts), 0).Truncate(axisStep) + axisStep
	return &chart{from: e.Starts, to: max(min(e.Starts.Add(elapsed), e.Ends), e.Starts+1)}
}

func (c *chart) x(at wire.Time) int {
	return int(min(max(at-c.from, 0), c.to-c.from) * chartWidth / (c.to - c.from))
}

func (c *chart) plot(at wire.Time, percent int) {
	fmt.Fprintf(&c.line, "L%d %d", c.x(at), 100-percent)
}

// svg is safe to put in a page because it holds only numbers and constants.
func (c *chart) svg(r *Row) template.HTML {
	var out strings.Builder
	out.WriteString(`<svg class="chart" viewBox="0 -6 1000 112" preserveAspectRatio="none" role="img" aria-label="Trust over time">`)
	bands := func(class string, spans []exam.Span) {
		for _, s := range spans {
			fmt.Fprintf(&out, `<rect class="%s" x="%d" y="-6" width="%d" height="112"/>`, class, min(c.x(s.From), chartWidth-6), max(c.x(s.To)-c.x(s.From), 6))
		}
	}
	bands("gap", r.Gaps)
	bands("mismatch", r.Mismatches)
	bands("injection", r.Injections)
	out.WriteString(`<path class="floor" d="M0 100H1000"/>`)
	if line := c.line.String(); line != "" {
		fmt.Fprintf(&out, `<path class="area" d="M0 0%sV100H0z"/><path class="line" d="M0 0%s"/>`, line, line)
	}
	return template.HTML(out.String() + `</svg>`)
}

// Chart draws a student's timeline from their tally.
func (b *Board) Chart(r *Row) template.HTML {
	c := newChart(b.Exam.Exam, b.Now)
	for i, level := range r.tally.Timeline {
		if level != 0 {
			c.plot(c.from.Add(time.Duration(i+1)*r.tally.Slot), int(level)-1)
		}
	}
	return c.svg(r)
}

// Chart draws every window.
func (r *Report) Chart() template.HTML {
	c := newChart(r.Exam.Exam, r.Now)
	for _, w := range r.Windows {
		c.plot(w.Typed, int(100*exam.Trust(w.Suspicion)))
	}
	return c.svg(r.Row)
}

// ChartEnd is the time at the chart's right edge.
func (r *Report) ChartEnd() wire.Time { return newChart(r.Exam.Exam, r.Now).to }
