// Package ecknn is pairwise nearest-neighbour regression with error correction,
// after Buza, "Person Identification Based on Keystroke Dynamics: Demo and Open
// Challenge" (2016).
//
// One model separates an owner, labelled 0, from one rival, labelled 1. The
// package sees only distances, so it serves any kind of instance.
package ecknn

import (
	"cmp"
	"math"
	"slices"
)

// Options choose among the variants of the model.
type Options struct {
	// K is the number of neighbours.
	K int
	// Uncorrected keeps the original labels, which gives plain kNN regression.
	Uncorrected bool
}

// Paper is the model as published.
var Paper = Options{K: 5}

// Training holds the neighbour lists of a pair's training instances. OwnRival[i]
// lists the rival's instances nearest to the owner's instance i, and so on.
// OwnOwn and RivalRival come from Within, and the other two from Lists.
type Training struct {
	OwnOwn, OwnRival, RivalOwn, RivalRival [][]Neighbour
}

// lists gives both lists of instance i, counting the owner's instances first.
func (t *Training) lists(i int) (own, rival []Neighbour) {
	if n := len(t.OwnOwn); i >= n {
		return t.RivalOwn[i-n], t.RivalRival[i-n]
	}
	return t.OwnOwn[i], t.OwnRival[i]
}

// A Pair is the trained model of one owner against one rival.
type Pair struct {
	// Labels are the corrected labels, the owner's instances first.
	Labels []float32
	// Threshold separates outputs: those below it decide for the owner.
	Threshold float32

	owned, k int32
}

// Train corrects the labels and learns the threshold.
func Train(o Options, t Training) Pair {
	var p Pair
	p.Retrain(o, t)
	return p
}

// onStack is how many instances a pair can have and be retrained without allocating.
const onStack = 32

// Retrain is Train in place.
func (p *Pair) Retrain(o Options, t Training) {
	owned, n := len(t.OwnOwn), len(t.OwnOwn)+len(t.RivalRival)
	p.Labels, p.owned, p.k = slices.Grow(p.Labels[:0], n)[:n], int32(owned), int32(o.K)
	clear(p.Labels)
	for i := owned; i < n; i++ {
		p.Labels[i] = 1
	}
	if !o.Uncorrected {
		p.correct(&t)
	}
	var room [onStack]float32
	p.Threshold = Threshold(p.Outputs(room[:0], t), owned)
}

// correct is the paper's equation 1: an instance takes the mean label of the
// instances that have it as a neighbour, and keeps its own if none has.
func (p *Pair) correct(t *Training) {
	type tally struct{ sum, weight float32 }
	tallies := slices.Grow(make([]tally, 0, onStack), len(p.Labels))[:len(p.Labels)]
	tell := func(tallies []tally, neighbours []Neighbour, label float32) {
		for _, n := range neighbours {
			tallies[n.Index].sum += n.Weight * label
			tallies[n.Index].weight += n.Weight
		}
	}
	for i, label := range p.Labels {
		own, rival := t.lists(i)
		own, rival = nearestOfBoth(own, rival, int(p.k))
		tell(tallies, own, label)
		tell(tallies[p.owned:], rival, label)
	}
	for i, t := range tallies {
		if t.weight > 0 {
			p.Labels[i] = t.sum / t.weight
		}
	}
}

// Output is the mean corrected label of a query's k nearest instances, given
// Nearest for each person. It runs from 0, the owner, to 1, the rival.
func (p *Pair) Output(own, rival []Neighbour) float32 {
	own, rival = nearestOfBoth(own, rival, int(p.k))
	var sum, weight float32
	for _, n := range own {
		sum += n.Weight * p.Labels[n.Index]
		weight += n.Weight
	}
	for _, n := range rival {
		sum += n.Weight * p.Labels[p.owned+n.Index]
		weight += n.Weight
	}
	if weight == 0 {
		return 0.5
	}
	return sum / weight
}

// Centred is Output with its odds scaled so that the threshold falls on 0.5.
// The outputs of different pairs can then be averaged.
func (p *Pair) Centred(own, rival []Neighbour) float32 {
	o, t := p.Output(own, rival), p.Threshold
	return o * (1 - t) / (o*(1-t) + (1-o)*t + 1e-30)
}

// Outputs appends the output for each training instance, the owner's first.
// Models that are averaged learn one Threshold from their averaged Outputs.
func (p *Pair) Outputs(dst []float32, t Training) []float32 {
	for i := range p.Labels {
		dst = append(dst, p.Output(t.lists(i)))
	}
	return dst
}

// Threshold gives the cut with the highest accuracy on training outputs, of
// which the first owned are the owner's. It lies midway between two outputs;
// among equally accurate cuts it is the one nearest to 0.5.
func Threshold(outputs []float32, owned int) float32 {
	type point struct {
		output float32
		gain   int // in correct decisions, when the cut moves above it
	}
	points := make([]point, 0, onStack)
	for i, output := range outputs {
		gain := -1
		if i < owned {
			gain = 1
		}
		points = append(points, point{output, gain})
	}
	slices.SortFunc(points, func(a, b point) int { return cmp.Compare(a.output, b.output) })
	best, bestGain, gain := float32(0.5), math.MinInt, 0
	for i := 1; i < len(points); i++ {
		gain += points[i-1].gain
		if points[i].output == points[i-1].output {
			continue
		}
		cut := (points[i-1].output + points[i].output) / 2
		if gain > bestGain || gain == bestGain && (cut-0.5)*(cut-0.5) < (best-0.5)*(best-0.5) {
			best, bestGain = cut, gain
		}
	}
	return best
}
