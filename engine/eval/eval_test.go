package eval

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stillme/stillme/engine/eval/method"
	"github.com/stillme/stillme/engine/eval/published"
	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/recording"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/synth"
)

// class makes up n users from a first seed, with sessions of the given lengths.
func class(first, n int, lengths ...int) (users []*recording.User) {
	for seed := first; seed < first+n; seed++ {
		typist := synth.NewTypist(uint64(seed))
		var sessions [][]stroke.Keystroke
		for _, length := range lengths {
			sessions = append(sessions, stroke.Text(typist.Type(2 * length))[:length])
		}
		users = append(users, recording.NewUser(fmt.Sprintf("Student %02d", seed), sessions...))
	}
	return users
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestSplitCountsTextAndTestsOnlyUntouchedSessions(t *testing.T) {
	users := append(class(1, 2, 40, 90, 250, 99), class(3, 1, 59)...)
	for _, s := range users[0].Sessions {
		s.Keystrokes = slices.Insert(s.Keystrokes, 5, stroke.Keystroke{Key: key.ShiftLeft, Press: s.Keystrokes[5].Press, Release: s.Keystrokes[5].Press})
	}
	s := must(Protocol{Enrol: 60, Window: 100}.Split(users))
	if e := s.Users[0].Enrolment; len(e) != 2 || len(e[0]) != 41 || len(e[1]) != 21 || !slices.Equal(s.Skipped, []string{"Student 03"}) {
		t.Errorf("enrolled %d sessions, %d keystrokes; skipped %v", len(e), textLength(e...), s.Skipped)
	}
	describe := func(s *Split) (text string) {
		for _, w := range s.Windows {
			text += fmt.Sprintf("%d/%s/%d:%d ", w.User, w.Session, w.Number, len(w.Keystrokes))
		}
		return text
	}
	if got, want := describe(s), "0/3/1:101 0/3/2:100 1/3/1:100 1/3/2:100 "; got != want {
		t.Errorf("windows are %s, want %s", got, want)
	}
	if got, want := describe(must(Protocol{EnrolSessions: 3}.Split(users))), "0/4/1:100 1/4/1:99 "; got != want {
		t.Errorf("whole sessions are %s, want %s", got, want)
	}
}

func TestSimulationRewritesOnlyTheTests(t *testing.T) {
	users := class(1, 2, 100, 100)
	s := must(Protocol{Enrol: 100, Window: 100, Simulate: key.Left, Strength: 1}.Split(users))
	if own := users[0].Keystrokes(); !slices.Equal(s.Users[0].Enrolment[0], own[0]) || slices.Equal(s.Windows[0].Keystrokes, own[1]) {
		t.Error("the enrolment must stay and the test must change")
	}
	if !strings.Contains(s.String(), "simulated") {
		t.Errorf("%q does not say that it is simulated", s)
	}
}

func TestUsersAreNeverRivals(t *testing.T) {
	s := must(Protocol{Enrol: 100, Window: 100}.Split(class(1, 3, 100, 100)))
	if err := s.TakeRivals(class(1, 9, 150), 4); err != nil || len(s.Rivals) != 4 || !slices.Equal(s.Rivals[0][0], class(4, 1, 150)[0].Sessions[0].Keystrokes[:100]) {
		t.Errorf("%d rivals, %v", len(s.Rivals), err)
	}
	if err := s.TakeRivals(class(1, 3, 150), 4); err == nil {
		t.Error("the users were taken as their own rivals")
	}
}

func TestFiguresOfWorkedVerdicts(t *testing.T) {
	// User 0 has three windows and the others one each. The hold names the verdict.
	verdicts := [][]float64{{3, 1, 2}, {3, 1, 2}, {2, 3, 1}, {1, 3, 2}, {3, 3, 3}}
	s := &Split{Users: make([]User, 3)}
	for i, user := range []int{0, 0, 0, 1, 2} {
		s.Windows = append(s.Windows, Window{User: user, Condition: []string{"both", "left"}[i/3], Keystrokes: []stroke.Keystroke{{Release: time.Duration(i)}}})
	}
	fixed := func(scores func(i int) []float64) method.Method {
		return method.Method{Train: func(*method.Task) method.Scorer {
			return func(w []stroke.Keystroke) method.Verdict { return method.Verdict{Scores: scores(int(w[0].Release))} }
		}}
	}
	results := must(s.Run([]method.Method{fixed(func(i int) []float64 { return verdicts[i] }), fixed(func(int) []float64 { return []float64{1, 2, 3} })}, nil))
	r := results[0]
	// The pairs 01, 02 and 12 are right on 3 of 4, 3 of 4 and 1 of 2 windows.
	if r.Rank1.Value != 0.6 || math.Abs(r.Pairwise-(0.75+0.75+0.5)/3) > 1e-12 {
		t.Errorf("rank-1 %v, pairwise %v", r.Rank1, r.Pairwise)
	}
	if c := r.Conditions; len(c) != 2 || c[0].Rank1.Value != 2.0/3 || c[1].Rank1.Value != 0.5 || c[1].Windows != 2 {
		t.Errorf("conditions %+v", c)
	}
	if v := results[1].Versus; v.Won != 2 || v.Lost != 6 {
		t.Errorf("binomial test %+v", v)
	}
}

func TestLeadIsOverTheBestOfTheOthers(t *testing.T) {
	if got := (&method.Task{ClosedSet: true}).Lead([]float64{1, 7, 5}); !slices.Equal(got, []float64{-6, 2, -2}) {
		t.Errorf("got %v", got)
	}
}

func everyMethod() []method.Method { return must(Methods([]string{"all"}, published.Paper)) }

func TestEveryMethodTellsTypistsApart(t *testing.T) {
	for name, p := range map[string]Protocol{
		"open set":      {Enrol: 900, Window: 100},
		"closed set":    {Enrol: 900, Window: 100, ClosedSet: true},
		"one side":      {Enrol: 900, Window: 100, ClosedSet: true, Side: key.Right},
		"long sessions": {EnrolSessions: 1, ClosedSet: true},
	} {
		s := must(p.Split(class(1, 5, 900, 600)))
		if !p.ClosedSet {
			must(0, s.TakeRivals(class(20, 8, 900), 8))
		}
		for _, r := range must(s.Run(everyMethod(), nil)) {
			if r.Pairwise < 0.8 || r.EER.Value > 0.3 {
				t.Errorf("%s, %s: pairwise accuracy %v, EER %v", name, r.Method, r.Pairwise, r.EER)
			}
		}
	}
}

// In an open set, a user's scores must not depend on who else is in the file.
func TestOpenSetKnowsNoOtherUser(t *testing.T) {
	run := func(others int) []*Result {
		s := must(Protocol{Enrol: 400, Window: 100}.Split(append(class(1, 1, 400, 200), class(others, 2, 400, 200)...)))
		must(0, s.TakeRivals(class(20, 5, 400), 5))
		return must(s.Run(everyMethod(), nil))
	}
	b := run(7)
	for i, a := range run(2) {
		if a.Scores[0][0] != b[i].Scores[0][0] || a.Scores[0][1] == b[i].Scores[0][1] {
			t.Errorf("%s scores %v beside some users and %v beside others", a.Method, a.Scores[0], b[i].Scores[0])
		}
	}
}

func TestMethodsSurviveDegenerateTyping(t *testing.T) {
	users := class(1, 6, 60, 30)
	for i, change := range []func(k *stroke.Keystroke, at time.Duration){
		func(k *stroke.Keystroke, _ time.Duration) { *k = stroke.Keystroke{Key: key.Space} },
		func(k *stroke.Keystroke, at time.Duration) {
			k.Press, k.Release = at*time.Hour, at*time.Hour+time.Minute
		},
		func(k *stroke.Keystroke, at time.Duration) {
			*k = stroke.Keystroke{Key: 30, Press: at * 1e8, Release: at*1e8 + 5e7}
		},
	} {
		for _, s := range users[i].Sessions {
			for at := range s.Keystrokes {
				change(&s.Keystrokes[at], time.Duration(at))
			}
		}
	}
	for _, p := range []Protocol{{Enrol: 50, Window: 10}, {EnrolSessions: 1, Side: key.Right}} {
		for _, p.ClosedSet = range []bool{false, true} {
			s := must(p.Split(users))
			s.Rivals = nil
			if !p.ClosedSet {
				s.Rivals = []method.Enrolment{s.Users[0].Enrolment, s.Users[1].Enrolment}
			}
			for _, r := range must(s.Run(everyMethod(), nil)) {
				if i := slices.IndexFunc(slices.Concat(r.Scores...), func(v float64) bool { return math.IsInf(v, 0) }); i >= 0 {
					t.Errorf("%+v: %s gave an infinite score", p, r.Method)
				}
			}
		}
	}
}

// BenchmarkUsers shows whether the cost of a trial grows with the users.
func BenchmarkUsers(b *testing.B) {
	for _, n := range []int{38, 380} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			s := must(Standard.Split(class(1, n, 1500, 500)))
			for b.Loop() {
				must(s.Run([]method.Method{Default}, nil))
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*n*len(s.Windows)), "µs/trial")
		})
	}
}
