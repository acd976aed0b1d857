package report

import (
	"fmt"
	"math"
	"strings"
)

// The plotting area, within the page's view box of 520 by 360.
const left, right, top, bottom = 56, 500, 12, 312

// A chart is lines on two axes, laid out for the template.
type chart struct {
	Title, Note string
	X, Y        axis
	Lines       []line
}

type axis struct {
	Label string
	Ticks []tick
	place func(float64) float64
}

type tick struct {
	At    float64
	Label string
}

type line struct {
	Name   string
	Style  int
	Points string
}

// newAxis runs from the first tick to the last, evenly in scale of the value.
// Values beyond them are drawn at the edge.
func newAxis(label string, ticks []float64, scale func(float64) float64, from, to float64) axis {
	low, high := ticks[0], ticks[len(ticks)-1]
	a := axis{Label: label, place: func(v float64) float64 {
		share := (scale(min(max(v, low), high)) - scale(low)) / (scale(high) - scale(low))
		return math.Round(10*(from+share*(to-from))) / 10
	}}
	for _, t := range ticks {
		a.Ticks = append(a.Ticks, tick{a.place(t), fmt.Sprint(t)})
	}
	return a
}

func linear(v float64) float64 { return v }

// roundTicks gives a few round values that cover low to high.
func roundTicks(low, high float64) (ticks []float64) {
	step := 10.0
	for i := 0; (high-low)/step > 8; i++ {
		step *= []float64{2, 2.5, 2}[i%3]
	}
	for v := math.Floor(low/step) * step; v < high+step || len(ticks) < 2; v += step {
		ticks = append(ticks, v)
	}
	return ticks
}

func (c *chart) add(name string, style, points int, at func(i int) (x, y float64)) {
	var path strings.Builder
	for i := range points {
		x, y := at(i)
		fmt.Fprintf(&path, "%g,%g ", c.X.place(x), c.Y.place(y))
	}
	c.Lines = append(c.Lines, line{name, style, path.String()})
}
