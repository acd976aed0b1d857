package engine_test

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/synth"
)

const trouble = engine.Alert | engine.Lock | engine.Injection

func start(t testing.TB, s engine.State, c engine.Config) *engine.Guard {
	t.Helper()
	g, err := engine.NewGuard(s, c)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// enrolled gives a guard that knows the typist, past probation.
func enrolled(t testing.TB, owner *synth.Typist) *engine.Guard {
	t.Helper()
	s, err := engine.Enrol(encoder.Default(), owner.Type(1600))
	if err != nil {
		t.Fatal(err)
	}
	return start(t, s, engine.Config{})
}

// restart takes a guard's state through JSON, as a store does.
func restart(t testing.TB, g *engine.Guard, c engine.Config) *engine.Guard {
	t.Helper()
	stored, err := json.Marshal(g.State())
	if err != nil {
		t.Fatal(err)
	}
	var s engine.State
	if err := json.Unmarshal(stored, &s); err != nil {
		t.Fatal(err)
	}
	return start(t, s, c)
}

// play sends keystrokes as presses and releases, and gathers the signals.
func play(g *engine.Guard, keystrokes []stroke.Keystroke) (s engine.Signals) {
	for _, e := range stroke.Events(keystrokes) {
		s |= g.Key(e)
	}
	return s
}

func TestLearnsThenServesProbationThenLocks(t *testing.T) {
	owner, g := synth.Owner(), start(t, engine.State{}, engine.Config{})
	play(g, owner.Type(820))
	g = restart(t, g, engine.Config{})
	if s := g.Status(); !s.Learning || s.Keystrokes != 800 {
		t.Fatalf("after a restart: %+v, want 800 keystrokes learned", s)
	}
	if !play(g, owner.Type(760)).Has(engine.Enrolled) || !g.Status().Probation {
		t.Fatalf("not on probation after 1,580 keystrokes: %+v", g.Status())
	}

	play(g, owner.Type(2000))
	if !play(g, synth.Stranger().Type(300)).Has(engine.Lock) || g.Status().ProbationLeft != engine.ProbationLength {
		t.Fatalf("a would-be lock did not restart probation: %+v", g.Status())
	}
	if !play(g, owner.Type(300)).Has(engine.Cleared) {
		t.Fatal("the owner's typing did not clear the alert")
	}
	if s := play(g, owner.Type(engine.ProbationLength)); !s.Has(engine.ProbationOver) || s.Has(trouble) {
		t.Fatalf("signals %b, want probation over and no trouble", s)
	}
}

func TestOnlyTheOwnerOrAnUnlockClearsSuspicion(t *testing.T) {
	g, stranger := enrolled(t, synth.Owner()), synth.Stranger()
	var stored engine.State
	for n := 0; !g.Status().Suspicious; n++ {
		if n > 300 {
			t.Fatal("no alert")
		}
		if g.Keystroke(stranger.Type(1)[0]).Has(engine.Changed) {
			stored = g.State()
		}
	}
	g.Interrupt()
	if !g.Status().Suspicious || !start(t, stored, engine.Config{}).Status().Suspicious {
		t.Error("an interruption or a restart cleared the suspicion")
	}
	if g.Unlocked(); g.Status().Suspicious || g.Status().Trust != 1 {
		t.Error("an unlock did not clear it")
	}
}

// mash strikes random keys, each up to jitter later than gap after the last.
func mash(keys string, n int, gap, jitter time.Duration) (out []stroke.Keystroke) {
	r, at := rand.New(rand.NewPCG(1, 2)), 24*time.Hour
	for range n {
		k, _ := key.FromRune(rune(keys[r.IntN(len(keys))]))
		at += gap + time.Duration(r.Int64N(int64(jitter)))
		out = append(out, stroke.Keystroke{Key: k, Press: at, Release: at + gap/2 + time.Duration(r.Int64N(int64(jitter)))/2})
	}
	return out
}

func TestGamesAndPasswordsNeitherLockNorTeach(t *testing.T) {
	owner := synth.Owner()
	learning, ready := start(t, engine.State{}, engine.Config{}), enrolled(t, owner)
	play(ready, owner.Type(100))
	for _, g := range []*engine.Guard{learning, ready} {
		before := g.State()
		s := play(g, mash("wwaassdd  qer12m", 15_000, 60*time.Millisecond, 400*time.Millisecond))
		s |= play(g, mash("abcdefghijklmnopqrstuvwxyz0123456789", 128, 10*time.Millisecond, 4*time.Millisecond))
		if s != 0 || !reflect.DeepEqual(g.State(), before) {
			t.Errorf("signals %b, or the state changed", s)
		}
	}
}

func TestInjectionIsAnIntruder(t *testing.T) {
	attack := mash("abcdefghijklmnopqrstuvwxyz ", stroke.InjectionLength+10, 10*time.Millisecond, 4*time.Millisecond)
	if s := play(enrolled(t, synth.Owner()), attack); s&trouble != trouble {
		t.Errorf("signals %b, want injection, alert and lock", s)
	}
	if s := play(start(t, engine.State{}, engine.Config{}), attack); s != engine.Injection {
		t.Errorf("while learning: signals %b, want injection alone", s)
	}
}

func TestThatWasMeLearnsAConditionThatCanBeUndone(t *testing.T) {
	owner, changed := synth.Owner(), synth.Stranger()
	g := enrolled(t, owner)
	g.BeginCondition()
	if !play(g, changed.Type(engine.ConditionLength+50)).Has(engine.ConditionLearned) {
		t.Fatal("no condition was learned")
	}
	g = restart(t, g, engine.Config{})
	if s := play(g, changed.Type(1000)) | play(g, owner.Type(1000)); s.Has(trouble) {
		t.Errorf("signals %b while typing in two known ways", s)
	}
	if !g.UndoCondition() || g.UndoCondition() {
		t.Error("want exactly one condition to undo")
	}
	if !play(g, changed.Type(300)).Has(engine.Lock) {
		t.Error("the undone condition still passes")
	}
}

func TestFollowsDriftInBoundedSpace(t *testing.T) {
	owner := synth.Owner()
	g := enrolled(t, owner)
	original := restart(t, g, engine.Config{})
	before, _ := json.Marshal(g.State())
	drifted := func(day int) []stroke.Keystroke { // slower and lighter, a little each day
		typed := owner.Type(2000)
		for i, k := range typed {
			typed[i].Press = k.Press * time.Duration(40+day) / 40
			typed[i].Release = typed[i].Press + k.Hold()*time.Duration(60-day)/60
		}
		return typed
	}
	const days = 30
	for day := range days {
		if g = restart(t, g, engine.Config{}); play(g, drifted(day)).Has(engine.Alert) {
			t.Fatalf("an alert on day %d", day)
		}
	}
	fresh := func(g *engine.Guard) float64 {
		var scores []float64
		play(restart(t, g, engine.Config{OnScore: func(s float64) { scores = append(scores, s) }}), drifted(days)[:110])
		return slices.Max(scores)
	}
	if now, then := fresh(g), fresh(original); now < then+1 {
		t.Errorf("today's typing scores %.1f, and %.1f against the first day's profile", now, then)
	}
	if after, _ := json.Marshal(g.State()); len(after) > len(before)+40 {
		t.Errorf("the state grew from %d to %d bytes", len(before), len(after))
	}
}

func TestEnrolmentNeedsVarietyAndOneTypist(t *testing.T) {
	owner, g := synth.Owner(), start(t, engine.State{}, engine.Config{})
	for range 300 {
		play(g, owner.TypeText("we will put the monthly figures on your desk by noon. "))
	}
	if s := g.Status(); !s.Learning || s.Progress > 0.5 {
		t.Errorf("one sentence over and over: %+v", s)
	}
	if !play(restart(t, g, engine.Config{}), owner.Type(1500)).Has(engine.Enrolled) {
		t.Error("varied typing afterwards did not end the enrolment")
	}

	g = start(t, engine.State{}, engine.Config{})
	s := play(g, owner.Type(600)) | play(g, synth.Stranger().Type(400)) | play(g, owner.Type(600))
	if !s.Has(engine.SecondTypist) || s.Has(engine.Enrolled) {
		t.Fatalf("signals %b, want a second typist and no profile yet", s)
	}
	if !play(g, owner.Type(600)).Has(engine.Enrolled) || !play(g, synth.Stranger().Type(300)).Has(engine.Lock) {
		t.Error("the finished profile does not lock the second typist out")
	}
}

func TestEnrolNamesWhatIsMissing(t *testing.T) {
	owner := synth.Owner()
	for want, sessions := range map[string][][]stroke.Keystroke{
		"a profile needs 1000": {owner.Type(900)},
		"second person":        {owner.Type(750), synth.Stranger().Type(700)},
		"not varied enough":    slices.Repeat([][]stroke.Keystroke{owner.TypeText("only ever this one line of mine. ")}, 60),
	} {
		if _, err := engine.Enrol(encoder.Default(), sessions...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestAWarmGuardDoesNotAllocate(t *testing.T) {
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector makes sync.Pool drop what it is given")
	}
	owner := synth.Owner()
	g := enrolled(t, owner)
	for _, hand := range []key.Side{key.Left, key.Right} { // a side's pairs are built when first needed
		play(g, synth.OneHand(owner.Type(60), hand, 1, 1))
	}
	g.Unlocked()
	play(g, owner.Type(3000))
	events, learned := stroke.Events(owner.Type(3000)), g.Status().Keystrokes
	allocations := testing.AllocsPerRun(2, func() {
		for _, e := range events[:2000] {
			g.Key(e)
		}
		events = events[2000:]
	})
	if allocations > 0 || g.Status().Keystrokes == learned {
		t.Errorf("%v allocations in 1,000 keystrokes; learned %d", allocations, g.Status().Keystrokes-learned)
	}
}

// BenchmarkGuard is the whole pipeline, drift included, for one keystroke.
func BenchmarkGuard(b *testing.B) {
	owner := synth.Owner()
	g := enrolled(b, owner)
	play(g, owner.Type(3000))
	events, i := stroke.Events(owner.Type(20_000)), 0
	b.ReportAllocs()
	for b.Loop() {
		g.Key(events[i])
		g.Key(events[i+1])
		i = (i + 2) % len(events)
	}
}

// BenchmarkEnrol builds a profile from 1,500 keystrokes and trains its pairs.
func BenchmarkEnrol(b *testing.B) {
	for b.Loop() {
		owner := synth.Owner()
		play(enrolled(b, owner), owner.Type(70))
	}
}
