package engine

import (
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/profile"
	"github.com/stillme/stillme/engine/stroke"
)

// A cutter cuts text into samples that do not overlap: every 50 keystrokes for
// the whole keyboard, and every 50 of a side for that side.
type cutter struct {
	stream  *encoder.Stream
	reader  *encoder.Reader
	open    *encoder.Pool
	variety variety
	// hand is the last whole sample's verdict on one-handed typing.
	hand    encoder.View
	samples [encoder.Views]profile.Sample
}

func newCutter(m *encoder.Model) *cutter {
	c := &cutter{stream: m.NewStream(), reader: m.NewReader(), open: m.NewPool()}
	for i := range c.samples {
		c.samples[i].Vector = make([]byte, m.Size())
	}
	return c
}

// push takes a text keystroke. When a block is complete, it gives the block and
// the samples that it ends, which last until the next block.
func (c *cutter) push(k stroke.Keystroke) (*encoder.Pool, []profile.Sample) {
	c.variety.add(k.Key)
	block := c.stream.Push(k)
	if block == nil {
		return nil, nil
	}
	return block, c.cut(block)
}

// flush ends a session.
func (c *cutter) flush() []profile.Sample { return c.cut(c.stream.Flush()) }

func (c *cutter) cut(block *encoder.Pool) []profile.Sample {
	c.open.Add(block)
	var reading *encoder.Reading
	n := 0
	for view := range encoder.View(encoder.Views) {
		if c.open.Count[view] < profile.SampleLength {
			continue
		}
		if reading == nil {
			reading = c.reader.Read(c.open)
		}
		s := &c.samples[n]
		s.Set(reading, view)
		if view == encoder.Whole {
			s.Novel, c.hand = c.variety.take(profile.SampleLength), s.OneHand
		}
		s.OneHand = c.hand
		c.open.ResetView(view)
		n++
	}
	return c.samples[:n]
}

// forget drops the unfinished samples and every key.
func (c *cutter) forget() {
	c.stream.Forget()
	c.open.Reset()
	c.variety.recent = 0
}
