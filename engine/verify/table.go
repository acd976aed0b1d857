package verify

import (
	"slices"

	"github.com/stillme/stillme/engine/ecknn"
)

// A table is a reusable set of weighted neighbour lists.
type table struct {
	lists [][]ecknn.Neighbour
	all   []ecknn.Neighbour
	row   []float32
}

func (t *table) reset(lists, neighbours int) {
	t.lists, t.all = slices.Grow(t.lists[:0], lists), slices.Grow(t.all[:0], neighbours)
}

func (t *table) add(distances []float32) {
	list := ecknn.Nearest(t.all[len(t.all):], distances, options.K)
	ecknn.Weigh(list, bandwidth)
	t.lists, t.all = append(t.lists, list), t.all[:len(t.all)+len(list)]
}

// fill lists the neighbours of n queries among m instances.
func (t *table) fill(n, m int, distance func(query, instance int) float32) {
	t.reset(n, n*m)
	for i := range n {
		t.row = t.row[:0]
		for j := range m {
			t.row = append(t.row, distance(i, j))
		}
		t.add(t.row)
	}
}
