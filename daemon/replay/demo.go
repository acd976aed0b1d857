package replay

import (
	"errors"
	"time"

	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/synth"
)

// How many keystrokes each part of the demo may take, and how often it looks at trust.
const (
	demoLearning = 6000
	demoOwner    = 400
	demoStranger = 1000
	ownerStep    = 100
	strangerStep = 10
)

// The typists of the demo.
const (
	Owner    = "owner"
	Stranger = "stranger"
)

// A Step is a moment of the demo. Its event is a verdict, or "trust" for a reading between them.
type Step struct {
	Event
	Typist string  `json:"typist"` // whose keystrokes Event counts
	Trust  float64 `json:"trust"`
}

// Demo has a synthetic owner enrol and work, and then a synthetic stranger type until the lock.
func Demo() ([]Step, error) {
	guard, err := engine.NewGuard(engine.State{}, engine.Config{})
	if err != nil {
		return nil, err
	}
	var steps []Step
	var clock time.Duration
	// sit lets a typist type up to n keystrokes, and reports whether the awaited signal came.
	sit := func(name string, typist *synth.Typist, n, every int, until engine.Signals) bool {
		keystrokes := typist.Type(n)
		shift := clock + time.Minute - keystrokes[0].Press
		for i, k := range keystrokes {
			k.Press, k.Release = k.Press+shift, k.Release+shift
			clock = k.Release
			signals := guard.Keystroke(k)
			trust := guard.Status().Trust
			if signals.Has(engine.Lock) {
				trust = 0 // the guard has stepped back already, to wait for fresh evidence
			}
			events := names(signals)
			if events == nil && every > 0 && (i+1)%every == 0 {
				events = []string{"trust"}
			}
			for _, event := range events {
				steps = append(steps, Step{Event{event, i + 1}, name, trust})
			}
			if signals.Has(until) {
				return true
			}
		}
		return false
	}
	owner := synth.Owner()
	if !sit(Owner, owner, demoLearning, 0, engine.Enrolled) {
		return steps, errors.New("the owner's profile was never completed")
	}
	if sit(Owner, owner, demoOwner, ownerStep, engine.Lock) {
		return steps, errors.New("the owner was locked out")
	}
	if !sit(Stranger, synth.Stranger(), demoStranger, strangerStep, engine.Lock) {
		return steps, errors.New("the stranger was not locked out")
	}
	return steps, nil
}
