package engine

import (
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/profile"
)

// A caution says which samples may be learned from: those in the middle of a run
// of calm keystrokes.
type caution struct {
	// calm is the most suspicion that the run may show.
	calm float64
	// before counts back from a sample's end, so it is longer for a side, whose
	// samples span some 150 keystrokes.
	before [encoder.Views]int
	after  int
	// afterAlert calm keystrokes must pass before a run can start.
	afterAlert int
}

var (
	forToday   = caution{calm: 1, before: [...]int{50, 150, 150}, after: 50}
	forKeeping = caution{calm: 0, before: [...]int{100, 200, 200}, after: 100, afterAlert: 1000}
)

// A quarantine holds samples back until what followed them is known.
type quarantine struct {
	caution
	run     int // calm keystrokes in a row; negative after an alert
	waiting [12]waitingSample
}

type waitingSample struct {
	profile.Sample
	due int // the length of run at which it is free; 0 if the place is empty
}

func newQuarantine(m *encoder.Model, c caution) quarantine {
	q := quarantine{caution: c}
	for i := range q.waiting {
		q.waiting[i].Vector = make([]byte, m.Size())
	}
	return q
}

// pass counts a block, given what is thought of the typist after it, and takes
// in its samples. It calls free with each sample that has served its time.
func (q *quarantine) pass(samples []profile.Sample, suspicion float64, suspicious bool, free func(profile.Sample)) {
	if suspicious || suspicion > q.calm {
		if q.drop(); suspicious {
			q.run = -q.afterAlert
		}
		return
	}
	q.run += encoder.Block
	for i := range q.waiting {
		w := &q.waiting[i]
		if w.due != 0 && w.due <= q.run {
			w.due = 0
			free(w.Sample)
		}
		for ; w.due == 0 && len(samples) > 0; samples = samples[1:] {
			if q.run >= q.before[samples[0].View] {
				w.Copy(samples[0])
				w.due = q.run + q.after
			}
		}
	}
}

func (q *quarantine) drop() {
	q.run = min(q.run, 0)
	for i := range q.waiting {
		q.waiting[i].due = 0
	}
}
