package encoder

import "github.com/stillme/stillme/engine/internal/dense"

// A Pool holds sums over keystrokes, for each view. Pools add, so a sliding
// window is the sum of its blocks.
type Pool struct {
	// Count is the number of keystrokes in each view.
	Count [Views]int
	// sums holds each channel's weighted total, then each channel's weight.
	sums [Views][]float32
}

// NewPool makes an empty pool.
func (m *Model) NewPool() *Pool {
	p := new(Pool)
	for v := range p.sums {
		p.sums[v] = make([]float32, 2*len(m.prior))
	}
	return p
}

func (p *Pool) halves(v View) (total, weight []float32) {
	n := len(p.sums[v]) / 2
	return p.sums[v][:n], p.sums[v][n:]
}

// Add adds another pool's keystrokes.
func (p *Pool) Add(other *Pool) {
	for v := range View(Views) {
		p.AddView(other, v)
	}
}

// AddView adds one view of another pool.
func (p *Pool) AddView(other *Pool, v View) {
	dense.Add(p.sums[v], other.sums[v])
	p.Count[v] += other.Count[v]
}

// Reset empties the pool.
func (p *Pool) Reset() {
	for v := range View(Views) {
		p.ResetView(v)
	}
}

// ResetView empties one view.
func (p *Pool) ResetView(v View) {
	clear(p.sums[v])
	p.Count[v] = 0
}
