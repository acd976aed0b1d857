package verify

import (
	"github.com/stillme/stillme/engine/ecknn"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/profile"
)

// A Focus says which views of a window count.
type Focus uint8

// Auto scores the whole keyboard, and weights the side that is still typed
// naturally as far as the window looks one-handed. The others score one view.
const (
	Auto Focus = iota
	Whole
	Left
	Right
)

// sideShare is the most that one side counts. The whole keyboard keeps the rest,
// as it still tells something.
const sideShare = 0.6

// weights gives each view's share in a reading's score.
func (f Focus) weights(r *encoder.Reading) (w [encoder.Views]float64) {
	if f != Auto {
		w[f-Whole] = 1
		return w
	}
	const unlikely, fewKeys = 0.05, 5
	w[encoder.Whole] = 1
	for side := encoder.Left; side <= encoder.Right; side++ {
		if r.Hands[side] > unlikely && r.Count[side] >= fewKeys {
			w[side] = sideShare * float64(r.Hands[side])
			w[encoder.Whole] -= w[side]
		}
	}
	return w
}

// ScoreAll writes how much a window is like each person. A score is the log
// odds, by their pairwise models, that the person typed it and not a rival.
func (g *Gallery) ScoreAll(r *encoder.Reading, f Focus, out []float64) {
	q := g.queries.Get().(*query)
	defer g.queries.Put(q)
	clear(out)
	for v, weight := range f.weights(r) {
		if weight == 0 {
			continue
		}
		w := g.search(encoder.View(v), r.Vector[v], q)
		for person := range g.profiles {
			out[person] += weight * g.score(w, person, q)
		}
	}
}

// ScoreSample is one person's score for a sample, which must have passed Check.
func (g *Gallery) ScoreSample(person int, s profile.Sample) float64 {
	q := g.queries.Get().(*query)
	defer g.queries.Put(q)
	q.units = s.Unit(q.units)
	return g.score(g.search(s.View, q.units, q), person, q)
}

func (g *Gallery) search(v encoder.View, vector []float32, q *query) *view {
	w := g.view(v)
	w.people.search(&q.people, vector)
	w.rivals.search(&q.rivals, vector)
	return w
}

// score averages the outputs of a person's pairs, each centred on its learned
// threshold, leaving out the worst few that the tolerance forgives.
func (g *Gallery) score(w *view, person int, q *query) float64 {
	own := q.people.lists[person]
	if len(own) == 0 {
		return 0
	}
	pairs, rivals := g.pairs(w, person, q), q.rivals.lists
	q.outputs = q.outputs[:0]
	for i := range pairs {
		pair := &pairs[i]
		if pair.Labels == nil {
			continue
		}
		if i < len(rivals) {
			q.outputs = append(q.outputs, pair.Centred(own, rivals[i]))
		} else {
			q.outputs = append(q.outputs, pair.Centred(own, q.people.lists[i-len(rivals)]))
		}
	}
	return float64(ecknn.Margin(ecknn.Mean(q.outputs, tolerance), 0.5))
}
