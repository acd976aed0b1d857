// Package verify scores windows against profiles with pairwise ECkNN over the
// encoder's vectors: one model for the owner against each rival.
package verify

import (
	"sync"
	"sync/atomic"

	"github.com/stillme/stillme/engine/ecknn"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/profile"
)

// A Gallery holds people's pairwise models, each trained when first needed. It
// is safe for concurrent use, except for Refresh. A profile that is not ready
// is nobody's rival, and scores 0.
type Gallery struct {
	model            *encoder.Model
	profiles, rivals []*profile.Profile
	closed           bool
	views            [encoder.Views]atomic.Pointer[view]
	building         sync.Mutex
	queries          sync.Pool
}

// A view is one view of the gallery.
type view struct {
	people, rivals *roster
	models         []model
}

// A model is one person's pairs: against the rivals, then, in a closed set,
// against each of the people.
type model struct {
	trained sync.Once
	pairs   []ecknn.Pair
}

// OpenSet sets each person against the rivals, or the built-in cohort if there
// are none, as on a laptop that has never met its intruder.
func OpenSet(m *encoder.Model, people, rivals []*profile.Profile) *Gallery {
	g := &Gallery{model: m, profiles: people, rivals: rivals}
	g.queries.New = func() any { return new(query) }
	return g
}

// ClosedSet sets each person against the built-in cohort and the other people,
// as in a class.
func ClosedSet(m *encoder.Model, people []*profile.Profile) *Gallery {
	g := OpenSet(m, people, nil)
	g.closed = true
	return g
}

// view builds a view when it is first needed. Most owners never need the sides.
func (g *Gallery) view(v encoder.View) *view {
	if w := g.views[v].Load(); w != nil {
		return w
	}
	g.building.Lock()
	defer g.building.Unlock()
	if g.views[v].Load() == nil {
		w := &view{people: newRoster(g.model.Size(), v, g.profiles), models: make([]model, len(g.profiles))}
		if len(g.rivals) > 0 {
			w.rivals = newRoster(g.model.Size(), v, g.rivals)
		} else {
			w.rivals = cohort(g.model, v)
		}
		g.views[v].Store(w)
	}
	return g.views[v].Load()
}

// Refresh follows a Nudge to one view of an open set's person. Their pairs keep
// the labels and thresholds that they learned. It does not allocate.
func (g *Gallery) Refresh(person int, v encoder.View) {
	if w := g.views[v].Load(); w != nil {
		w.people.load(person)
	}
}

// query is the scratch memory of one caller.
type query struct {
	people, rivals     table
	ownRival, rivalOwn table
	units, cosines     []float32
	outputs            []float32
}

func (g *Gallery) pairs(w *view, person int, q *query) []ecknn.Pair {
	m := &w.models[person]
	m.trained.Do(func() {
		n := w.rivals.people()
		if m.pairs == nil {
			m.pairs = make([]ecknn.Pair, n+g.classmates())
		}
		q.units = w.people.directions(q.units, person)
		q.cosines = w.rivals.cosines(q.cosines, q.units)
		for rival := range n {
			w.train(&m.pairs[rival], person, w.rivals, rival, q)
		}
		if g.closed {
			q.cosines = w.people.cosines(q.cosines, q.units)
		}
		for other := range g.classmates() {
			if other != person {
				w.train(&m.pairs[n+other], person, w.people, other, q)
			}
		}
	})
	return m.pairs
}

// classmates is the number of people who are also rivals.
func (g *Gallery) classmates() int {
	if g.closed {
		return len(g.profiles)
	}
	return 0
}

// train trains one pair, from the cosines in q of the person with the rivals.
func (w *view) train(p *ecknn.Pair, person int, rivals *roster, rival int, q *query) {
	n, m := w.people.count(person), rivals.count(rival)
	if m == 0 {
		return
	}
	cosines, stride := q.cosines[rivals.start[rival]:], rivals.matrix.Stride()
	q.ownRival.fill(n, m, func(i, j int) float32 { return rivals.distance(cosines[i*stride+j], rival, j) })
	q.rivalOwn.fill(m, n, func(j, i int) float32 { return w.people.distance(cosines[i*stride+j], person, i) })
	p.Retrain(options, ecknn.Training{
		OwnOwn: w.people.within[person].lists, OwnRival: q.ownRival.lists,
		RivalOwn: q.rivalOwn.lists, RivalRival: rivals.within[rival].lists,
	})
}
