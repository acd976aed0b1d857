// Package profile holds what is remembered of a typist. All of it is pooled
// over 50 keystrokes or more, and marshals to JSON.
package profile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/internal/dense"
)

// Format is the version of a Profile's JSON.
const Format = 1

// MaxConditions bounds a profile's size.
const MaxConditions = 4

// A Profile describes one typist to one encoder.
type Profile struct {
	Format int `json:"format"`
	// Encoder is the ID of the weights that made the vectors.
	Encoder string `json:"encoder"`
	// Conditions are empty until enrolment ends. The first is the enrolment's.
	Conditions []Condition `json:"conditions,omitempty"`
	// Enrolling holds the samples of an unfinished enrolment, in order.
	Enrolling []Sample `json:"enrolling,omitempty"`
}

// New starts an enrolment.
func New(m *encoder.Model) *Profile { return &Profile{Format: Format, Encoder: m.ID()} }

// Ready reports whether enrolment has ended.
func (p *Profile) Ready() bool { return p != nil && len(p.Conditions) > 0 }

// Keystrokes is how many keystrokes the profile has learned.
func (p *Profile) Keystrokes() int {
	n, _ := tally(p.Enrolling)
	for i := range p.Conditions {
		n += p.Conditions[i].Keystrokes()
	}
	return n
}

// AddCondition adds a way of typing. A full profile gives up its oldest added one.
func (p *Profile) AddCondition(c Condition) {
	if len(p.Conditions) == MaxConditions {
		p.Conditions = slices.Delete(p.Conditions, 1, 2)
	}
	p.Conditions = append(p.Conditions, c)
}

// Nearest is the index of the condition that a sample is most like.
func (p *Profile) Nearest(s Sample) (nearest int) {
	var unitRoom, centreRoom [256]float32
	unit, best := s.Unit(unitRoom[:]), float32(-2)
	for i := range p.Conditions {
		centre := p.Conditions[i].Centre(centreRoom[:], s.View)
		dense.Normalise(centre)
		if likeness := dense.Dot(centre, unit); likeness > best {
			nearest, best = i, likeness
		}
	}
	return nearest
}

// Likeness is the cosine between two enrolments, or 0 if either is unfinished.
func Likeness(a, b *Profile) float64 {
	if !a.Ready() || !b.Ready() || a.Encoder != b.Encoder {
		return 0
	}
	var roomA, roomB [256]float32
	x, y := a.Conditions[0].Centre(roomA[:], encoder.Whole), b.Conditions[0].Centre(roomB[:], encoder.Whole)
	return float64(dense.Dot(x, y) / (dense.Length(x) * dense.Length(y)))
}

// Clone copies a profile, or nil.
func (p *Profile) Clone() *Profile {
	if p == nil {
		return nil
	}
	clone := &Profile{Format: p.Format, Encoder: p.Encoder, Enrolling: slices.Clone(p.Enrolling)}
	for i := range p.Conditions {
		clone.Conditions = append(clone.Conditions, p.Conditions[i].clone())
	}
	return clone
}

// Check reports why a stored profile cannot be used with the model.
func (p *Profile) Check(m *encoder.Model) error {
	switch {
	case p.Format != Format:
		return fmt.Errorf("the profile has format %d, and this release reads %d; upgrade stillme", p.Format, Format)
	case p.Encoder != m.ID():
		return fmt.Errorf("the profile was made by encoder %s, not %s", p.Encoder, m.ID())
	case len(p.Conditions) > MaxConditions || len(p.Enrolling) > 2*maxEnrolling:
		return errors.New("the profile is damaged: it is too large")
	}
	for _, s := range p.Enrolling {
		if err := s.Check(m); err != nil {
			return fmt.Errorf("the profile is damaged: %w", err)
		}
	}
	malformed := func(i Instance) bool { return len(i) != m.Size() || !(dense.Length(i) < 1.01) }
	for _, c := range p.Conditions {
		for v, instances := range c.Views {
			if c.Keystrokes() <= 0 || len(instances) != min(c.Samples[v], Instances) || slices.ContainsFunc(instances, malformed) {
				return errors.New("the profile is damaged: a condition's vectors are malformed")
			}
		}
	}
	return nil
}
