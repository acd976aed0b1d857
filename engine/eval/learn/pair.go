package learn

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

// The classifiers in this file separate class 1 from class 0. Their outputs run
// from -1 to 1, and are positive for class 1.

func target(e Example) float64 { return float64(2*e.Class - 1) }

// squash is the softsign, a sigmoid that costs no exponential.
func squash(x float64) float64 { return x / (1 + math.Abs(x)) }

const hiddenUnits = 6

// A Network is a perceptron with one hidden layer.
type Network struct {
	weights       [hiddenUnits][]float64
	biases, heads [hiddenUnits]float64
	bias          float64
}

// TrainNetwork minimises the logistic loss by stochastic gradient descent.
func TrainNetwork(examples []Example, random *rand.Rand) *Network {
	const steps, rate = 800, 0.02
	n, size := new(Network), len(examples[0].X)
	for h := range n.weights {
		n.weights[h], n.heads[h] = make([]float64, size), float64(h%2*2-1)/2
		for i := range size {
			n.weights[h][i] = 0.1 * random.NormFloat64() / math.Sqrt(float64(size))
		}
	}
	for range steps {
		e := examples[random.IntN(len(examples))]
		hidden, sum := n.forward(e.X)
		step := rate * target(e) / (1 + math.Exp(target(e)*sum))
		n.bias += step
		for h, a := range hidden {
			slope := (1 - math.Abs(a)) * (1 - math.Abs(a))
			back := step * n.heads[h] * slope
			floats.AddScaled(n.weights[h], back, e.X)
			n.biases[h] += back
			n.heads[h] += step * a
		}
	}
	return n
}

func (n *Network) forward(x []float64) (hidden [hiddenUnits]float64, sum float64) {
	sum = n.bias
	for h, w := range n.weights {
		hidden[h] = squash(n.biases[h] + floats.Dot(w, x))
		sum += n.heads[h] * hidden[h]
	}
	return hidden, sum
}

// Output classifies x.
func (n *Network) Output(x []float64) float64 {
	_, sum := n.forward(x)
	return math.Tanh(sum / 2)
}

const mapSide = 3

// A CounterPropagation network is a Kohonen map whose units also learn the
// class of the examples that they win.
type CounterPropagation struct {
	units          [mapSide * mapSide][]float64
	norms, outputs [mapSide * mapSide]float64 // norms are halved squares
}

// TrainCounterPropagation trains the map in batches, with a neighbourhood that
// shrinks.
func TrainCounterPropagation(examples []Example, random *rand.Rand) *CounterPropagation {
	c := new(CounterPropagation)
	var sums [len(c.units)][]float64
	for u := range c.units {
		c.units[u] = append([]float64(nil), examples[random.IntN(len(examples))].X...)
		c.norms[u], sums[u] = floats.Dot(c.units[u], c.units[u])/2, make([]float64, len(c.units[u]))
	}
	for _, reach := range []float64{0.5, 0.3, 0.2, 0.1, 0.05} { // the pull on the next unit
		var counts, targets [len(c.units)]float64
		for u := range sums {
			clear(sums[u])
		}
		for _, e := range examples {
			u := c.winner(e.X)
			floats.Add(sums[u], e.X)
			counts[u], targets[u] = counts[u]+1, targets[u]+target(e)
		}
		for u, unit := range c.units {
			var weight, output float64
			clear(unit)
			for v := range sums {
				pull := 1.0
				for range max(u/mapSide-v/mapSide, v/mapSide-u/mapSide) + max(u%mapSide-v%mapSide, v%mapSide-u%mapSide) {
					pull *= reach
				}
				floats.AddScaled(unit, pull, sums[v])
				weight, output = weight+pull*counts[v], output+pull*targets[v]
			}
			floats.Scale(1/weight, unit)
			c.norms[u], c.outputs[u] = floats.Dot(unit, unit)/2, output/weight
		}
	}
	return c
}

func (c *CounterPropagation) winner(x []float64) (winner int) {
	nearest := math.Inf(1)
	for u, unit := range c.units {
		if d := c.norms[u] - floats.Dot(unit, x); d < nearest {
			winner, nearest = u, d
		}
	}
	return winner
}

// Output classifies x.
func (c *CounterPropagation) Output(x []float64) float64 { return c.outputs[c.winner(x)] }

// An SVM is a linear support vector machine.
type SVM struct {
	weights []float64
	bias    float64
}

// TrainSVM minimises the hinge loss by coordinate descent in the dual.
func TrainSVM(examples []Example, random *rand.Rand) *SVM {
	const cost, passes, converged = 0.1, 100, 0.05
	s := &SVM{weights: make([]float64, len(examples[0].X))}
	alphas, norms := make([]float64, len(examples)), make([]float64, len(examples))
	for i, e := range examples {
		norms[i] = floats.Dot(e.X, e.X) + 1
	}
	order := random.Perm(len(examples))
	for range passes {
		var largest float64
		for _, i := range order {
			e := examples[i]
			alpha := min(max(alphas[i]+(1-target(e)*s.margin(e.X))/norms[i], 0), cost)
			if step := (alpha - alphas[i]) * target(e); step != 0 {
				floats.AddScaled(s.weights, step, e.X)
				s.bias, alphas[i], largest = s.bias+step, alpha, max(largest, math.Abs(step)*norms[i])
			}
		}
		if largest < converged {
			break
		}
	}
	return s
}

func (s *SVM) margin(x []float64) float64 { return s.bias + floats.Dot(s.weights, x) }

// Output classifies x.
func (s *SVM) Output(x []float64) float64 { return math.Tanh(s.margin(x)) }
