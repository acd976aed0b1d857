package engine

import (
	"fmt"
	"slices"

	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/profile"
	"github.com/stillme/stillme/engine/trust"
)

// ProbationLength is the number of keystrokes that a profile learned from
// everyday typing must pass without a would-be lock.
const ProbationLength = 3000

// State is all that a Guard needs to survive a restart. It marshals to JSON and
// is bounded in size. The zero State starts learning.
type State struct {
	Profile *profile.Profile `json:"profile,omitempty"`
	// Successor is the profile being learned for a newer encoder.
	Successor *profile.Profile  `json:"successor,omitempty"`
	Trust     trust.Accumulator `json:"trust"`
	// Probation is the number of keystrokes left before the profile may lock.
	Probation int `json:"probation,omitempty"`
}

// Encoders lists the IDs of the weight files that must be kept with the state.
func (s State) Encoders() []string {
	var ids []string
	for _, p := range []*profile.Profile{s.Profile, s.Successor} {
		if p != nil && !slices.Contains(ids, p.Encoder) {
			ids = append(ids, p.Encoder)
		}
	}
	return ids
}

func (s State) clone() State {
	s.Profile, s.Successor = s.Profile.Clone(), s.Successor.Clone()
	return s
}

// Config holds a Guard's settings. The zero Config is the default.
type Config struct {
	Sensitivity trust.Sensitivity
	// Encoder is the newest encoder, or nil for the built-in one.
	Encoder *encoder.Model
	// Stored fetches an older encoder's weight file.
	Stored func(id string) ([]byte, error)
	// OnScore, if set, hears each window's score. It is for measurement.
	OnScore func(score float64)
}

// model finds the encoder that made a profile.
func (c Config) model(p *profile.Profile) (*encoder.Model, error) {
	if p.Encoder == c.Encoder.ID() {
		return c.Encoder, nil
	}
	if c.Stored == nil {
		return nil, fmt.Errorf("the profile needs encoder %s, whose weights were not kept", p.Encoder)
	}
	file, err := c.Stored(p.Encoder)
	if err != nil {
		return nil, fmt.Errorf("fetching the profile's encoder %s: %w", p.Encoder, err)
	}
	return encoder.Load(file)
}

// Signals is a set of things that have just happened.
type Signals uint16

const (
	// Changed means that the State should be stored now.
	Changed Signals = 1 << iota
	// Enrolled means that learning has ended, and probation begun.
	Enrolled
	// SecondTypist means that somebody else's typing was dropped from the enrolment.
	SecondTypist
	// Alert means that the typist has become suspect.
	Alert
	// Lock means that the evidence calls for a lock. It repeats while the stranger
	// types on. The caller decides, by its mode and by probation, whether to lock.
	Lock
	// Cleared means that the owner's typing has ended an alert.
	Cleared
	// Injection means sustained machine-made typing. With a profile, Lock comes too.
	Injection
	// ProbationOver means that the profile may lock from now on.
	ProbationOver
	// ConditionLearned means that BeginCondition has added its condition.
	ConditionLearned
	// Upgraded means that the newest encoder's profile has taken over.
	Upgraded
)

// Has reports whether any of the given signals is in s.
func (s Signals) Has(wanted Signals) bool { return s&wanted != 0 }

// Status is a Guard's state in brief.
type Status struct {
	// Learning is true until enrolment ends, and Progress runs from 0 to 1.
	Learning bool
	Progress float64
	// Probation is true while the profile may only alert, for ProbationLeft more keystrokes.
	Probation     bool
	ProbationLeft int
	// Suspicious is true from an Alert until it is cleared.
	Suspicious bool
	// Trust runs from 1 down to 0, where the screen locks.
	Trust float64
	// Conditions counts the ways of typing that are known.
	Conditions int
	// LearningCondition is true between BeginCondition and its end.
	LearningCondition bool
	// Upgrading is true while a newer encoder's profile is being learned.
	Upgrading bool
	// Keystrokes is how many the profile has learned.
	Keystrokes int
}
