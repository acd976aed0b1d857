package engine

import "github.com/stillme/stillme/engine/encoder"

// windowBlocks is the length of each view's window. A short one notices a
// takeover soon. A side has under half the keys, so it needs a longer one.
var windowBlocks = [encoder.Views]int{3, 8, 8}

// A window slides over the newest blocks of keystrokes. It overlaps its
// neighbours, so it is scored and never stored.
type window struct {
	blocks []*encoder.Pool // the newest first
	sum    *encoder.Pool
}

func newWindow(m *encoder.Model) *window {
	w := &window{sum: m.NewPool()}
	for range windowBlocks[encoder.Left] {
		w.blocks = append(w.blocks, m.NewPool())
	}
	return w
}

// slide takes in a block, and gives the window's sums once it is full.
func (w *window) slide(block *encoder.Pool) *encoder.Pool {
	oldest := w.blocks[len(w.blocks)-1]
	copy(w.blocks[1:], w.blocks)
	w.blocks[0] = oldest
	oldest.Reset()
	oldest.Add(block)

	w.sum.Reset()
	for view, length := range windowBlocks {
		for _, b := range w.blocks[:length] {
			w.sum.AddView(b, encoder.View(view))
		}
	}
	if w.sum.Count[encoder.Whole] < windowBlocks[encoder.Whole]*encoder.Block {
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
