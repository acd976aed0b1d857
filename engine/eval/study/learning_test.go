package study

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/eval"
	"github.com/stillme/stillme/engine/profile"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/trust"
)

// meanScore is how some typing scores against a profile that learns nothing.
func meanScore(t *testing.T, s engine.State, typed []stroke.Keystroke) float64 {
	var scores []float64
	g := guard(t, s, func(score float64) { scores = append(scores, score) })
	g.Freeze(true)
	for _, k := range typed {
		g.Keystroke(k)
	}
	return stat.Mean(scores, nil)
}

// Nothing locks here and nothing resets the guard, as in monitor mode.
func TestAnIntruderIsNotLearned(t *testing.T) {
	users := load(t, "buffalo-days", eval.Standard).Users
	var rises [2][]float64
	for i, u := range users {
		other := users[(i+1)%len(users)]
		own, foreign := text(u.Tests), text(other.Tests)
		foreign = splice(foreign, text(other.Enrolment), foreign, foreign, foreign)[:5000]
		var turns [][]stroke.Keystroke // a sentence each, while the owner's typing lasts
		for at := 0; at+80 <= len(own); at += 80 {
			turns = append(turns, own[at:at+80], foreign[at%4900:][:80])
		}
		state := enrol(u)
		before := meanScore(t, state, foreign[:500])
		for way, typed := range [][]stroke.Keystroke{foreign, splice(turns...)} {
			g := guard(t, state, nil)
			for _, k := range typed {
				g.Keystroke(k)
			}
			rise := meanScore(t, g.State(), foreign[:500]) - before
			rises[way] = append(rises[way], rise)
			if rise < 0.5 {
				continue
			}
			// A look-alike who passes for the owner from the start is the known exception.
			t.Logf("%s's score against %s rose by %.1f from %.1f", other.Name, u.Name, rise, before)
			var a trust.Accumulator
			if a.Add(before, profile.SampleLength); a.Suspicion > 0 {
				t.Error("an intruder whom the profile rejected was learned")
			}
		}
	}
	for way, name := range []string{"alone", "between the owner's sentences"} {
		learned := floats.Count(func(rise float64) bool { return rise >= 0.5 }, rises[way])
		t.Logf("%s: the intruder's score rose in %d of %d profiles, by %.3f on average", name, learned, len(users), stat.Mean(rises[way], nil))
		if learned > way {
			t.Errorf("%s: an intruder was learned", name)
		}
	}
}

// enrolLive gives the keystrokes until enrolment ends or finds a second typist.
func enrolLive(typed []stroke.Keystroke) (keystrokes int, outcome profile.Outcome) {
	sampler, p := engine.NewSampler(encoder.Default()), profile.New(encoder.Default())
	for i, k := range typed {
		samples, _ := sampler.Keystroke(k)
		for _, s := range samples {
			if outcome := p.Enrol(s); outcome != profile.Learning {
				return i + 1, outcome
			}
		}
	}
	return len(typed), profile.Learning
}

func TestEnrolmentEndsAndNoticesASecondTypist(t *testing.T) {
	users := load(t, "buffalo-days", eval.Standard).Users
	var lengths []int
	accused, noticed := 0, map[int]int{}
	for i, u := range users {
		// Half the enrolment is a month after the other half.
		first, later, other := text(u.Enrolment), text(u.Tests), text(users[(i+1)%len(users)].Tests)
		length, outcome := enrolLive(splice(first[:750], later))
		if outcome != profile.Enrolled {
			accused++
		}
		lengths = append(lengths, length)
		for _, n := range []int{250, 500} {
			if _, outcome := enrolLive(splice(first[:400+13*i], other[:n], later)); outcome == profile.SecondTypist {
				noticed[n]++
			}
		}
	}
	t.Logf("of %d enrolments, all ended within %d to %d keystrokes and %d suspected a lone owner", len(users), slices.Min(lengths), slices.Max(lengths), accused)
	t.Logf("a second typist was noticed in %d with 250 keystrokes, and %d with 500", noticed[250], noticed[500])
	if slices.Max(lengths) > 1700 || accused > 2 || noticed[500]*10 < len(users)*8 {
		t.Error("enrolment is slow, suspects owners or misses second typists")
	}
}
