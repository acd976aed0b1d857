// Package verify scores windows against profiles with pairwise ECkNN over the
// encoder's vectors: one model for the owner against each rival.
package verify

import (
	"sync"

	"github.com/stillme/stillme/engine/ecknn"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/profile"
)

// A Gallery holds people's pairwise models, each trained when first needed. It
// is safe for concurrent use, except for Refresh. A profile that is not ready
// is nobody's rival, and scores 0.
type Gallery struct {
	profiles []*profile.Profile
	closed   bool
	views    [encoder.Views]func() *view
	queries  sync.Pool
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
	return newGallery(m, people, rivals, CohortSize)
}

// ClosedSet sets each person against the built-in cohort and the other people,
// as in a class.
func ClosedSet(m *encoder.Model, people []*profile.Profile) *Gallery {
	g := OpenSet(m, people, nil)
	g.closed = true
	return g
}

func newGallery(m *encoder.Model, people, rivals []*profile.Profile, cohortSize int) *Gallery {
	g := &Gallery{profiles: people}
	g.queries.New = func() any { return new(query) }
	for v := range encoder.View(encoder.Views) {
		g.views[v] = sync.OnceValue(func() *view {
			w := &view{people: newRoster(m.Size(), v, people), models: make([]model, len(people))}
			if len(rivals) > 0 {
				w.rivals = newRoster(m.Size(), v, rivals)
			} else {
				w.rivals = cohort(m, v, cohortSize)
			}
			return w
		})
	}
	return g
}

// Refresh retrains one view of an open set's person, in place, after their
// profile has learned. It reports false if the profile has changed shape, and
// needs a new Gallery.
func (g *Gallery) Refresh(person int, v encoder.View) bool {
	w := g.views[v]()
	if instances(g.profiles[person], v) != w.people.count(person) {
		return false
	}
	w.people.load(person)
	w.models[person].trained = sync.Once{}
	return true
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
