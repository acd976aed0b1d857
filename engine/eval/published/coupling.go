package published

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/stillme/stillme/engine/eval/learn"
	"github.com/stillme/stillme/engine/eval/method"
	"github.com/stillme/stillme/engine/stroke"
)

// A couple separates two people by the better two of three classifiers.
type couple struct {
	centre      []float64 // midway between the two
	classifiers []weighted
}

type weighted struct {
	output   func([]float64) float64
	accuracy float64
}

// trainCoupling is the competition's first place: for each pair of people, a
// neural network, an SVM and a counter-propagation network on holds alone.
func trainCoupling(t *method.Task) method.Scorer {
	g := newGallery(t)
	features := &featureSet{side: t.Side}
	features.addKeys(hold)
	vectors := features.vectors(g)
	scaler := newScaler(g, vectors)
	pairs := trainPairs(g, func(u, v int) couple { return trainCouple(vectors[u], vectors[v]) })
	return func(window []stroke.Keystroke) method.Verdict {
		x := scaler.apply(features.vector(window))
		centred := make([]float64, len(x))
		all := pairs.decide(func(c *couple, _, _ int) float32 { return c.margin(floats.SubTo(centred, x, c.centre)) })
		verdict := pairs.verdict(all, 0)
		if t.ClosedSet {
			verdict.Identify = func() int { return knockOut(g.people, verdict.Prefers) }
		}
		return verdict
	}
}

func trainCouple(own, rival [][]float64) couple {
	c := couple{centre: centroid([][]float64{centroid(own), centroid(rival)})}
	// The person with fewer patterns repeats them, so that neither is favoured.
	var examples []learn.Example
	for i := range max(len(own), len(rival)) {
		for class, vectors := range [][][]float64{rival, own} {
			x := floats.SubTo(make([]float64, len(c.centre)), vectors[i%len(vectors)], c.centre)
			examples = append(examples, learn.Example{X: x, Class: class})
		}
	}
	random := rand.New(rand.NewPCG(0, 0))
	for _, output := range []func([]float64) float64{
		learn.TrainNetwork(examples, random).Output,
		learn.TrainSVM(examples, random).Output,
		learn.TrainCounterPropagation(examples, random).Output,
	} {
		w := weighted{output: output}
		for _, e := range examples {
			if output(e.X) > 0 == (e.Class == 1) {
				w.accuracy++
			}
		}
		c.classifiers = append(c.classifiers, w)
	}
	slices.SortStableFunc(c.classifiers, func(a, b weighted) int { return int(b.accuracy - a.accuracy) })
	c.classifiers = slices.Clone(c.classifiers[:2])
	return c
}

func (c *couple) margin(centred []float64) float32 {
	var sum, weight float64
	for _, w := range c.classifiers {
		sum, weight = sum+w.accuracy*w.output(centred), weight+w.accuracy
	}
	return float32(sum / max(weight, 1))
}

// knockOut pairs people at random, and then the winners, until one is left.
func knockOut(people int, prefers func(u, v int) bool) int {
	queue := rand.New(rand.NewPCG(0, 0)).Perm(people)
	for len(queue) > 1 {
		winner := queue[1]
		if prefers(queue[0], winner) {
			winner = queue[0]
		}
		queue = append(queue[2:], winner)
	}
	return queue[0]
}
