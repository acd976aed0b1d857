package verify

import (
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/stillme/stillme/engine/ecknn"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/internal/dense"
	"github.com/stillme/stillme/engine/profile"
)

// A roster holds one view of many people's instances side by side, so that one
// matrix product gives a query's distance to them all.
type roster struct {
	view    encoder.View
	matrix  *dense.Matrix
	start   []int     // person i has the instances from start[i] to start[i+1]
	units   []float32 // each instance's direction
	scales  []float32 // and the length at which queries meet it
	size    int
	within  []table // each person's instances among themselves
	scratch []float32
}

func newRoster(size int, view encoder.View, people []*profile.Profile) *roster {
	r := &roster{view: view, size: size, start: []int{0}, within: make([]table, len(people))}
	for i, p := range people {
		r.start = append(r.start, r.start[i]+instances(p, view))
	}
	total := r.start[len(people)]
	r.matrix, r.units, r.scales = dense.New(size, total), make([]float32, total*size), make([]float32, total)
	for i, p := range people {
		r.set(i, p)
	}
	return r
}

func instances(p *profile.Profile, view encoder.View) (n int) {
	if p != nil {
		for i := range p.Conditions {
			n += len(p.Conditions[i].Views[view])
		}
	}
	return n
}

func (r *roster) people() int { return len(r.within) }

func (r *roster) count(person int) int { return r.start[person+1] - r.start[person] }

func (r *roster) unit(person, i int) []float32 { return r.units[(r.start[person]+i)*r.size:][:r.size] }

// set loads a person's instances. The distance from a query q to an instance x
// is 1 - reach·q·x.
func (r *roster) set(person int, p *profile.Profile) {
	n := r.count(person)
	if n == 0 {
		return
	}
	scales := r.scales[r.start[person]:r.start[person]]
	for c := range p.Conditions {
		r.scratch = p.Conditions[c].Centre(r.scratch, r.view)
		scale := reach(dense.Length(r.scratch), p.Conditions[c].Samples[r.view])
		for _, instance := range p.Conditions[c].Views[r.view] {
			unit := r.unit(person, len(scales))
			copy(unit, instance)
			dense.Normalise(unit)
			r.scratch = append(r.scratch[:0], instance...)
			dense.Scale(r.scratch, -scale)
			r.matrix.Set(r.start[person]+len(scales), r.scratch, 1)
			scales = append(scales, scale*dense.Length(instance))
		}
	}
	r.within[person].fill(n, n, func(i, j int) float32 {
		if i == j {
			return ecknn.Apart
		}
		return r.distance(r.unit(person, i), person, j)
	})
}

func (r *roster) distance(query []float32, person, i int) float32 {
	return 1 - r.scales[r.start[person]+i]*dense.Dot(query, r.unit(person, i))
}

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

// search fills t with a query's nearest instances of each person.
func (r *roster) search(t *table, query []float32) {
	t.row = slices.Grow(t.row[:0], r.matrix.Stride())[:r.matrix.Stride()]
	r.matrix.Apply(t.row, query, r.size, 1)
	t.reset(r.people(), r.matrix.Out)
	for p := range r.people() {
		t.add(t.row[r.start[p]:r.start[p+1]])
	}
}

var cohorts sync.Map // by cohortKey, of func() *roster

type cohortKey struct {
	encoder string
	view    encoder.View
	size    int
}

// cohort is the built-in rivals: synthetic typists, the same on every machine.
func cohort(m *encoder.Model, view encoder.View, size int) *roster {
	build, _ := cohorts.LoadOrStore(cohortKey{m.ID(), view, size}, sync.OnceValue(func() *roster {
		const windows = profile.EnrolLength / profile.SampleLength / profile.Instances
		random := rand.New(rand.NewPCG(1, uint64(view)))
		people := make([]*profile.Profile, size)
		for i := range people {
			var c profile.Condition
			for _, v := range m.DrawTypist(random, view, profile.Instances, windows) {
				c.Views[view] = append(c.Views[view], v)
			}
			c.Samples[view] = windows * profile.Instances
			people[i] = &profile.Profile{Conditions: []profile.Condition{c}}
		}
		return newRoster(m.Size(), view, people)
	}))
	return build.(func() *roster)()
}
