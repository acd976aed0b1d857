package verify

import (
	"math"

	"github.com/stillme/stillme/engine/ecknn"
)

// CohortSize is the number of built-in rivals.
const CohortSize = 256

var (
	// options look at all ten instances of a pair. With the paper's five, nearly
	// every output is exactly 0 or 1, which says who won but not how clearly.
	options = ecknn.Options{K: 10}
	// bandwidth is the distance over which a neighbour's weight falls by e.
	bandwidth float32 = 0.05
	// tolerance is the paper's t: the number of pairwise decisions that may fail.
	tolerance = 2
	Steady    = 1.5
)

// reach scales a condition's instances, given the length of their centre. A
// steady typist's windows lie close to their centre, and this holds them to it.
func reach(length float32, samples int) float32 {
	const typical = 0.7
	return float32(math.Pow(typical/max(float64(length), 0.4), Steady) / typical)
}
