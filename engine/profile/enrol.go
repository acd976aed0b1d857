package profile

import (
	"slices"

	"github.com/stillme/stillme/engine/encoder"
)

const (
	// EnrolLength is the number of keystrokes that an enrolment needs.
	EnrolLength = 1500
	// MinRecording is the least that EnrolAll takes, as a recording cannot type on.
	MinRecording = 1000
	// enrolVariety is the number of different runs of three keys that it needs.
	// Prose has about twice as many by then; one sentence over and over has few.
	enrolVariety = 400
	// stretchSamples make a stretch. Single samples, if they were kept, would
	// point to a password typed in one several times as often as chance.
	stretchSamples = 5
	// maxStretches bounds an enrolment that stays monotonous.
	maxStretches = 12
)

// A Stretch pools 250 consecutive keystrokes of an enrolment, or fewer while it
// is the newest.
type Stretch struct {
	Views [encoder.Views]Instance `json:"views"`
	Novel int                     `json:"novel"`
}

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
	if p.pool(s); len(p.Enrolling) > maxStretches {
		p.dropDullest()
	}
	switch {
	case p.Progress() < 1:
		return Learning
	case p.dropSecondTypist():
		return SecondTypist
	}
	p.finish()
	return Enrolled
}

// EnrolAll enrols from all the samples at once. It gives the number of
// keystrokes kept, and whether a second typist's were dropped.
func (p *Profile) EnrolAll(samples []Sample) (kept int, mixed bool) {
	for _, s := range samples {
		p.pool(s)
	}
	for p.progress(MinRecording) == 1 && p.dropSecondTypist() {
		mixed = true
	}
	if p.progress(MinRecording) == 1 {
		p.finish()
	}
	return p.Keystrokes(), mixed
}

func (p *Profile) pool(s Sample) {
	n := len(p.Enrolling)
	if n == 0 || s.View == encoder.Whole && p.Enrolling[n-1].Views[encoder.Whole].Samples == stretchSamples {
		p.Enrolling = append(p.Enrolling, Stretch{})
	}
	newest := &p.Enrolling[len(p.Enrolling)-1]
	newest.Views[s.View].add(Instance{s.Unit(nil), 1})
	newest.Novel += int(s.Novel)
}

func (p *Profile) finish() {
	var c Condition
	for _, stretch := range p.Enrolling {
		for view, instance := range stretch.Views {
			c.absorb(encoder.View(view), instance)
		}
	}
	p.Conditions, p.Enrolling = []Condition{c}, nil
}

// Progress runs from 0 to 1, by the length or the variety, whichever lags.
func (p *Profile) Progress() float64 { return p.progress(EnrolLength) }

func (p *Profile) progress(length float64) float64 {
	if p.Ready() {
		return 1
	}
	keystrokes, variety := tally(p.Enrolling)
	return min(1, float64(keystrokes)/length, float64(variety)/enrolVariety)
}

func tally(stretches []Stretch) (keystrokes, variety int) {
	for _, s := range stretches {
		keystrokes += s.Views[encoder.Whole].Samples * SampleLength
		variety += s.Novel
	}
	return keystrokes, variety
}

func (p *Profile) dropDullest() {
	dullest := 0
	for i, s := range p.Enrolling[:len(p.Enrolling)-1] {
		if s.Novel < p.Enrolling[dullest].Novel {
			dullest = i
		}
	}
	p.Enrolling = slices.Delete(p.Enrolling, dullest, dullest+1)
}
