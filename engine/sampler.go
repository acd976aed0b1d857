package engine

import (
	"errors"
	"fmt"

	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/profile"
	"github.com/stillme/stillme/engine/stroke"
)

// A Sampler turns typing into samples without scoring them, for a server to
// score. One goroutine owns it.
type Sampler struct {
	pairer stroke.Pairer
	filter stroke.Filter
	cutter *cutter
}

// NewSampler starts sampling.
func NewSampler(m *encoder.Model) *Sampler { return &Sampler{cutter: newCutter(m)} }

// Key takes a press or release. It gives any finished samples, which the caller
// may keep, and reports sustained machine-made typing.
func (s *Sampler) Key(e stroke.Event) (samples []profile.Sample, injection bool) {
	for _, k := range s.pairer.Push(e) {
		more, injected := s.Keystroke(k)
		samples, injection = append(samples, more...), injection || injected
	}
	return samples, injection
}

// Keystroke is Key for the keystrokes of a recording, in press order.
func (s *Sampler) Keystroke(k stroke.Keystroke) (samples []profile.Sample, injection bool) {
	text, injection := s.filter.Push(k)
	return s.cutter.collect(nil, text), injection
}

// Interrupt forgets the keys in memory and the unfinished samples.
func (s *Sampler) Interrupt() {
	s.pairer = stroke.Pairer{}
	s.filter.Forget()
	s.cutter.forget()
}

// collect appends copies of the samples that text finishes.
func (c *cutter) collect(samples []profile.Sample, text []stroke.Keystroke) []profile.Sample {
	for _, k := range text {
		_, finished := c.push(k)
		samples = appendCopies(samples, finished)
	}
	return samples
}

func appendCopies(dst, samples []profile.Sample) []profile.Sample {
	for _, s := range samples {
		dst = append(dst, profile.Sample{})
		dst[len(dst)-1].Copy(s)
	}
	return dst
}

// Profile builds a profile from every text keystroke of the sessions, with no
// filter and no check of length or variety. It is ready from 50 keystrokes.
func Profile(m *encoder.Model, sessions ...[]stroke.Keystroke) *profile.Profile {
	c := newCutter(m)
	var condition profile.Condition
	for _, session := range sessions {
		for _, s := range appendCopies(c.collect(nil, stroke.Text(session)), c.flush()) {
			condition.Learn(s)
		}
	}
	p := profile.New(m)
	if condition.Keystrokes() > 0 {
		p.AddCondition(condition)
	}
	return p
}

// ErrSecondTypist means that a recording holds more than one person's typing.
var ErrSecondTypist = errors.New("the recording seems to hold a second person's typing, " +
	"and too little is left without it; enrol from a longer recording, or one person's")

// Enrol builds a state that locks at once, from one person's recorded sessions.
// The whole recording is learned, less any stretch by somebody else.
func Enrol(m *encoder.Model, sessions ...[]stroke.Keystroke) (State, error) {
	s := NewSampler(m)
	var samples []profile.Sample
	for _, session := range sessions {
		for _, k := range session {
			finished, _ := s.Keystroke(k)
			samples = append(samples, finished...)
		}
		samples = appendCopies(s.cutter.collect(samples, s.filter.Flush()), s.cutter.flush())
	}
	p := profile.New(m)
	kept, mixed := p.EnrolAll(samples)
	switch {
	case p.Ready():
		return State{Profile: p}, nil
	case mixed:
		return State{}, ErrSecondTypist
	case kept < profile.MinRecording:
		return State{}, fmt.Errorf("the recording holds about %d keystrokes of text, and a profile needs %d", kept, profile.MinRecording)
	}
	return State{}, errors.New("the recording's text is not varied enough for a profile; record some free writing")
}
