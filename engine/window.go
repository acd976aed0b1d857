package engine

import (
	"github.com/stillme/stillme/engine/encoder"
)

var WindowBlocks = 5

// A window slides over the newest blocks of keystrokes. It overlaps its
// neighbours, so it is scored and never kept.
type window struct {
	blocks []*encoder.Pool
	next   int
	sum    *encoder.Pool
}

func newWindow(m *encoder.Model) *window {
	w := &window{sum: m.NewPool()}
	for range WindowBlocks {
		w.blocks = append(w.blocks, m.NewPool())
	}
	return w
}

// slide takes in a block, and gives the window's sums once it is full.
func (w *window) slide(block *encoder.Pool) *encoder.Pool {
	w.blocks[w.next].Reset()
	w.blocks[w.next].Add(block)
	w.next = (w.next + 1) % len(w.blocks)
	w.sum.Reset()
	for _, b := range w.blocks {
		w.sum.Add(b)
	}
	if w.sum.Count[encoder.Whole] < len(w.blocks)*encoder.Block {
		return nil
	}
	return w.sum
}

func (w *window) forget() {
	w.sum.Reset()
	for _, b := range w.blocks {
		b.Reset()
	}
}
