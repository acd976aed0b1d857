package verify

import (
	"slices"

	"github.com/stillme/stillme/engine/ecknn"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/internal/dense"
	"github.com/stillme/stillme/engine/profile"
)

// A roster holds one view of many people's instances side by side, so that one
// matrix product gives a query's distance to them all.
type roster struct {
	view     encoder.View
	profiles []*profile.Profile
	// matrix gives the cosines of a unit vector with every instance. Person i has
	// the instances from start[i] to start[i+1].
	matrix *dense.Matrix
	start  []int
	// scales turn cosines into distances: 1 - scale·cosine.
	scales []float32
	within []table // each person's instances among themselves
	units  []float32
}

func newRoster(size int, view encoder.View, people []*profile.Profile) *roster {
	r := &roster{view: view, profiles: people, start: []int{0}, within: make([]table, len(people))}
	for i, p := range people {
		r.start = append(r.start, r.start[i]+instances(p, view))
	}
	r.units = make([]float32, size)
	total := r.start[len(people)]
	r.matrix, r.scales = dense.New(size, total), make([]float32, total)
	for i := range people {
		r.load(i)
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

// directions appends a person's instances to dst[:0], each at unit length.
func (r *roster) directions(dst []float32, person int) []float32 {
	dst = dst[:0]
	for c := range r.profiles[person].Conditions {
		for _, instance := range r.profiles[person].Conditions[c].Views[r.view] {
			dst = append(dst, instance.Mean...)
			dense.Normalise(dst[len(dst)-len(instance.Mean):])
		}
	}
	return dst
}

// load reads a person's instances from their profile.
func (r *roster) load(person int) {
	n, size := r.count(person), r.matrix.In
	if n == 0 {
		return
	}
	scales := r.scales[r.start[person]:r.start[person]]
	for c := range r.profiles[person].Conditions {
		condition := &r.profiles[person].Conditions[c]
		reach := reach(condition.Centre(r.units, r.view))
		for _, instance := range condition.Views[r.view] {
			scales = append(scales, reach*dense.Length(instance.Mean))
		}
	}
	r.units = r.directions(r.units, person)
	for i := range n {
		r.matrix.Set(r.start[person]+i, r.units[i*size:], 0)
	}
	r.within[person].fill(n, n, func(i, j int) float32 {
		if i == j {
			return ecknn.Apart
		}
		return r.distance(dense.Dot(r.units[i*size:][:size], r.units[j*size:]), person, j)
	})
}

func (r *roster) distance(cosine float32, person, i int) float32 {
	return 1 - r.scales[r.start[person]+i]*cosine
}

// cosines gives, for each unit vector, a row of its cosines with every instance.
func (r *roster) cosines(dst, units []float32) []float32 {
	rows := len(units) / r.matrix.In
	dst = slices.Grow(dst[:0], rows*r.matrix.Stride())[:rows*r.matrix.Stride()]
	r.matrix.Apply(dst, units, r.matrix.In, rows)
	return dst
}

// search fills t with a query's nearest instances of each person.
func (r *roster) search(t *table, query []float32) {
	t.row = r.cosines(t.row, query)
	for i, scale := range r.scales {
		t.row[i] = 1 - scale*t.row[i]
	}
	t.reset(r.people(), r.matrix.Out)
	for p := range r.people() {
		t.add(t.row[r.start[p]:r.start[p+1]])
	}
}
