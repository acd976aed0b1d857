// Package stroke turns key events into keystrokes, and sets aside those that
// are not a person writing text.
package stroke

import (
	"cmp"
	"slices"
	"time"

	"github.com/stillme/stillme/engine/key"
)

// An Event is a press or a release. Time counts from any fixed origin.
type Event struct {
	Key  key.Key
	Down bool
	Time time.Duration
}

// A Keystroke is a press with its release.
type Keystroke struct {
	Key            key.Key
	Press, Release time.Duration
}

// Hold is how long the key was down.
func (k Keystroke) Hold() time.Duration { return k.Release - k.Press }

// Events gives the presses and releases of keystrokes in time order.
func Events(keystrokes []Keystroke) []Event {
	events := make([]Event, 0, 2*len(keystrokes))
	for _, k := range keystrokes {
		events = append(events, Event{k.Key, true, k.Press}, Event{k.Key, false, k.Release})
	}
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.Time, b.Time) })
	return events
}

// Text gives the text keystrokes, in a new slice.
func Text(keystrokes []Keystroke) []Keystroke {
	return slices.DeleteFunc(slices.Clone(keystrokes), func(k Keystroke) bool { return !k.Key.IsText() })
}
