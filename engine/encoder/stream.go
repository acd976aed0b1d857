package encoder

import (
	"math"
	"time"

	"github.com/stillme/stillme/engine/internal/dense"
	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/stroke"
)

// Block is the number of keystrokes that a Stream encodes together.
const Block = 10

const timings = 9

// A token is a keystroke as the network sees it. The zero token is "no key".
type token struct {
	index   int
	side    key.Side
	timings [timings]float32
}

// A Stream runs the per-keystroke part of the network, once for each keystroke
// however many windows hold it. It never allocates.
type Stream struct {
	m *Model
	// tokens[1:n] wait to be encoded. Each needs its neighbour on either side.
	tokens [Block + 2]token
	n      int
	last   stroke.Keystroke

	input, x, step, gate, value, weight []float32
	block                               *Pool
}

// NewStream starts a stream of keystrokes.
func (m *Model) NewStream() *Stream {
	rows := func(stride int) []float32 { return make([]float32, Block*stride) }
	width, pooled := m.layers[0].Stride(), m.value.Stride()
	return &Stream{
		m: m, n: 1, block: m.NewPool(), input: rows(inputWidth),
		x: rows(width), step: rows(width), gate: rows(width), value: rows(pooled), weight: rows(pooled),
	}
}

// Push takes a text keystroke. Once in Block calls it gives the sums over the
// Block keystrokes before k, which last until the next such call.
func (s *Stream) Push(k stroke.Keystroke) *Pool {
	const longPause = 2500
	inMs := func(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
	clampHold := func(k stroke.Keystroke) float64 { return min(max(inMs(k.Hold()), 10), 500) }
	hold, previous, gap := clampHold(k), clampHold(k), float64(longPause)
	if s.last.Key != key.Unidentified {
		previous, gap = clampHold(s.last), min(max(inMs(k.Press-s.last.Press), 5), longPause)
	}
	s.last = k
	s.tokens[s.n] = token{s.m.index[k.Key], k.Key.Side(), describe(hold, previous, gap)}
	s.n++
	if s.n < len(s.tokens) {
		return nil
	}
	s.encode(Block)
	s.n = copy(s.tokens[:], s.tokens[Block:])
	clear(s.tokens[s.n:])
	return s.block
}

// Flush ends the text. It gives the sums over the keystrokes still waiting.
func (s *Stream) Flush() *Pool {
	s.encode(s.n - 1)
	s.tokens, s.n, s.last = [Block + 2]token{}, 1, stroke.Keystroke{}
	return s.block
}

// Forget drops the waiting keystrokes and all that was computed from any key.
func (s *Stream) Forget() {
	s.n = 1
	s.Flush()
	for _, scratch := range [][]float32{s.input, s.x, s.step, s.gate, s.value, s.weight} {
		clear(scratch)
	}
}

// describe mirrors timings in train/network.py.
func describe(hold, previous, gap float64) [timings]float32 {
	flight, pause := gap-previous, float32(0)
	if gap >= 1000 {
		pause = 1
	}
	return [timings]float32{
		float32(math.Log(hold/100) * 2.5),
		float32((min(hold, 250) - 100) / 40),
		float32(math.Log(gap/180) * 1.3),
		float32((min(gap, 400) - 180) / 110),
		float32(math.Asinh(flight/50)*0.7 - 0.7),
		float32(flight / (math.Abs(flight) + 15)),
		pause,
		float32(math.Log(hold/previous) * 2.5),
		float32(math.Asinh((flight+hold)/50) - 2),
	}
}

// encode sums tokens[1:1+rows] into s.block.
func (s *Stream) encode(rows int) {
	m := s.m
	for r := range rows {
		three, row := s.tokens[r:r+3], s.input[r*inputWidth:r*inputWidth]
		for _, t := range three {
			row = append(row, m.keys[t.index*keyWidth:][:keyWidth]...)
		}
		for i := range 2 {
			pair := three[i].index*m.keyCount + three[i+1].index
			row = append(row, m.pairs[pair*pairWidth:][:pairWidth]...)
		}
		for i := range three {
			row = append(row, three[i].timings[:]...)
		}
	}

	width := m.layers[0].Stride()
	x, in, stride := s.x[:rows*width], s.input, inputWidth
	clear(x)
	for i, layer := range m.layers {
		layer.Apply(s.step, in, stride, rows)
		m.gates[i].Apply(s.gate, s.input, inputWidth, rows)
		dense.AddGated(x, s.step, s.gate)
		in, stride = x, width
	}
	m.value.Apply(s.value, x, width, rows)
	m.attention.Apply(s.weight, x, width, rows)

	s.block.Reset()
	pooled := m.value.Stride()
	for r := range rows {
		// Keys of neither side go to the whole view here, and the sides join them below.
		view := s.tokens[r+1].side
		total, weight := s.block.halves(View(view))
		dense.AddGated(total, s.value[r*pooled:], s.weight[r*pooled:])
		dense.AddGated(weight, m.ones, s.weight[r*pooled:])
		s.block.Count[view]++
	}
	dense.Add(s.block.sums[Whole], s.block.sums[Left])
	dense.Add(s.block.sums[Whole], s.block.sums[Right])
	s.block.Count[Whole] = rows
}
