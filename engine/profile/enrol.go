package profile

import (
	"math"
	"slices"

	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/internal/dense"
)

const (
	// EnrolLength is the number of keystrokes that an enrolment needs.
	EnrolLength = 1500
	// enrolVariety is the number of different runs of three keys that it needs.
	// Prose has about twice as many by then; one sentence over and over has few.
	enrolVariety = 400
	// maxEnrolling bounds the samples of an enrolment that stays monotonous.
	maxEnrolling = 300

	// minStretch samples are the least in which a second typist can be told apart.
	minStretch = 4
	// samePerson is the likeness under which two stretches are by two people.
	samePerson = 0.5
)

// An Outcome is what one more sample did to an enrolment.
type Outcome uint8

const (
	// Learning means that more typing is needed.
	Learning Outcome = iota
	// Enrolled means that the profile has just become ready.
	Enrolled
	// SecondTypist means that a stretch by somebody else was found and dropped.
	SecondTypist
	// Ignored means that the profile was ready before, and is unchanged.
	Ignored
)

// Enrol adds a sample to an unfinished enrolment.
func (p *Profile) Enrol(s Sample) Outcome {
	if p.Ready() {
		return Ignored
	}
	if len(p.Enrolling) >= maxEnrolling {
		p.dropDullest(s.View)
	}
	s.Vector = slices.Clone(s.Vector)
	p.Enrolling = append(p.Enrolling, s)
	if p.Progress() < 1 {
		return Learning
	}
	if p.dropSecondTypist() {
		return SecondTypist
	}
	p.finish()
	return Enrolled
}

// EnrolAll enrols from all the samples at once, and takes them over. It gives
// the number of keystrokes kept, and whether a second typist's were dropped.
func (p *Profile) EnrolAll(samples []Sample) (kept int, mixed bool) {
	p.Enrolling = samples
	for p.Progress() == 1 && p.dropSecondTypist() {
		mixed = true
	}
	if p.Progress() == 1 {
		p.finish()
	}
	return p.Keystrokes(), mixed
}

func (p *Profile) finish() {
	var c Condition
	for _, s := range p.Enrolling {
		c.Learn(s)
	}
	p.Conditions, p.Enrolling = []Condition{c}, nil
}

// Progress runs from 0 to 1, by the length or the variety, whichever lags.
func (p *Profile) Progress() float64 {
	if p.Ready() {
		return 1
	}
	keystrokes, variety := tally(p.Enrolling)
	return min(1, float64(keystrokes)/EnrolLength, float64(variety)/enrolVariety)
}

func tally(samples []Sample) (keystrokes, variety int) {
	for _, s := range samples {
		if s.View == encoder.Whole {
			keystrokes += SampleLength
			variety += int(s.Novel)
		}
	}
	return keystrokes, variety
}

// dropDullest makes room by dropping a view's least novel sample.
func (p *Profile) dropDullest(view encoder.View) {
	dullest := 0
	for i, s := range p.Enrolling {
		if d := p.Enrolling[dullest]; s.View == view && (d.View != view || s.Novel < d.Novel) {
			dullest = i
		}
	}
	p.Enrolling = slices.Delete(p.Enrolling, dullest, dullest+1)
}

// dropSecondTypist splits the enrolment in two as unevenly alike as it can. If
// the parts are by two people, it drops the smaller, or the later of equals.
func (p *Profile) dropSecondTypist() bool {
	var units [][]float32
	for _, s := range p.Enrolling {
		if s.View == encoder.Whole {
			units = append(units, s.Unit(nil))
		}
	}
	other, likeness := split(units)
	if likeness >= samePerson {
		return false
	}
	// A side's sample spans about three whole ones, up to the one after it.
	var kept []Sample
	whole := 0
	for _, s := range p.Enrolling {
		span := other[max(0, whole-3):min(whole+1, len(other))]
		if s.View == encoder.Whole {
			span = other[whole : whole+1]
			whole++
		}
		if !slices.Contains(span, true) {
			kept = append(kept, s)
		}
	}
	p.Enrolling = kept
	return true
}

// split marks the smaller of two groups of samples, and gives the groups'
// likeness. It runs 2-means from up to 64 stretches of minStretch samples.
func split(units [][]float32) (other []bool, likeness float32) {
	likeness = 1
	for first := 0; first+minStretch <= len(units); first += 1 + len(units)/64 {
		in := make([]bool, len(units))
		for i := range minStretch {
			in[first+i] = true
		}
		a, b := groups(units, in)
		for range 3 {
			for i, u := range units {
				in[i] = a.cosine(u, in[i]) > b.cosine(u, !in[i])
			}
			a, b = groups(units, in)
		}
		if min(a.n, b.n) < minStretch {
			continue
		}
		// Dividing by each group's own spread leaves the cosine of the true centres.
		if l := dense.Dot(a.sum, b.sum) / (a.n * b.n) / (a.centreLength() * b.centreLength()); l < likeness {
			larger := a.n > b.n || a.n == b.n && in[0]
			for i := range in {
				in[i] = in[i] != larger
			}
			other, likeness = in, l
		}
	}
	return other, likeness
}

type group struct {
	sum []float32
	n   float32
}

func groups(units [][]float32, in []bool) (a, b group) {
	a.sum, b.sum = make([]float32, len(units[0])), make([]float32, len(units[0]))
	for i, u := range units {
		g := &b
		if in[i] {
			g = &a
		}
		dense.Add(g.sum, u)
		g.n++
	}
	return a, b
}

// cosine compares a unit vector with the group's other members.
func (g group) cosine(unit []float32, member bool) float32 {
	dot, square := dense.Dot(g.sum, unit), dense.Dot(g.sum, g.sum)
	if member {
		dot, square = dot-1, square-2*dot+1
	}
	return dot / root(square)
}

// centreLength is the root of the mean product of two different members.
func (g group) centreLength() float32 {
	return root((dense.Dot(g.sum, g.sum) - g.n) / (g.n * (g.n - 1)))
}

func root(x float32) float32 { return float32(math.Sqrt(max(float64(x), 1e-6))) }
