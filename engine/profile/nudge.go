package profile

import (
	"github.com/stillme/stillme/engine/internal/dense"
)

// nudge is how far a condition moves towards a sample. It then reflects about the
// last 800 keystrokes, with no more noise than it had at enrolment.
const nudge = 0.06

// Nudge moves the nearest condition towards a sample, all its instances alike,
// to keep up with how the owner types today. It is quick and credulous, so it is
// for a copy of the profile that is scored against and never stored.
func (p *Profile) Nudge(s Sample) {
	var room, centreRoom [256]float32
	sample := Instance{s.Unit(room[:]), 1}
	var nearest *Condition
	var best float32
	for i := range p.Conditions {
		c := &p.Conditions[i]
		if centre := c.Centre(centreRoom[:], s.View); centre.Samples > 0 && sample.likeness(centre) > best {
			nearest, best = c, sample.likeness(centre)
		}
	}
	if nearest == nil {
		return
	}
	step := nearest.Centre(centreRoom[:], s.View).Mean
	for i := range step {
		step[i] = nudge * (sample.Mean[i] - step[i])
	}
	for i := range nearest.Views[s.View] {
		instance := &nearest.Views[s.View][i]
		dense.Add(instance.Mean, step)
		instance.Samples = min(instance.Samples+1, EnrolLength/SampleLength/Instances)
	}
}
