package engine

import (
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/profile"
)

var (
	// A sample is learned only from the middle of a run of windows that were all
	// surely the owner's: this many keystrokes before its end, and after it.
	SureBefore = [encoder.Views]int{150, 250, 250}
	SureAfter  = 100
	// SureScore is the score of such a window.
	SureScore = 5.5
)

// A quarantine holds samples back until what followed them is known.
type quarantine struct {
	run     int // sure keystrokes in a row
	waiting [16]waitingSample
}

type waitingSample struct {
	profile.Sample
	due int // the length of run at which it is free; 0 if the place is empty
}

// observe takes the verdict on the window that a block ended.
func (q *quarantine) observe(sure bool) {
	if !sure {
		q.drop()
		return
	}
	q.run += encoder.Block
}

func (q *quarantine) drop() {
	q.run = 0
	for i := range q.waiting {
		q.waiting[i].due = 0
	}
}

func (q *quarantine) admit(samples []profile.Sample) {
	for _, s := range samples {
		for i := range q.waiting {
			if w := &q.waiting[i]; w.due == 0 && q.run >= SureBefore[s.View] {
				w.Copy(s)
				w.due = q.run + SureAfter
				break
			}
		}
	}
}

// release gives a sample that has served its time. It lasts until the next admit.
func (q *quarantine) release() (profile.Sample, bool) {
	for i := range q.waiting {
		if w := &q.waiting[i]; w.due != 0 && w.due <= q.run {
			w.due = 0
			return w.Sample, true
		}
	}
	return profile.Sample{}, false
}
