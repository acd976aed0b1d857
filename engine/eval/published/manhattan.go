package published

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/stillme/stillme/engine/eval/method"
	"github.com/stillme/stillme/engine/stroke"
)

// trainManhattan is the competition's baseline: the nearest neighbour by scaled
// Manhattan distance.
func trainManhattan(t *method.Task) method.Scorer {
	g := newGallery(t)
	features := &featureSet{side: t.Side}
	features.addKeys(hold)
	features.addDigraphs(releasePress)
	features.addDigraphs(pressPress)
	vectors := features.vectors(g)
	scaler := newScaler(g, vectors)
	// The whole enrolment is a neighbour too, and the least noisy.
	for u := range vectors {
		vectors[u] = append(vectors[u], scaler.apply(features.describe(g.enrolled(u))))
	}
	return func(window []stroke.Keystroke) method.Verdict {
		x := scaler.apply(features.vector(window))
		likeness := make([]float64, len(vectors))
		for u, person := range vectors {
			nearest := math.Inf(1)
			for _, v := range person {
				nearest = min(nearest, floats.Distance(x, v, 1))
			}
			likeness[u] = -math.Log1p(nearest)
		}
		return method.Verdict{Scores: g.standOut(likeness)}
	}
}
