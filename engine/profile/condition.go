package profile

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"slices"

	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/internal/dense"
)

const (
	// Instances is the number of ECkNN training instances in each view of a
	// condition: five, like the paper's five patterns a user.
	Instances = 5
	// memory is the number of samples after which an instance starts to forget.
	// A condition then reflects about the last 25,000 keystrokes that it learned.
	memory = 100
)

// A Condition is one way that the owner types, such as on one keyboard.
type Condition struct {
	Views [encoder.Views][]Instance `json:"views"`
	// Samples counts what each view has learned.
	Samples [encoder.Views]int `json:"samples"`
}

// An Instance is the mean of every fifth sample, so no two share a keystroke.
// Pooling them makes better neighbours, and leaves less trace of any one text.
type Instance []float32

// Learn pools a sample into the condition.
func (c *Condition) Learn(s Sample) {
	var room [256]float32
	unit, n := s.Unit(room[:]), c.Samples[s.View]
	c.Samples[s.View]++
	if n < Instances {
		c.Views[s.View] = append(c.Views[s.View], slices.Clone(unit))
		return
	}
	mean, share := c.Views[s.View][n%Instances], 1/float32(min(n/Instances+1, memory))
	for i, v := range unit {
		mean[i] += share * (v - mean[i])
	}
}

// Keystrokes is how many keystrokes the condition has learned.
func (c *Condition) Keystrokes() int { return c.Samples[encoder.Whole] * SampleLength }

// Centre appends the mean of a view's instances to dst[:0]. Its length, at most
// 1, tells how alike the samples were.
func (c *Condition) Centre(dst []float32, view encoder.View) []float32 {
	instances := c.Views[view]
	if len(instances) == 0 {
		return dst[:0]
	}
	dst = append(dst[:0], instances[0]...)
	for _, instance := range instances[1:] {
		dense.Add(dst, instance)
	}
	dense.Scale(dst, 1/float32(len(instances)))
	return dst
}

func (c *Condition) clone() Condition {
	clone := Condition{Samples: c.Samples}
	for v, instances := range c.Views {
		for _, instance := range instances {
			clone.Views[v] = append(clone.Views[v], slices.Clone(instance))
		}
	}
	return clone
}

// MarshalText writes little-endian float32 values in base64.
func (i Instance) MarshalText() ([]byte, error) {
	raw, err := binary.Append(nil, binary.LittleEndian, []float32(i))
	return base64.StdEncoding.AppendEncode(nil, raw), err
}

// UnmarshalText reads what MarshalText wrote.
func (i *Instance) UnmarshalText(text []byte) error {
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	*i = make(Instance, len(raw)/4)
	return binary.Read(bytes.NewReader(raw), binary.LittleEndian, []float32(*i))
}
