package verify

import (
	"github.com/stillme/stillme/engine/ecknn"
	"github.com/stillme/stillme/engine/profile"
)

// CohortSize is the number of built-in rivals.
const CohortSize = 256

// options look at all the instances of a pair. With half of them, nearly
// every output is exactly 0 or 1, which says who won but not how clearly.
var options = ecknn.Options{K: 2 * profile.Instances}

const (
	// bandwidth is the distance over which a neighbour's weight falls by e.
	bandwidth = 0.05
	// tolerance is the paper's t: the number of pairwise decisions that may fail.
	tolerance = 2
)

// ownProduct is where reach puts an owner's windows, on average.
const ownProduct = 0.7

// reach scales a condition's instances so that everybody's own windows come at
// the same distance. Without it an erratic typist is locked out, while a steady
// one lets look-alikes in.
func reach(centre profile.Instance) float32 { return ownProduct / centre.Agreement() }
