package eval

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/stillme/stillme/engine/eval/measure"
	"github.com/stillme/stillme/engine/eval/method"
	"github.com/stillme/stillme/engine/key"
)

// A Result holds one method's figures. Rates run from 0 to 1.
type Result struct {
	Method string `json:"method"`
	// EER is the equal error rate at one threshold for everybody.
	EER measure.Estimate `json:"eer"`
	// UserEER is the mean of the users' equal error rates at their own thresholds.
	UserEER measure.Estimate `json:"mean_user_eer"`
	// FRR is the false rejection rate at 1% false acceptance.
	FRR measure.Estimate `json:"frr_at_1pct_far"`
	// Rank1 is the share of windows whose typist was picked out from all users.
	Rank1 measure.Estimate `json:"rank1"`
	// Pairwise is the accuracy of choosing between two users, averaged over pairs.
	Pairwise float64 `json:"pairwise_accuracy"`
	// Versus compares the pairwise decisions with the first method's.
	Versus       *Versus           `json:"binomial_test,omitempty"`
	Conditions   []ConditionResult `json:"conditions,omitempty"`
	Users        []UserResult      `json:"users"`
	TrainSeconds float64           `json:"train_seconds"`
	ScoreSeconds float64           `json:"score_seconds"`

	DET []measure.Point `json:"-"`
	// Scores and Identified have an entry for each window.
	Scores     [][]float64 `json:"-"`
	Identified []bool      `json:"-"`
	// chose tells, for each window and other user, whether the typist was preferred.
	chose [][]bool
}

// Versus is the binomial test over the decisions that only one of two methods got right.
type Versus struct {
	Method string  `json:"against"`
	Won    int     `json:"won"`
	Lost   int     `json:"lost"`
	P      float64 `json:"p"`
}

// A ConditionResult is rank-1 identification among the windows of one condition.
type ConditionResult struct {
	Condition string           `json:"condition"`
	Windows   int              `json:"windows"`
	Rank1     measure.Estimate `json:"rank1"`
	// StandardError is what resampling windows gives, as the competition did.
	StandardError float64 `json:"standard_error"`
}

// A UserResult holds the figures of one user who has test windows.
type UserResult struct {
	User    string  `json:"user"`
	Windows int     `json:"windows"`
	EER     float64 `json:"eer"`
	Rank1   float64 `json:"rank1"`
}

// Run measures each method. Progress may be nil; it is called from many goroutines.
func (s *Split) Run(methods []method.Method, progress func(stage string, done, total int)) ([]*Result, error) {
	for _, m := range methods {
		if m.NeedsRivals && !s.Protocol.ClosedSet && len(s.Rivals) == 0 {
			return nil, fmt.Errorf("%s learns from rivals' keystrokes: add --rivals FILE for an open set, or --closed-set", m.Name)
		}
	}
	var results []*Result
	for i, m := range methods {
		r := s.score(m, func(stage string) func(done, total int) {
			if progress == nil {
				return nil
			}
			stage = fmt.Sprintf("%d/%d %s: %s", i+1, len(methods), m.Name, stage)
			return func(done, total int) { progress(stage, done, total) }
		})
		if err := s.summarise(r); err != nil {
			return nil, err
		}
		if i > 0 {
			r.Versus = versus(r, results[0])
		}
		results = append(results, r)
	}
	return results, nil
}

func (s *Split) score(m method.Method, progress func(stage string) func(done, total int)) *Result {
	n := len(s.Windows)
	r := &Result{Method: m.Name, Scores: make([][]float64, n), Identified: make([]bool, n), chose: make([][]bool, n)}
	bySide := map[key.Side][]int{}
	for i, w := range s.Windows {
		side := s.Protocol.sideFor(m, w)
		bySide[side] = append(bySide[side], i)
	}
	for side, windows := range bySide {
		p := s.Protocol
		task := &method.Task{
			ClosedSet: p.ClosedSet, Rivals: s.Rivals, Window: p.Window,
			Side: side, NoSideWeighting: p.NoSideWeighting, Progress: progress("training"),
		}
		for _, u := range s.Users {
			task.People = append(task.People, u.Enrolment)
		}
		start := time.Now()
		scorer := m.Train(task)
		r.TrainSeconds += time.Since(start).Seconds()

		start, task.Progress = time.Now(), progress("scoring")
		task.Each(len(windows), func(i int) {
			w := s.Windows[windows[i]]
			r.record(windows[i], w.User, scorer(w.Keystrokes))
		})
		r.ScoreSeconds += time.Since(start).Seconds()
	}
	return r
}

// record keeps a verdict. A tie at the top or within a pair counts as wrong.
func (r *Result) record(window, actual int, v method.Verdict) {
	chose, top := make([]bool, len(v.Scores)), true
	for other, score := range v.Scores {
		if other == actual {
			continue
		}
		chose[other] = v.Scores[actual] > score
		top = top && chose[other]
		if v.Prefers != nil {
			chose[other] = v.Prefers(actual, other)
		}
	}
	if v.Identify != nil {
		top = v.Identify() == actual
	}
	r.Scores[window], r.Identified[window], r.chose[window] = v.Scores, top, chose
}

func (s *Split) summarise(r *Result) error {
	actual, conditions := make([]int, len(s.Windows)), map[string]bool{}
	for i, w := range s.Windows {
		if floats.HasNaN(r.Scores[i]) {
			return fmt.Errorf("%s gave no score for window %d of user %q, session %q", r.Method, w.Number, s.Users[w.User].Name, w.Session)
		}
		actual[i], conditions[w.Condition] = w.User, true
	}
	trials := measure.NewTrials(r.Scores, actual)
	r.EER, r.FRR = trials.Rates()
	r.DET = trials.DET()

	identified, windows := s.tally(r, func(Window) bool { return true })
	r.Rank1 = measure.Ratio(identified, windows)
	r.Pairwise = s.pairwiseAccuracy(r, windows)
	eers, tested := make([]float64, len(s.Users)), make([]float64, len(s.Users))
	for u, rate := range trials.UserEERs() {
		if rate.Tested {
			eers[u], tested[u] = rate.EER, 1
			r.Users = append(r.Users, UserResult{s.Users[u].Name, int(windows[u]), rate.EER, identified[u] / windows[u]})
		}
	}
	r.UserEER = measure.Ratio(eers, tested)

	if len(conditions) == 1 && conditions[""] {
		return nil
	}
	for _, condition := range slices.Sorted(maps.Keys(conditions)) {
		identified, windows := s.tally(r, func(w Window) bool { return w.Condition == condition })
		rank1, n := measure.Ratio(identified, windows), floats.Sum(windows)
		r.Conditions = append(r.Conditions, ConditionResult{cmp.Or(condition, "unlabelled"), int(n), rank1, math.Sqrt(rank1.Value * (1 - rank1.Value) / n)})
	}
	return nil
}

// tally counts, by user, the chosen windows and those among them that were identified.
func (s *Split) tally(r *Result, chosen func(Window) bool) (identified, windows []float64) {
	identified, windows = make([]float64, len(s.Users)), make([]float64, len(s.Users))
	for i, w := range s.Windows {
		if chosen(w) {
			windows[w.User]++
			if r.Identified[i] {
				identified[w.User]++
			}
		}
	}
	return identified, windows
}

// pairwiseAccuracy is the ECkNN paper's measure: each pair of users is judged
// on the windows of both, and the pairs count equally.
func (s *Split) pairwiseAccuracy(r *Result, windows []float64) float64 {
	var sum float64
	for i, w := range s.Windows {
		for other, right := range r.chose[i] {
			if right {
				sum += 1 / (windows[w.User] + windows[other])
			}
		}
	}
	pairs := func(n int) float64 { return float64(n * (n - 1) / 2) }
	return sum / (pairs(len(windows)) - pairs(floats.Count(func(n float64) bool { return n == 0 }, windows)))
}

func versus(r, first *Result) *Versus {
	v := &Versus{Method: first.Method}
	for i, row := range r.chose {
		for other, right := range row {
			if right && !first.chose[i][other] {
				v.Won++
			} else if !right && first.chose[i][other] {
				v.Lost++
			}
		}
	}
	v.P = measure.Binomial(v.Won, v.Lost)
	return v
}
