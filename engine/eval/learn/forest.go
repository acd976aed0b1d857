// Package learn holds the textbook classifiers that the published methods are
// built from, sized for training thousands of small models.
package learn

import (
	"math"
	"math/rand/v2"
	"slices"
)

// An Example is a vector with its class, counted from 0.
type Example struct {
	X     []float64
	Class int
}

// A Forest is Breiman's random forest.
type Forest []Tree

// Votes gives the share of trees that choose each class.
func (f Forest) Votes(x []float64, classes int) []float64 {
	votes := make([]float64, classes)
	for _, tree := range f {
		n := tree[0]
		for n.below > 0 {
			if next := n.below; float32(x[n.feature]) <= n.cut {
				n = tree[next]
			} else {
				n = tree[next+1]
			}
		}
		votes[n.feature]++
	}
	for class := range votes {
		votes[class] /= float64(len(f))
	}
	return votes
}

// A Tree is a decision tree, root first.
type Tree []node

// A node's children are at below and below+1. A leaf has none, and keeps its
// class in feature.
type node struct {
	feature, below int32
	cut            float32
}

// GrowTree grows a tree until its leaves are pure. Each split is the best by
// Gini impurity among the square root of the features, drawn afresh. It
// reorders the examples.
func GrowTree(examples []Example, classes int, random *rand.Rand) Tree {
	g := grower{
		tree: make(Tree, 1), random: random, features: random.Perm(len(examples[0].X)),
		totals: make([]int, classes), left: make([]int, classes), sorted: make([]int64, len(examples)),
	}
	g.grow(0, examples)
	return slices.Clip(g.tree)
}

type grower struct {
	tree         Tree
	random       *rand.Rand
	features     []int
	totals, left []int   // examples of each class in the node, and left of a cut
	sorted       []int64 // a feature's value above each example's class
}

func (g *grower) grow(at int32, examples []Example) {
	clear(g.totals)
	for _, e := range examples {
		g.totals[e.Class]++
	}
	commonest := slices.Index(g.totals, slices.Max(g.totals))
	g.tree[at] = node{feature: int32(commonest)}
	if g.totals[commonest] == len(examples) {
		return
	}
	split, best := node{below: int32(len(g.tree))}, 0.0
	for i := 0; i < len(g.features) && (i*i < len(g.features) || best == 0); i++ {
		j := i + g.random.IntN(len(g.features)-i)
		g.features[i], g.features[j] = g.features[j], g.features[i]
		if cut, purity := g.bestCut(examples, g.features[i]); purity > best {
			split.feature, split.cut, best = int32(g.features[i]), cut, purity
		}
	}
	if best == 0 {
		return
	}
	below := 0
	for i, e := range examples {
		if float32(e.X[split.feature]) <= split.cut {
			examples[i], examples[below] = examples[below], e
			below++
		}
	}
	g.tree[at] = split
	g.tree = append(g.tree, node{}, node{})
	g.grow(split.below, examples[:below])
	g.grow(split.below+1, examples[below:])
}

// bestCut gives the cut with the greatest sum, over both parts, of the squared
// class counts divided by the size. It is zero if the feature is constant.
func (g *grower) bestCut(examples []Example, feature int) (cut float32, best float64) {
	sorted := g.sorted[:len(examples)]
	for i, e := range examples {
		// Adding zero turns -0, which would sort apart, into 0.
		sorted[i] = int64(ordered(int32(math.Float32bits(float32(e.X[feature])+0))))<<32 | int64(e.Class)
	}
	slices.Sort(sorted)
	clear(g.left)
	var leftSquares, rightSquares int
	for _, n := range g.totals {
		rightSquares += n * n
	}
	for i, s := range sorted[:len(sorted)-1] {
		class := int32(s)
		leftSquares += 2*g.left[class] + 1
		rightSquares -= 2*(g.totals[class]-g.left[class]) - 1
		g.left[class]++
		if s>>32 == sorted[i+1]>>32 {
			continue
		}
		if purity := float64(leftSquares)/float64(i+1) + float64(rightSquares)/float64(len(sorted)-i-1); purity > best {
			low, high := valueOf(s), valueOf(sorted[i+1])
			if best, cut = purity, (low+high)/2; cut >= high {
				cut = low
			}
		}
	}
	return cut, best
}

// ordered maps the bits of floats to integers in the same order, and back.
func ordered(bits int32) int32 { return bits ^ (bits >> 31 & math.MaxInt32) }

func valueOf(s int64) float32 { return math.Float32frombits(uint32(ordered(int32(s >> 32)))) }
