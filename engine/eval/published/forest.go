package published

import (
	"math/rand/v2"

	"github.com/stillme/stillme/engine/eval/learn"
	"github.com/stillme/stillme/engine/eval/method"
	"github.com/stillme/stillme/engine/stroke"
)

// trainForest is the competition's second place: a random forest on the hold
// and latencies of each key and each group of keys. A closed set has one forest
// over all the people. An open set has one for each, against the rivals.
func trainForest(t *method.Task) method.Scorer {
	g := newGallery(t)
	features := &featureSet{side: t.Side}
	for _, timing := range []timing{hold, pressPress, releasePress} {
		features.addKeys(timing)
	}
	vectors := features.vectors(g)
	const trees, rivalsPerTree = 300, 200

	if t.ClosedSet {
		forest := make(learn.Forest, trees)
		t.Each(trees, func(i int) {
			random := rand.New(rand.NewPCG(uint64(i), 0))
			var bag []learn.Example
			for u, own := range vectors {
				for range own {
					bag = append(bag, learn.Example{X: own[random.IntN(len(own))], Class: u})
				}
			}
			forest[i] = learn.GrowTree(bag, g.people, random)
		})
		return func(window []stroke.Keystroke) method.Verdict {
			return method.Verdict{Scores: g.zScores(forest.Votes(features.vector(window), g.people))}
		}
	}

	forests, rivals := make([]learn.Forest, g.people), vectors[g.opponents:]
	t.Each(g.people, func(u int) {
		random, own := rand.New(rand.NewPCG(0, 0)), vectors[u]
		var bag []learn.Example
		for range trees {
			bag = bag[:0]
			for range own {
				bag = append(bag, learn.Example{X: own[random.IntN(len(own))], Class: 1})
			}
			for range rivalsPerTree {
				rival := rivals[random.IntN(len(rivals))]
				bag = append(bag, learn.Example{X: rival[random.IntN(len(rival))]})
			}
			forests[u] = append(forests[u], learn.GrowTree(bag, 2, random))
		}
	})
	return func(window []stroke.Keystroke) method.Verdict {
		x, scores := features.vector(window), make([]float64, g.people)
		for u, forest := range forests {
			scores[u] = forest.Votes(x, 2)[1]
		}
		return method.Verdict{Scores: scores}
	}
}
