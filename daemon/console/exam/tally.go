// Package exam judges one student's sitting: it scores their windows against
// their registration, and sums up the evidence. It has no clock and no storage.
package exam

import (
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/stillme/stillme/daemon/console/wire"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/profile"
)

// The flag rule is a CUSUM like the desktop's, with constants of its own: here
// windows do not overlap, and the profile does not follow the day's typing.
// TestErrorRates in package evidence measures it.
const (
	// reference is the score that counts neither for the student nor against.
	// One side of the keyboard says less, so even the student scores lower on it.
	reference, sideReference = 5.75, 4.5
	// One window adds at most maxLoss, so a flag takes three, and removes at most maxGain.
	maxLoss, maxGain = 3, 6
	// FlagAt is the suspicion that flags a student. A flag lasts for the whole exam.
	FlagAt = 8
	// ceiling lets trust recover soon after the student takes the keyboard back.
	ceiling = 1.5 * FlagAt
)

const (
	// Window is how many keystrokes one sample pools.
	Window = profile.SampleLength
	// Enough is the fewest keystrokes on which the absence of a flag means anything.
	Enough = 300
	// Silence is how long a client may go unheard before the time counts as a gap.
	Silence = 3 * wire.ExamBeat

	tallyVersion = 1
	maxSlots     = 64
	firstSlot    = 5 * time.Second
	maxSpans     = 50
)

// The kinds of Span. Any other is the client's state, such as blind or paused.
const (
	Offline  = "offline"
	Mismatch = "mismatch"
)

// A Span is a stretch of the exam.
type Span struct {
	Kind string    `json:"kind"`
	From wire.Time `json:"from"`
	To   wire.Time `json:"to"`
}

// Length is how long the span lasted.
func (s Span) Length() time.Duration { return s.To.Sub(s.From) }

// A Tally sums up a sitting in bounded space, so the board reads one per student
// however long the exam.
type Tally struct {
	Version int       `json:"v"`
	Heard   wire.Time `json:"heard"`
	State   string    `json:"state"`

	Keystrokes int       `json:"keystrokes"`
	Suspicion  float64   `json:"suspicion"`
	Doubted    wire.Time `json:"doubted,omitempty"` // when suspicion last rose from zero
	Flagged    wire.Time `json:"flagged,omitempty"`
	Mismatches []Span    `json:"mismatches,omitempty"`
	Injections []Span    `json:"injections,omitempty"`
	Gaps       []Span    `json:"gaps,omitempty"`

	// Suspects are the latest windows unlike the student's, held only while
	// suspicion lasts, to ask who typed them.
	Suspects []profile.Sample `json:"suspects,omitempty"`

	// Timeline has one byte per Slot of time: 0 for no typing, else 1 plus the
	// lowest trust in percent. Slots double in length as the exam goes on.
	Timeline []byte        `json:"timeline,omitempty"`
	Slot     time.Duration `json:"slot"`
}

// ReadTally decodes a stored tally. No bytes give a new one.
func ReadTally(stored []byte) (Tally, error) {
	t := Tally{Version: tallyVersion, Slot: firstSlot}
	if len(stored) == 0 {
		return t, nil
	}
	if err := json.Unmarshal(stored, &t); err != nil {
		return t, err
	}
	if t.Version != tallyVersion {
		return t, fmt.Errorf("a newer console stored this sitting (version %d): upgrade this one", t.Version)
	}
	return t, nil
}

// Trust turns suspicion into a share that runs from 1 down to 0, where it flags.
func Trust(suspicion float64) float64 { return max(0, 1-suspicion/FlagAt) }

// Watching reports whether a client in this state sees the keyboard.
func Watching(state string) bool {
	return state == "learning" || state == "protecting" || state == "suspicious"
}

// Hear notes that the client reported its state at now.
func (t *Tally) Hear(e wire.Exam, now wire.Time, state string) {
	t.Close(e, now)
	t.Heard, t.State = max(t.Heard, now), state
}

// Close accounts for the time from the last report until now, and reports
// whether the client has been silent for too long.
func (t *Tally) Close(e wire.Exam, now wire.Time) (silent bool) {
	gap := Span{t.State, max(t.Heard, e.Starts), min(now, e.Ends)}
	if silent = gap.Length() > Silence; silent {
		gap.Kind = Offline
	}
	if gap.Length() > 0 && gap.Kind != "" && !Watching(gap.Kind) {
		t.Gaps = extend(t.Gaps, gap, 0)
	}
	return silent
}

// Inject notes typing at a machine's speed.
func (t *Tally) Inject(at wire.Time) {
	t.Injections = extend(t.Injections, Span{wire.Injection, at, at}, 10*time.Second)
}

// extend adds s, merging it with the last span if that ended within near, or if there is no more room.
func extend(spans []Span, s Span, near time.Duration) []Span {
	if n := len(spans); n == maxSpans || n > 0 && spans[n-1].Kind == s.Kind && s.From.Sub(spans[n-1].To) <= near {
		spans[n-1].To = max(spans[n-1].To, s.To)
		return spans
	}
	return append(spans, s)
}

// Add counts a window that was typed at at. It reports whether this is the moment to ask who typed Suspects.
func (t *Tally) Add(e wire.Exam, at wire.Time, sample profile.Sample, score float64) (ask bool) {
	before := t.Suspicion
	evidence := reference - score
	if sample.View != encoder.Whole {
		evidence = sideReference - score
	}
	evidence = min(max(evidence, -maxGain), maxLoss)
	t.Keystrokes += Window
	t.Suspicion = min(max(before+evidence, 0), ceiling)
	t.plot(at.Sub(e.Starts))
	switch {
	case t.Suspicion == 0:
		t.Doubted, t.Suspects = 0, nil
		return false
	case before == 0:
		t.Doubted = at
	}
	if evidence <= 0 {
		return false
	}
	// The first doubted window is often half the student's own.
	added := before > 0 && len(t.Suspects) < namingMost
	if added {
		t.Suspects = append(t.Suspects, sample)
	}
	if t.Suspicion < FlagAt {
		return false
	}
	if t.Flagged == 0 {
		t.Flagged = at
	}
	t.Mismatches = extend(t.Mismatches, Span{Mismatch, t.Doubted, at}, 0)
	return len(t.Suspects) >= namingLeast && (added || before < FlagAt)
}

func (t *Tally) plot(into time.Duration) {
	for into/t.Slot >= maxSlots {
		merged := make([]byte, (len(t.Timeline)+1)/2)
		for i, level := range t.Timeline {
			lower(&merged[i/2], level)
		}
		t.Timeline, t.Slot = merged, 2*t.Slot
	}
	slot := max(0, int(into/t.Slot))
	for len(t.Timeline) <= slot {
		t.Timeline = append(t.Timeline, 0)
	}
	lower(&t.Timeline[slot], 1+byte(math.Round(100*Trust(t.Suspicion))))
}

func lower(slot *byte, level byte) {
	if *slot == 0 || level != 0 && level < *slot {
		*slot = level
	}
}
