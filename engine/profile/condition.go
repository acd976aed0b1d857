package profile

import (
	"slices"

	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/internal/dense"
)

const (
	// Instances is the number of ECkNN training instances in each view of a
	// condition: few, so that each pools 500 keystrokes from the start. Five of 300
	// were no more accurate, and hinted at a password three times as often as chance.
	Instances = 3
	// memory is the number of samples after which an instance starts to forget.
	// A condition then reflects about the last 25,000 keystrokes that it learned.
	memory = 160
)

// A Condition is one way that the owner types, such as on one keyboard. No two
// instances of a view share a keystroke.
type Condition struct {
	Views [encoder.Views][]Instance `json:"views"`
}

// Learn pools a sample into the condition.
func (c *Condition) Learn(s Sample) {
	var room [256]float32
	c.absorb(s.View, Instance{s.Unit(room[:]), 1})
}

// absorb pools more into the view's emptiest instance.
func (c *Condition) absorb(view encoder.View, more Instance) {
	if more.Samples == 0 {
		return
	}
	if len(c.Views[view]) < Instances {
		c.Views[view] = append(c.Views[view], Instance{})
	}
	instances, emptiest := c.Views[view], 0
	for i := range instances {
		if instances[i].Samples < instances[emptiest].Samples {
			emptiest = i
		}
	}
	instances[emptiest].add(more)
}

// Samples is how many samples a view has learned.
func (c *Condition) Samples(view encoder.View) (n int) {
	for _, instance := range c.Views[view] {
		n += instance.Samples
	}
	return n
}

// Keystrokes is how many keystrokes the condition has learned.
func (c *Condition) Keystrokes() int { return c.Samples(encoder.Whole) * SampleLength }

// Centre is the mean of a view's instances, built in dst's memory.
func (c *Condition) Centre(dst []float32, view encoder.View) Instance {
	instances := c.Views[view]
	if len(instances) == 0 {
		return Instance{Mean: dst[:0]}
	}
	dst = append(dst[:0], instances[0].Mean...)
	for _, instance := range instances[1:] {
		dense.Add(dst, instance.Mean)
	}
	dense.Scale(dst, 1/float32(len(instances)))
	return Instance{dst, c.Samples(view)}
}

func (c *Condition) clone() (clone Condition) {
	for v, instances := range c.Views {
		clone.Views[v] = slices.Clone(instances)
		for i := range instances {
			clone.Views[v][i].Mean = slices.Clone(instances[i].Mean)
		}
	}
	return clone
}
