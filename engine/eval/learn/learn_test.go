package learn

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// points draws examples of a rule over two features, with a third that is noise.
func points(random *rand.Rand, n int, rule func(x []float64) bool) (examples []Example) {
	for range n {
		e := Example{X: []float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}}
		if rule(e.X) {
			e.Class = 1
		}
		examples = append(examples, e)
	}
	return examples
}

func TestClassifiersGeneralise(t *testing.T) {
	slope := func(x []float64) bool { return x[0]-x[1] > 0.3 }
	quadrants := func(x []float64) bool { return x[0]*x[1] > 0 }
	random := rand.New(rand.NewPCG(1, 2))
	var forest Forest
	training := points(random, 400, quadrants)
	for range 30 {
		forest = append(forest, GrowTree(training, 2, random))
	}
	training = points(random, 200, slope)
	for _, c := range []struct {
		name   string
		rule   func([]float64) bool
		output func([]float64) float64
		least  float64
	}{
		{"network", slope, TrainNetwork(training, random).Output, 0.93},
		{"SVM", slope, TrainSVM(training, random).Output, 0.95},
		{"counter-propagation", slope, TrainCounterPropagation(training, random).Output, 0.75},
		{"forest", quadrants, func(x []float64) float64 { return forest.Votes(x, 2)[1] - 0.5 }, 0.9},
	} {
		var right float64
		for _, e := range points(random, 1000, c.rule) {
			if c.output(e.X) > 0 == (e.Class == 1) {
				right++
			}
		}
		if right/1000 < c.least {
			t.Errorf("%s got %v of 1000 right", c.name, right)
		}
	}
}

func TestTreeStopsAtIdenticalExamples(t *testing.T) {
	x := []float64{1, math.Copysign(0, -1)}
	tree := GrowTree([]Example{{x, 0}, {[]float64{1, 0}, 1}, {x, 1}}, 2, rand.New(rand.NewPCG(1, 2)))
	if votes := (Forest{tree}).Votes(x, 2); len(tree) != 1 || votes[1] != 1 {
		t.Errorf("tree %v, votes %v", tree, votes)
	}
}

// An LS-SVM is defined by two conditions: its coefficients sum to zero, and each
// is its point's error divided by the ridge.
func TestLSSVMSolvesItsSystem(t *testing.T) {
	const ridge, shared = 0.3, 12
	var all [][]float64
	for _, e := range points(rand.New(rand.NewPCG(1, 2)), shared+4, func([]float64) bool { return false }) {
		all = append(all, e.X)
	}
	for name, c := range map[string]struct {
		machine Machine
		shared  [][]float64
	}{
		"among":   {NewLSSVM(all, ridge).Among(shared, len(all)), all},
		"against": {NewLSSVM(all[:shared], ridge).Against(all[shared:]), all[:shared]},
	} {
		coefficients := slices.Concat(c.machine.shared, c.machine.own)
		if sum := floats.Sum(coefficients); math.Abs(sum) > 1e-9 {
			t.Errorf("%s: coefficients sum to %v", name, sum)
		}
		for i, x := range all {
			if got := c.machine.Output(x, Kernel(x, c.shared)) + ridge*coefficients[i]; math.Abs(got-float64(i/shared)) > 1e-9 {
				t.Errorf("%s: point %d gives %v, want its label", name, i, got)
			}
		}
	}
}
