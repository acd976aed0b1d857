package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/eval/continuous"
	"github.com/stillme/stillme/engine/eval/method"
	"github.com/stillme/stillme/engine/eval/published"
	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/profile"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/verify"
)

// Default is the method that protects a desktop. It is not told which hand typed.
var Default = method.Method{Name: "stillme", Train: trainDefault}

func trainDefault(t *method.Task) method.Scorer {
	m := encoder.Default()
	enrol := func(e method.Enrolment) *profile.Profile { return engine.Profile(m, e...) }
	people := method.Map(t, t.People, enrol)
	var gallery *verify.Gallery
	if t.ClosedSet {
		gallery = verify.ClosedSet(m, people)
	} else {
		gallery = verify.OpenSet(m, people, method.Map(t, t.Rivals, enrol))
	}
	focus := verify.Auto
	switch {
	case t.Side == key.Left:
		focus = verify.Left
	case t.Side == key.Right:
		focus = verify.Right
	case t.NoSideWeighting:
		focus = verify.Whole
	}
	return func(window []stroke.Keystroke) method.Verdict {
		scores := make([]float64, len(people))
		gallery.ScoreAll(m.Encode(window), focus, scores)
		return method.Verdict{Scores: t.Lead(scores)}
	}
}

func allMethods(o published.DTWOptions) []method.Method {
	return append([]method.Method{Default}, published.Methods(o)...)
}

// MethodNames lists every method, the default first.
func MethodNames() (names []string) {
	for _, m := range allMethods(published.Paper) {
		names = append(names, m.Name)
	}
	return names
}

// Methods finds methods by name. The name "all" gives every one.
func Methods(names []string, o published.DTWOptions) (found []method.Method, err error) {
	all := allMethods(o)
	if slices.Equal(names, []string{"all"}) {
		return all, nil
	}
	for _, name := range names {
		i := slices.Index(MethodNames(), strings.ToLower(strings.TrimSpace(name)))
		if i < 0 {
			return nil, fmt.Errorf("unknown method %q: choose all, or from %s", name, strings.Join(MethodNames(), ", "))
		}
		found = append(found, all[i])
	}
	return found, nil
}

// Continuous runs the whole pipeline on the first few users who have test
// sessions, up to limit.
func (s *Split) Continuous(limit int, o continuous.Options) (continuous.Result, error) {
	var users []continuous.User
	for _, u := range s.Users {
		if len(u.Tests) > 0 && len(users) < limit {
			users = append(users, continuous.User(u))
		}
	}
	return continuous.Run(users, o)
}
