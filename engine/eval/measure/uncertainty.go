package measure

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
)

const resamples = 1000

// An Estimate is a rate from 0 to 1, with its bootstrap 95% interval over users.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// String gives the rate and its interval in percent.
func (e Estimate) String() string {
	return fmt.Sprintf("%.2f (%.1f-%.1f)", 100*e.Value, 100*e.Low, 100*e.High)
}

// bootstrap draws the users with replacement, and passes statistics how often
// each was drawn. A draw for which it gives nil is left out.
func bootstrap(users int, statistics func(weights []float64) []float64) []Estimate {
	weights := ones(users)
	values := statistics(weights)
	draws := make([][]float64, len(values))
	random := rand.New(rand.NewPCG(1, 1))
	for range resamples {
		clear(weights)
		for range users {
			weights[random.IntN(users)]++
		}
		for i, v := range statistics(weights) {
			draws[i] = append(draws[i], v)
		}
	}
	estimates := make([]Estimate, len(values))
	for i, d := range draws {
		slices.Sort(d)
		estimates[i] = Estimate{values[i], stat.Quantile(0.025, stat.Empirical, d, nil), stat.Quantile(0.975, stat.Empirical, d, nil)}
	}
	return estimates
}

// Ratio estimates the sum of parts over the sum of wholes, which have an entry
// for each user. It is zero if the wholes are.
func Ratio(parts, wholes []float64) Estimate {
	if floats.Sum(wholes) == 0 {
		return Estimate{}
	}
	return bootstrap(len(parts), func(weights []float64) []float64 {
		if whole := floats.Dot(weights, wholes); whole > 0 {
			return []float64{floats.Dot(weights, parts) / whole}
		}
		return nil
	})[0]
}

// Binomial is Salzberg's test for two classifiers on the same instances. Of
// those that only one got right, the first won some and lost some. It gives the
// two-sided chance of a split that uneven if neither were better.
func Binomial(won, lost int) float64 {
	fewer, more := float64(min(won, lost)), float64(max(won, lost))
	if more == 0 {
		return 1
	}
	return math.Min(1, 2*mathext.RegIncBeta(more, fewer+1, 0.5))
}
