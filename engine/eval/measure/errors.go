// Package measure turns scores into error rates, with their uncertainty.
package measure

import (
	"cmp"
	"slices"
)

// A Trial is one window scored against one claimed user.
type Trial struct {
	Score           float64
	Claimed, Actual int32
}

// Trials holds trials from the highest score down.
type Trials struct {
	sorted  []Trial
	windows []float64 // by actual user
}

// NewTrials takes the scores of each window against every user, and each
// window's actual user.
func NewTrials(scores [][]float64, actual []int) *Trials {
	users := len(scores[0])
	t := &Trials{sorted: make([]Trial, 0, len(scores)*users), windows: make([]float64, users)}
	for w, row := range scores {
		t.windows[actual[w]]++
		for claimed, score := range row {
			t.sorted = append(t.sorted, Trial{score, int32(claimed), int32(actual[w])})
		}
	}
	slices.SortFunc(t.sorted, func(a, b Trial) int { return cmp.Compare(b.Score, a.Score) })
	return t
}

// A Point is the pair of error rates at one threshold.
type Point struct {
	FalseAccept, FalseReject float64
}

// A sweep lowers the threshold over trials in which each user counts as often
// as their weight says, in either role.
type sweep struct {
	trials            []Trial
	weights           []float64
	genuine, impostor float64 // the total weights
}

func (t *Trials) sweep(weights []float64) sweep {
	s := sweep{trials: t.sorted, weights: weights}
	var all float64
	for _, w := range weights {
		all += w
	}
	for u, w := range weights {
		s.genuine += w * t.windows[u]
		s.impostor += w * t.windows[u] * (all - w)
	}
	return s
}

// points yields the rates after each distinct score.
func (s sweep) points(yield func(Point) bool) {
	var accepted, admitted float64
	perGenuine, perImpostor := 1/s.genuine, 1/s.impostor
	for i, t := range s.trials {
		if t.Claimed == t.Actual {
			accepted += s.weights[t.Actual]
		} else {
			admitted += s.weights[t.Actual] * s.weights[t.Claimed]
		}
		if i+1 < len(s.trials) && s.trials[i+1].Score == t.Score {
			continue
		}
		if !yield(Point{admitted * perImpostor, (s.genuine - accepted) * perGenuine}) {
			return
		}
	}
}

// rates gives the equal error rate, and the false rejection rate at 1% false
// acceptance. Both interpolate between thresholds, so tied scores count as
// drawn by lot. It stops once both are known, early in the trials of a good
// method, which is what makes the bootstrap cheap.
func (s sweep) rates() (equal, atOnePercent float64) {
	const far = 0.01
	last := Point{0, 1}
	for p := range s.points {
		if last.FalseAccept <= far && p.FalseAccept > far {
			atOnePercent = last.FalseReject + (p.FalseReject-last.FalseReject)*(far-last.FalseAccept)/(p.FalseAccept-last.FalseAccept)
		}
		if before, after := last.FalseReject-last.FalseAccept, p.FalseAccept-p.FalseReject; before > 0 && after >= 0 {
			equal = last.FalseAccept + (p.FalseAccept-last.FalseAccept)*before/(before+after)
		}
		if last = p; p.FalseAccept > far && p.FalseAccept >= p.FalseReject {
			break
		}
	}
	return equal, atOnePercent
}

// EER is the equal error rate at one threshold for everybody.
func (t *Trials) EER() float64 {
	equal, _ := t.sweep(ones(len(t.windows))).rates()
	return equal
}

// Rates gives the equal error rate and the false rejection rate at 1% false
// acceptance, both at one threshold for everybody.
func (t *Trials) Rates() (equal, atOnePercent Estimate) {
	both := bootstrap(len(t.windows), func(weights []float64) []float64 {
		s := t.sweep(weights)
		if s.genuine == 0 || s.impostor == 0 {
			return nil
		}
		equal, atOnePercent := s.rates()
		return []float64{equal, atOnePercent}
	})
	return both[0], both[1]
}

// UserEERs gives each user's equal error rate at a threshold of their own. A
// user is Tested if there are windows both of theirs and of others.
func (t *Trials) UserEERs() []UserEER {
	claims := make([][]Trial, len(t.windows))
	for _, trial := range t.sorted {
		claims[trial.Claimed] = append(claims[trial.Claimed], trial)
	}
	rates, weights := make([]UserEER, len(claims)), ones(len(claims))
	for u, trials := range claims {
		if s := (sweep{trials, weights, t.windows[u], float64(len(trials)) - t.windows[u]}); s.genuine > 0 && s.impostor > 0 {
			rates[u].EER, _ = s.rates()
			rates[u].Tested = true
		}
	}
	return rates
}

// A UserEER is one user's equal error rate.
type UserEER struct {
	EER    float64
	Tested bool
}

// DET gives the trade-off between the two errors, thinned for drawing.
func (t *Trials) DET() []Point {
	const step = 1.05
	var curve []Point
	last := Point{0, 1}
	for p := range t.sweep(ones(len(t.windows))).points {
		if p.FalseAccept > last.FalseAccept*step || p.FalseReject < last.FalseReject/step {
			curve, last = append(curve, p), p
		}
	}
	return curve
}

func ones(n int) []float64 { return slices.Repeat([]float64{1}, n) }
