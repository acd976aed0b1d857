package stroke_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/synth"
)

const (
	ms   = time.Millisecond
	a, b = key.Key(30), key.Key(48)
)

func pair(events []stroke.Event) (keystrokes []stroke.Keystroke) {
	var p stroke.Pairer
	for _, e := range events {
		keystrokes = append(keystrokes, p.Push(e)...)
	}
	return keystrokes
}

func down(k key.Key, at time.Duration) stroke.Event {
	return stroke.Event{Key: k, Down: true, Time: at * ms}
}
func up(k key.Key, at time.Duration) stroke.Event { return stroke.Event{Key: k, Time: at * ms} }
func struck(k key.Key, from, to time.Duration) stroke.Keystroke {
	return stroke.Keystroke{Key: k, Press: from * ms, Release: to * ms}
}

func TestPairer(t *testing.T) {
	for name, c := range map[string]struct {
		events []stroke.Event
		want   []stroke.Keystroke
	}{
		"rollover comes out in press order": {
			[]stroke.Event{down(a, 0), down(b, 50), up(b, 80), up(a, 90)},
			[]stroke.Keystroke{struck(a, 0, 90), struck(b, 50, 80)},
		},
		"auto-repeat is one keystroke": {
			[]stroke.Event{down(a, 0), down(a, 1500), down(a, 3000), up(a, 3010)},
			[]stroke.Keystroke{struck(a, 0, 3010)},
		},
		"a key shown on two devices counts once": {
			[]stroke.Event{down(a, 0), down(a, 1), up(a, 90), up(a, 91)},
			[]stroke.Keystroke{struck(a, 0, 90)},
		},
		"a lost release drops that keystroke": {
			[]stroke.Event{down(a, 0), down(b, 100), up(b, 150), down(a, 300), up(a, 380)},
			[]stroke.Keystroke{struck(b, 100, 150), struck(a, 300, 380)},
		},
		"a press long after a lost release is no repeat": {
			[]stroke.Event{down(a, 0), down(a, 9000), up(a, 9080)},
			[]stroke.Keystroke{struck(a, 9000, 9080)},
		},
		"a release with no press is nothing": {[]stroke.Event{up(a, 5)}, nil},
	} {
		if got := pair(c.events); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestPairerUndoesEventsEvenBehindAStuckModifier(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		typed := synth.NewTypist(rapid.Uint64().Draw(t, "seed")).Type(60)
		events := append([]stroke.Event{down(key.ControlLeft, -1)}, stroke.Events(typed)...)
		if got := pair(events); !slices.Equal(got, typed) {
			t.Fatalf("got %d keystrokes that differ from the %d typed", len(got), len(typed))
		}
	})
}

func filter(keystrokes []stroke.Keystroke) (text []stroke.Keystroke, injections int) {
	var f stroke.Filter
	for _, k := range keystrokes {
		passed, injection := f.Push(k)
		text = append(text, passed...)
		if injection {
			injections++
		}
	}
	return append(text, f.Flush()...), injections
}

// paced strikes random keys from a set, as a machine does if jitter is zero.
func paced(keys string, n int, start, gap, jitter time.Duration) (out []stroke.Keystroke) {
	r := rand.New(rand.NewPCG(uint64(start), 1))
	for range n {
		k, _ := key.FromRune(rune(keys[r.IntN(len(keys))]))
		start += gap + time.Duration(r.Int64N(int64(jitter)+1))
		out = append(out, stroke.Keystroke{Key: k, Press: start, Release: start + 4*ms + time.Duration(r.Int64N(int64(jitter)+1))})
	}
	return out
}

const anyKey = "abcdefghijklmnopqrstuvwxyz0123456789"

func TestTextPassesWholeThroughArrowsAndShortcuts(t *testing.T) {
	typed := synth.Owner().Type(2000)
	var mixed []stroke.Keystroke
	for _, k := range typed {
		at := k.Press / ms
		mixed = append(mixed, struck(key.ArrowLeft, at-9, at-8), struck(key.ControlLeft, at-7, at-1), struck(b, at-5, at-3), k)
	}
	if text, _ := filter(mixed); !slices.Equal(text, typed) {
		t.Errorf("%d keystrokes passed, want the %d of text", len(text), len(typed))
	}
}

func TestPasswordsAreSetAside(t *testing.T) {
	for _, gap := range []time.Duration{0, 8 * ms, 25 * ms, 100 * ms} {
		var day []stroke.Keystroke
		for login := range 20 {
			day = append(day, paced(anyKey, 128, time.Duration(login)*25*time.Minute, gap, 0)...)
		}
		if text, injections := filter(day); len(text) > 0 || injections > 0 {
			t.Errorf("at %v a key: %d passed, with %d injections", gap, len(text), injections)
		}
	}
}

func TestMachineTypingAddsUp(t *testing.T) {
	for _, length := range []int{8, 30, 300} {
		var attack []stroke.Keystroke
		for len(attack) < 300 {
			attack = append(attack, paced(anyKey, length, time.Duration(len(attack)/length)*3*time.Second, 10*ms, 5*ms)...)
		}
		if _, injections := filter(attack); injections != 1 {
			t.Errorf("bursts of %d: %d injections, want 1", length, injections)
		}
	}
}

func TestGamesAndNavigationAreSetAside(t *testing.T) {
	for _, keys := range []string{"wasd", "wwwwaaassdddd  qerf1234cm", "qwerqwerdf1234bp", "dfjk", "hjkl", " "} {
		if text, _ := filter(paced(keys, 20_000, 0, 60*ms, 400*ms)); len(text) > 10 {
			t.Errorf("%q: %d keystrokes passed", keys, len(text))
		}
	}
}

func TestTextBetweenGamesPasses(t *testing.T) {
	chat := synth.Owner().Type(200)
	text, _ := filter(slices.Concat(paced("wasd", 500, -time.Hour, 60*ms, 400*ms), chat, paced("wasd", 500, time.Hour, 60*ms, 400*ms)))
	if len(text) < 180 || text[0].Press < 0 || text[len(text)-1].Press > time.Hour {
		t.Errorf("%d keystrokes passed, want most of the 200 of chat and none of the game", len(text))
	}
}
