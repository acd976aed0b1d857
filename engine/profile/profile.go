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
	// Enrolling holds an unfinished enrolment, in order.
	Enrolling []Stretch `json:"enrolling,omitempty"`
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

// Likeness is the cosine between two enrolments, or 0 if either is unfinished.
func Likeness(a, b *Profile) float64 {
	if !a.Ready() || !b.Ready() || a.Encoder != b.Encoder {
		return 0
	}
	var roomA, roomB [256]float32
	x, y := a.Conditions[0].Centre(roomA[:], encoder.Whole).Mean, b.Conditions[0].Centre(roomB[:], encoder.Whole).Mean
	return float64(dense.Dot(x, y) / (dense.Length(x) * dense.Length(y)))
}

// Clone copies a profile, or nil.
func (p *Profile) Clone() *Profile {
	if p == nil {
		return nil
	}
	clone := &Profile{Format: p.Format, Encoder: p.Encoder, Enrolling: slices.Clone(p.Enrolling)}
	for i, stretch := range p.Enrolling {
		for v, instance := range stretch.Views {
			clone.Enrolling[i].Views[v].Mean = slices.Clone(instance.Mean)
		}
	}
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
	case len(p.Conditions) > MaxConditions || len(p.Enrolling) > maxStretches:
		return errors.New("the profile is damaged: it is too large")
	}
	unsound := func(i Instance) bool { return !i.sound(m.Size()) }
	damaged := false
	for _, s := range p.Enrolling {
		for _, instance := range s.Views {
			damaged = damaged || unsound(instance) && (instance.Samples != 0 || instance.Mean != nil)
		}
	}
	for _, c := range p.Conditions {
		for _, instances := range c.Views {
			damaged = damaged || c.Keystrokes() <= 0 || len(instances) > Instances || slices.ContainsFunc(instances, unsound)
		}
	}
	if damaged {
		return errors.New("the profile is damaged: its vectors are malformed")
	}
	return nil
}
