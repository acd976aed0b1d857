package checkin

import (
	"math"
	"slices"

	"github.com/stillme/stillme/engine/encoder"
)

// The time series of a typing, each with one value per character of the passage.
const (
	holds    = iota
	gaps     // from the previous press
	rollover // from the previous release
	features
)

const (
	// band is narrow because slips are already taken out, by aligning the text with the passage.
	band = 1
	// pace is how much of a series's median is subtracted, since people speed up as they learn a passage.
	pace = 0.6
	// pull is how far a student's patterns are drawn toward their common shape.
	pull = 0.8
	// A gap longer than this many milliseconds is a pause for thought, and says no more.
	pause = 600
)

// A Metric weighs the parts of the distance between two typings.
type Metric struct {
	// Series weighs the DTW distance, per character, of holds, gaps and rollover.
	Series [features]float32
	// Encoder weighs the cosine distance between the encoder's vectors.
	Encoder float32
}

// Fused is the console's metric. It identifies more people than DTW or the encoder alone.
var Fused = Metric{Series: [features]float32{3, 1.5, 1.5}, Encoder: 1}

// A pattern is a typing, ready to compare.
type pattern struct {
	series  [features][]float32
	vector  []float32
	reading *encoder.Reading
}

func newPattern(t Typing) pattern {
	p := pattern{reading: encoder.Default().Encode(t.Keystrokes)}
	p.vector = slices.Clone(p.reading.Vector[encoder.Whole])
	for f := range p.series {
		known := []float32{}
		for at := range t.Typed {
			if value, ok := t.feature(f, at); ok {
				known = append(known, value)
			}
		}
		usual := median(append(known, 0))
		for at := range t.Typed {
			value, ok := t.feature(f, at)
			if !ok {
				value = usual
			}
			p.series[f] = append(p.series[f], value-pace*usual)
		}
	}
	return p
}

// feature is not ok for a character that was missed, nor for the move to one from a correction.
func (t Typing) feature(f, at int) (value float32, ok bool) {
	i := t.Typed[at]
	if i < 0 || f != holds && (at == 0 || i == 0 || t.Typed[at-1] != i-1) {
		return 0, false
	}
	k := t.Keystrokes[i]
	switch f {
	case holds:
		return float32(math.Log(1000*k.Hold().Seconds() + 20)), true
	case gaps:
		return float32(math.Log(min(1000*(k.Press-t.Keystrokes[i-1].Press).Seconds(), pause) + 20)), true
	}
	return float32(math.Tanh(10 * (k.Press - t.Keystrokes[i-1].Release).Seconds())), true
}

// steady draws one student's patterns toward their trimmed mean. A neighbour
// then carries little noise of its own, so an even typist does not attract everyone's typings.
func steady(patterns []pattern) {
	draw := func(of func(pattern) []float32) {
		column := make([]float32, len(patterns))
		for at := range of(patterns[0]) {
			for i, p := range patterns {
				column[i] = of(p)[at]
			}
			slices.Sort(column)
			var mean float32
			for _, value := range column[1 : len(column)-1] {
				mean += value / float32(len(column)-2)
			}
			for _, p := range patterns {
				of(p)[at] += pull * (mean - of(p)[at])
			}
		}
	}
	for f := range features {
		draw(func(p pattern) []float32 { return p.series[f] })
	}
	draw(func(p pattern) []float32 { return p.vector })
	for _, p := range patterns {
		length := float32(math.Sqrt(float64(dot(p.vector, p.vector))))
		for i := range p.vector {
			p.vector[i] /= length
		}
	}
}

func dot(a, b []float32) (sum float32) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}
