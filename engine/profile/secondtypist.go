package profile

import (
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/internal/dense"
)

// samePerson is the likeness under which two groups of stretches are by two people.
const samePerson = 0.6

// dropSecondTypist splits the stretches into the two least alike groups. If they
// are by two people it drops the smaller, or the later of equals.
func (p *Profile) dropSecondTypist() bool {
	whole := make([]Instance, len(p.Enrolling))
	for i, s := range p.Enrolling {
		whole[i] = s.Views[encoder.Whole]
	}
	other, likeness := split(whole)
	if likeness >= samePerson {
		return false
	}
	var kept []Stretch
	for i, s := range p.Enrolling {
		if !other[i] {
			kept = append(kept, s)
		}
	}
	p.Enrolling = kept
	return true
}

// split marks the smaller of two groups, and gives the groups' likeness. It runs
// 2-means from each instance in turn, or from 64 of them.
func split(instances []Instance) (other []bool, likeness float32) {
	likeness = 1
	for seed := 0; seed < len(instances); seed += 1 + len(instances)/64 {
		in := make([]bool, len(instances))
		in[seed] = true
		for range 3 {
			a, b := groups(instances, in)
			if l := a.likeness(b); l < likeness && min(a.Samples, b.Samples) >= stretchSamples {
				larger := a.Samples > b.Samples || a.Samples == b.Samples && in[0]
				other, likeness = make([]bool, len(in)), l
				for i := range in {
					other[i] = in[i] != larger
				}
			}
			dense.Normalise(a.Mean)
			dense.Normalise(b.Mean)
			for i, instance := range instances {
				in[i] = instance.Samples > 0 && dense.Dot(instance.Mean, a.Mean) > dense.Dot(instance.Mean, b.Mean)
			}
		}
	}
	return other, likeness
}

func groups(instances []Instance, in []bool) (a, b Instance) {
	size := 0
	for _, instance := range instances {
		size = max(size, len(instance.Mean))
	}
	a.Mean, b.Mean = make(Vector, size), make(Vector, size)
	for i, instance := range instances {
		g := &b
		if in[i] {
			g = &a
		}
		for at, v := range instance.Mean {
			g.Mean[at] += v * float32(instance.Samples)
		}
		g.Samples += instance.Samples
	}
	dense.Scale(a.Mean, 1/float32(max(a.Samples, 1)))
	dense.Scale(b.Mean, 1/float32(max(b.Samples, 1)))
	return a, b
}
