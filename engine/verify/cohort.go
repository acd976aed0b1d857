package verify

import (
	"math/rand/v2"
	"sync"

	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/profile"
)

var cohorts sync.Map // by cohortKey, of func() *roster

type cohortKey struct {
	encoder string
	view    encoder.View
}

// cohort is the built-in rivals: synthetic typists, the same on every machine.
func cohort(m *encoder.Model, view encoder.View) *roster {
	build, _ := cohorts.LoadOrStore(cohortKey{m.ID(), view}, sync.OnceValue(func() *roster {
		const windows = profile.EnrolLength / profile.SampleLength / profile.Instances
		random := rand.New(rand.NewPCG(1, uint64(view)))
		people := make([]*profile.Profile, CohortSize)
		for i := range people {
			var c profile.Condition
			for _, v := range m.DrawTypist(random, view, profile.Instances, windows) {
				c.Views[view] = append(c.Views[view], profile.Instance{Mean: v, Samples: windows})
			}
			people[i] = &profile.Profile{Conditions: []profile.Condition{c}}
		}
		r := newRoster(m.Size(), view, people)
		r.profiles = nil // the matrix has all that a rival needs
		return r
	}))
	return build.(func() *roster)()
}
