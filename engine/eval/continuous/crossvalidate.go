package continuous

import (
	"math"
	"slices"

	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/trust"
)

// CrossValidation shows how a lock point fitted to these users would carry over
// to a new one. Each user in turn is held out, and judged at the lowest lock
// point that locks none of the others.
type CrossValidation struct {
	FalseLocks int     `json:"false_locks"`
	Lowest     float64 `json:"lowest_lock_point"`
	Highest    float64 `json:"highest_lock_point"`
	InUse      float64 `json:"lock_point_in_use"`
}

func crossValidate(owners []Owner, s trust.Sensitivity) CrossValidation {
	cv := CrossValidation{InUse: s.LockPoint()}
	if len(owners) < 2 {
		return cv
	}
	peaks := make([]float64, len(owners))
	for i, o := range owners {
		_, peaks[i] = replay(o.scores, math.Inf(1))
	}
	points := make([]float64, len(owners))
	for i, o := range owners {
		points[i] = slices.Max(slices.Concat(peaks[:i], peaks[i+1:]))
		locks, _ := replay(o.scores, points[i])
		cv.FalseLocks += locks
	}
	cv.Lowest, cv.Highest = slices.Min(points), slices.Max(points)
	return cv
}

func replay(scores []float64, lockPoint float64) (locks int, peak float64) {
	var a trust.Accumulator
	for _, score := range scores {
		a.Add(score, encoder.Block)
		if peak = max(peak, a.Suspicion); a.Suspicion > lockPoint {
			locks, a = locks+1, trust.Accumulator{}
		}
	}
	return locks, peak
}
