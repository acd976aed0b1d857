package study

import (
	"slices"
	"testing"
	"time"

	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/eval"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/testrig"
)

func load(t *testing.T, name string, p eval.Protocol) *eval.Split {
	t.Helper()
	split, err := p.Load([]string{testrig.Shared(t, "data/"+name+".csv.gz")}, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	return split
}

func guard(t *testing.T, s engine.State, onScore func(float64)) *engine.Guard {
	t.Helper()
	g, err := engine.NewGuard(s, engine.Config{OnScore: onScore})
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func enrol(u eval.User) engine.State {
	return engine.State{Profile: engine.Profile(encoder.Default(), u.Enrolment...)}
}

// splice puts stretches of typing on one clock, two seconds apart.
func splice(stretches ...[]stroke.Keystroke) (all []stroke.Keystroke) {
	var clock time.Duration
	for _, stretch := range slices.DeleteFunc(slices.Clone(stretches), func(s []stroke.Keystroke) bool { return len(s) == 0 }) {
		shift := clock + 2*time.Second - stretch[0].Press
		for _, k := range stretch {
			all = append(all, stroke.Keystroke{Key: k.Key, Press: k.Press + shift, Release: k.Release + shift})
		}
		clock = all[len(all)-1].Release
	}
	return all
}

// text is all of some sessions' text keystrokes.
func text(sessions [][]stroke.Keystroke) []stroke.Keystroke { return stroke.Text(splice(sessions...)) }
