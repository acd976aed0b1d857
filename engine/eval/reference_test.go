package eval

import (
	"math"
	"testing"

	"github.com/stillme/stillme/engine/eval/method"
	"github.com/stillme/stillme/engine/eval/published"
	"github.com/stillme/stillme/engine/testrig"
)

func TestDefaultIsAccurateOnRealTypists(t *testing.T) {
	s := must(Standard.Load([]string{testrig.Shared(t, "data/buffalo-days.csv.gz")}, nil, 0))
	if r := must(s.Run([]method.Method{Default}, nil))[0]; r.EER.Value > 0.03 {
		t.Errorf("the EER on buffalo-days is %v%%, want 3.0%% or less", r.EER)
	}
}

// The expected figures come from a separate implementation of the same paper.
func TestDTWMethodsMatchAnotherImplementation(t *testing.T) {
	s := must(Protocol{EnrolSessions: 5, ClosedSet: true}.Load([]string{testrig.Shared(t, "data/bbmas-fixed.csv.gz")}, nil, 0))
	for options, want := range map[published.DTWOptions][]float64{
		{Holds: true}:             {93.3, 94.3, 92.9},
		{Gaps: true}:              {79.0, 82.6, 84.3},
		{Holds: true, Gaps: true}: {93.9, 94.9},
	} {
		for i, r := range must(s.Run(published.Methods(options)[:len(want)], nil)) {
			if math.Abs(100*r.Pairwise-want[i]) > 2 {
				t.Errorf("%s with %+v: pairwise accuracy %.1f%%, want about %v%%", r.Method, options, 100*r.Pairwise, want[i])
			}
		}
	}
}
