// Package method is the interface between the evaluation protocol and the
// methods that it measures.
package method

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/stroke"
)

// A Method learns people from their enrolments.
type Method struct {
	Name  string
	Train func(*Task) Scorer
	// NeedsRivals is set if the method cannot learn a person from their own
	// typing alone, so that an open set needs recorded rivals.
	NeedsRivals bool
	// ToldTheHand is set if the method scores a one-handed window on that
	// hand's side, and relies on the window's label to know which.
	ToldTheHand bool
}

// An Enrolment is the keystrokes of each session that one person enrols with.
type Enrolment = [][]stroke.Keystroke

// A Task is all that a method may learn from.
type Task struct {
	// People are those whom a window may be claimed for.
	People []Enrolment
	// ClosedSet lets each person's model know the others. Without it, a model
	// may know its own person and the Rivals, and nothing else.
	ClosedSet bool
	Rivals    []Enrolment
	// Window is the number of text keystrokes in a test window, or 0 if the
	// windows are whole sessions.
	Window int
	// Side, unless it is Neither, limits scoring to that side's keys.
	Side key.Side
	// NoSideWeighting forbids favouring a side when the typing looks one-handed.
	NoSideWeighting bool
	// Progress, if not nil, is called by Each from many goroutines.
	Progress func(done, total int)
}

// A Scorer judges one window by itself. It is safe for concurrent use.
type Scorer func(window []stroke.Keystroke) Verdict

// A Verdict is what a method makes of a window.
type Verdict struct {
	// Scores has an entry for each of the People. Higher is more like them.
	Scores []float64
	// Prefers, if not nil, is the decision of a pairwise model: whether u is a
	// likelier typist than v. Otherwise the scores decide.
	Prefers func(u, v int) bool
	// Identify, if not nil, names the typist. Otherwise the top score does.
	Identify func() int
}

// Lead lets a method that scores each person alone use what a closed set
// knows: that the typist is one of the People. It turns each score, in place,
// into its lead over the best of the others. In an open set it changes nothing.
func (t *Task) Lead(scores []float64) []float64 {
	if !t.ClosedSet {
		return scores
	}
	best, second := math.Inf(-1), math.Inf(-1)
	for _, s := range scores {
		best, second = max(best, s), max(second, min(best, s))
	}
	for i, s := range scores {
		if scores[i] = s - best; s == best {
			scores[i] = s - second
		}
	}
	return scores
}

// Each calls do for 0 to n-1 on every core.
func (t *Task) Each(n int, do func(i int)) {
	var next, done atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				do(i)
				if t.Progress != nil {
					t.Progress(int(done.Add(1)), n)
				}
			}
		})
	}
	workers.Wait()
}

// Map gives f of each item, computed on every core.
func Map[In, Out any](t *Task, items []In, f func(In) Out) []Out {
	out := make([]Out, len(items))
	t.Each(len(items), func(i int) { out[i] = f(items[i]) })
	return out
}
