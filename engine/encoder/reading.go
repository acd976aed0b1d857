package encoder

import (
	"math"

	"github.com/stillme/stillme/engine/internal/dense"
	"github.com/stillme/stillme/engine/stroke"
)

// A Reading describes one window.
type Reading struct {
	// Vector has unit length.
	Vector [Views][]float32
	// Count is the number of keystrokes behind each vector.
	Count [Views]int
	// Hands is the probability that both hands typed (at Whole), the left alone,
	// or the right alone. It was learned from simulated one-handed typing.
	Hands [Views]float32
}

// A Reader runs the per-window part of the network. It never allocates.
type Reader struct {
	m              *Model
	z, hidden, out []float32
	hands          []float32
	reading        Reading
}

// NewReader makes a Reader, for use by one goroutine.
func (m *Model) NewReader() *Reader {
	r := &Reader{
		m: m, z: make([]float32, Views*m.out.In), hidden: make([]float32, Views*m.head.Stride()),
		out: make([]float32, Views*m.out.Stride()), hands: make([]float32, m.hands.Stride()),
	}
	for v := range Views {
		r.reading.Vector[v] = r.out[v*m.out.Stride():][:m.Size()]
	}
	return r
}

// Read describes a pool. The result lasts until the next call.
func (r *Reader) Read(p *Pool) *Reading {
	m := r.m
	for v := range View(Views) {
		total, weight := p.halves(v)
		z, norm := r.z[int(v)*m.out.In:], m.normIn[v]
		for i, prior := range m.prior {
			z[i] = total[i]/(weight[i]+prior)*norm.scale[i] + norm.shift[i]
		}
	}
	m.head.Apply(r.hidden, r.z, m.out.In, Views)
	for v := range Views {
		hidden := r.z[v*m.out.In+len(m.prior):][:m.head.Out]
		for i, h := range r.hidden[v*m.head.Stride():][:len(hidden)] {
			hidden[i] = max(h, 0)
		}
	}
	m.out.Apply(r.out, r.z, m.out.In, Views)
	for v, vector := range r.reading.Vector {
		for i := range vector {
			vector[i] = vector[i]*m.normOut[v].scale[i] + m.normOut[v].shift[i]
		}
		dense.Normalise(vector)
	}

	m.hands.Apply(r.hands, r.z[len(m.prior):], 0, 1)
	for v := range Views {
		var sum float64
		for _, logit := range r.hands[:Views] {
			sum += math.Exp(float64(logit - r.hands[v]))
		}
		r.reading.Hands[v] = float32(1 / sum)
	}
	r.reading.Count = p.Count
	return &r.reading
}

type windowEncoder struct {
	stream *Stream
	pool   *Pool
}

// Encode describes the text keystrokes of a window by themselves.
func (m *Model) Encode(window []stroke.Keystroke) *Reading {
	e, ok := m.encoders.Get().(*windowEncoder)
	if !ok {
		e = &windowEncoder{m.NewStream(), m.NewPool()}
	}
	defer m.encoders.Put(e)
	e.pool.Reset()
	for _, k := range window {
		if !k.Key.IsText() {
			continue
		}
		if block := e.stream.Push(k); block != nil {
			e.pool.Add(block)
		}
	}
	e.pool.Add(e.stream.Flush())
	e.stream.Forget()
	return m.NewReader().Read(e.pool)
}
