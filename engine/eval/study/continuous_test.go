package study

import (
	"slices"
	"testing"
	"time"

	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/eval"
	"github.com/stillme/stillme/engine/eval/continuous"
	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/synth"
)

func run(t *testing.T, split *eval.Split, users int, o continuous.Options) continuous.Result {
	t.Helper()
	r, err := split.Continuous(users, o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestOwnersAreLeftAloneAndIntrudersLockedOut(t *testing.T) {
	r := run(t, load(t, "buffalo-days", eval.Standard), 100, continuous.Options{})
	t.Logf("%d false locks and %d alerts in %d keystrokes; median %d, %.1f%% within 150, %.1f%% within 300",
		r.FalseLocks, r.FalseAlerts, r.Keystrokes, r.MedianToLock, 100*r.Within150, 100*r.Within300)
	if r.FalseLocks*100_000 > r.Keystrokes || r.FalseAlerts*20_000 > r.Keystrokes {
		t.Error("owners are troubled too often")
	}
	if r.MedianToLock > 70 || r.MedianToAlert >= r.MedianToLock || r.Within150 < 0.9 || r.Within300 < 0.95 {
		t.Error("intruders last too long")
	}
}

// retime changes each gap between presses.
func retime(typed []stroke.Keystroke, gap func(i int, was time.Duration) time.Duration) []stroke.Keystroke {
	out := slices.Clone(typed)
	for i := 1; i < len(out); i++ {
		out[i].Press = out[i-1].Press + gap(i, typed[i].Press-typed[i-1].Press)
		out[i].Release = out[i].Press + typed[i].Hold()
	}
	return out
}

// Every disguise is simulated, on real intruders' typing.
func TestNoDisguiseGetsPastTheLock(t *testing.T) {
	type typing = []stroke.Keystroke
	split := load(t, "buffalo-days", eval.Standard)
	for _, c := range []struct {
		name     string
		disguise func(int, typing) typing
	}{
		{"none", nil},
		{"left hand", func(i int, ks typing) typing { return synth.OneHand(ks, key.Left, 1, uint64(i)) }},
		{"right hand", func(i int, ks typing) typing { return synth.OneHand(ks, key.Right, 1, uint64(i)) }},
		{"three times slower", func(_ int, ks typing) typing {
			return retime(ks, func(_ int, was time.Duration) time.Duration { return 3 * was })
		}},
		{"a key every three seconds", func(_ int, ks typing) typing {
			return retime(ks, func(_ int, was time.Duration) time.Duration { return was + 3*time.Second })
		}},
		{"five keys a minute", func(_ int, ks typing) typing {
			return retime(ks, func(i int, was time.Duration) time.Duration { return []time.Duration{time.Minute, was}[min(i%5, 1)] })
		}},
		{"an arrow after every key", func(_ int, ks typing) (out typing) {
			for _, k := range retime(ks, func(_ int, was time.Duration) time.Duration { return was + 200*time.Millisecond }) {
				out = append(out, k, stroke.Keystroke{Key: key.ArrowRight, Press: k.Press + 100*time.Millisecond, Release: k.Press + 180*time.Millisecond})
			}
			return out
		}},
	} {
		r := run(t, split, 16, continuous.Options{Disguise: c.disguise})
		t.Logf("%-26s median %d, %.1f%% within 300, %.1f%% within 1000, of %d", c.name, r.MedianToLock, 100*r.Within300, 100*r.Within1000, r.Takeovers)
		if r.MedianToLock > 130 || r.Within1000 < 0.95 {
			t.Errorf("%s gets past the lock", c.name)
		}
	}
}

// falseLocks plays an owner's tests. If they answer, they say "That was me" at
// the first lock, and the condition that it learns counts no locks, as in the daemon.
func falseLocks(t *testing.T, u eval.User, answer bool) (locks int) {
	g := guard(t, enrol(u), nil)
	for i, k := range splice(u.Tests...) {
		if i%300 == 0 {
			g.Unlocked() // back from a break, so today's typing is forgotten
		}
		if !g.Keystroke(k).Has(engine.Lock) || g.Status().LearningCondition {
			continue
		}
		g.Unlocked()
		if locks++; answer && locks == 1 {
			g.BeginCondition()
		}
	}
	return locks
}

func TestThatWasMeEndsFalseLocks(t *testing.T) {
	oneHanded := eval.Standard
	oneHanded.Simulate, oneHanded.Strength = key.Left, 2
	for name, split := range map[string]*eval.Split{
		"other keyboards":     load(t, "buffalo-keyboards", eval.Standard),
		"simulated left hand": load(t, "buffalo-days", oneHanded),
	} {
		users, without, with := 0, 0, 0
		for _, u := range split.Users {
			if locks := falseLocks(t, u, false); locks > 0 {
				users, without, with = users+1, without+locks-1, with+falseLocks(t, u, true)-1
			}
		}
		t.Logf("%s: %d of %d users were locked out; %d more times without an answer, %d with", name, users, len(split.Users), without, with)
		if without == 0 || with*5 > without {
			t.Errorf("%s: the answer does not end the locks, or there were none to end", name)
		}
	}
}
