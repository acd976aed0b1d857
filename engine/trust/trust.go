// Package trust adds up the evidence of many windows into one decision.
package trust

import "fmt"

// A Sensitivity trades how soon an intruder is locked out against how rarely
// the owner is.
type Sensitivity int8

// Normal, the zero value, is the default.
const (
	Low Sensitivity = iota - 1
	Normal
	High
)

var names = [...]string{"low", "normal", "high"}

func (s Sensitivity) String() string { return names[s-Low] }

// MarshalText writes low, normal or high.
func (s Sensitivity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads low, normal or high.
func (s *Sensitivity) UnmarshalText(text []byte) error {
	for *s = Low; *s <= High; *s++ {
		if s.String() == string(text) {
			return nil
		}
	}
	*s = Normal
	return fmt.Errorf("sensitivity %q is not low, normal or high", text)
}

// A Level is what the evidence amounts to.
type Level uint8

// The levels, in rising order.
const (
	Calm Level = iota
	Alert
	Lock
)

const (
	// reference is the score that counts neither for the typist nor against.
	reference = 4
	// Points below stranger count twice: an owner's bad patches seldom go so low.
	stranger = 1.5
	// bound limits one window's evidence, so that it cannot alert by itself.
	bound = 9
	// unit is the number of keystrokes over which a point of score counts in full.
	unit = 50
)

// An Accumulator is a CUSUM (Page, 1954) over scores. Only scores move it: time
// does not.
type Accumulator struct {
	// Suspicion is 0 while the owner types, and rises under anybody else.
	Suspicion float64 `json:"suspicion"`
}

// Add takes the score of a window, of which so many keystrokes are new.
func (a *Accumulator) Add(score float64, keystrokes int) {
	evidence := min(max(reference-score+max(0, stranger-score), -bound), bound)
	a.Suspicion = max(0, a.Suspicion+evidence*float64(keystrokes)/unit)
}

// LockPoint is the suspicion that locks.
func (s Sensitivity) LockPoint() float64 { return [...]float64{7.5, 3.9, 2.8}[s-Low] }

// AlertPoint is the suspicion that alerts.
func (s Sensitivity) AlertPoint() float64 { return [...]float64{5, 2.5, 1.9}[s-Low] }

// Level compares the suspicion with the thresholds.
func (a *Accumulator) Level(s Sensitivity) Level {
	switch {
	case a.Suspicion >= s.LockPoint():
		return Lock
	case a.Suspicion >= s.AlertPoint():
		return Alert
	}
	return Calm
}

// Trust runs from 1, with no suspicion, to 0 at a lock.
func (a *Accumulator) Trust(s Sensitivity) float64 { return max(0, 1-a.Suspicion/s.LockPoint()) }
