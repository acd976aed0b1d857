package profile

import (
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/internal/dense"
)

// nudge is the share of an instance that a recent sample replaces. A condition
// then reflects about the last 800 keystrokes, with no more noise than it had
// at enrolment.
const nudge = 0.3

// Recent is a copy of a profile that keeps up with how the owner types today.
// It is quick and credulous, so it is for scoring and is never stored.
type Recent struct {
	*Profile
	turn [encoder.Views]int
}

// NewRecent starts from the stored profile.
func NewRecent(p *Profile) *Recent { return &Recent{Profile: p.Clone()} }

// Follow moves one instance of the nearest condition towards a sample. It
// reports when a whole round of instances has moved.
func (r *Recent) Follow(s Sample) (round bool) {
	var room, centreRoom [256]float32
	sample := Instance{s.Unit(room[:]), 1}
	var nearest []Instance
	var best float32
	for i := range r.Conditions {
		c := &r.Conditions[i]
		if centre := c.Centre(centreRoom[:], s.View); centre.Samples > 0 && sample.likeness(centre) > best {
			nearest, best = c.Views[s.View], sample.likeness(centre)
		}
	}
	if nearest == nil {
		return false
	}
	r.turn[s.View]++
	instance := &nearest[r.turn[s.View]%len(nearest)]
	dense.Scale(instance.Mean, 1-nudge)
	dense.Scale(sample.Mean, nudge)
	dense.Add(instance.Mean, sample.Mean)
	instance.Samples = min(instance.Samples+1, stretchSamples)
	return r.turn[s.View]%Instances == 0
}
