package profile

import (
	"github.com/stillme/stillme/engine/encoder"
)

// driftSamples make a batch of drift.
const driftSamples = 10

// driftLikeness is how like a condition a batch must be to join it. A look-alike
// can pass window after window, but 500 keystrokes together tell them apart.
const driftLikeness = 0.86

// Drift gathers trusted samples until there are enough to be sure of them. The
// zero value is empty.
type Drift struct{ views [encoder.Views]Instance }

// Reset drops what was gathered.
func (d *Drift) Reset() {
	for v := range d.views {
		d.views[v].Samples = 0
	}
}

// Follow gathers a sample. Once it has a batch, it pools that into the condition
// that it is most like, or drops it, and reports whether the profile changed.
func (d *Drift) Follow(p *Profile, s Sample) bool {
	var room, centreRoom [256]float32
	d.views[s.View].add(Instance{s.Unit(room[:]), 1})
	batch := d.views[encoder.Whole]
	if batch.Samples < driftSamples {
		return false
	}
	defer d.Reset()
	var nearest *Condition
	best := float32(driftLikeness)
	for i := range p.Conditions {
		c := &p.Conditions[i]
		if l := batch.likeness(c.Centre(centreRoom[:], encoder.Whole)); l >= best {
			nearest, best = c, l
		}
	}
	if nearest == nil {
		return false
	}
	for v, instance := range d.views {
		nearest.absorb(encoder.View(v), instance)
	}
	return true
}
