package engine_test

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/synth"
)

// format1 gives a state as the first release stored it: synth.Owner's profile,
// made by a small encoder of another shape. Never regenerate these files.
func format1(t *testing.T) (engine.State, engine.Config) {
	t.Helper()
	stored, err := os.ReadFile("testdata/format1/state.json")
	if err != nil {
		t.Fatal(err)
	}
	var s engine.State
	if err := json.Unmarshal(stored, &s); err != nil {
		t.Fatal(err)
	}
	return s, engine.Config{Stored: func(string) ([]byte, error) { return os.ReadFile("testdata/format1/weights.safetensors") }}
}

func TestAProfileOutlivesItsEncoder(t *testing.T) {
	state, config := format1(t)
	g, owner, stranger := start(t, state, config), synth.Owner(), synth.Stranger()
	if !play(g, stranger.Type(3000)).Has(engine.Lock) || g.State().Successor.Keystrokes() > 0 {
		t.Fatal("the old profile did not lock a stranger out, or the new one learned from them")
	}
	g.Unlocked()

	var s engine.Signals
	for typed := 0; typed < 5000 && g.State().Successor.Keystrokes() < 500; typed += 100 {
		s |= play(g, owner.Type(100))
	}
	g = restart(t, g, config)
	if ids := g.State().Encoders(); len(ids) != 2 || g.State().Successor.Keystrokes() == 0 {
		t.Fatalf("half-way, after a restart: encoders %v", ids)
	}
	if s |= play(g, owner.Type(4000)); !s.Has(engine.Upgraded) || s.Has(trouble) {
		t.Fatalf("signals %b, want an upgrade and no trouble", s)
	}
	g = restart(t, g, engine.Config{})
	if ids := g.State().Encoders(); !slices.Equal(ids, []string{encoder.Default().ID()}) {
		t.Errorf("encoders %v, want the new one alone", ids)
	}
	if play(g, owner.Type(1000)).Has(trouble) || !play(g, stranger.Type(300)).Has(engine.Lock) {
		t.Error("the new profile does not tell the owner from a stranger")
	}
}

func TestAnUnusableStateIsRefused(t *testing.T) {
	for want, damage := range map[string]func(*engine.State, *engine.Config){
		"not kept": func(_ *engine.State, c *engine.Config) { c.Stored = nil },
		"no such row": func(_ *engine.State, c *engine.Config) {
			c.Stored = func(string) ([]byte, error) { return nil, errors.New("no such row") }
		},
		"made by encoder": func(s *engine.State, _ *engine.Config) { s.Profile.Encoder = "another" },
		"upgrade stillme": func(s *engine.State, _ *engine.Config) { s.Profile.Format++ },
		"damaged":         func(s *engine.State, _ *engine.Config) { s.Profile.Conditions[0].Views[1][2].Mean = nil },
	} {
		state, config := format1(t)
		damage(&state, &config)
		if _, err := engine.NewGuard(state, config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// FuzzState feeds the guard any stored state. It must refuse it, or run.
func FuzzState(f *testing.F) {
	learning := start(f, engine.State{}, engine.Config{})
	play(learning, synth.Owner().Type(1460))
	for _, g := range []*engine.Guard{learning, enrolled(f, synth.Owner())} {
		stored, _ := json.Marshal(g.State())
		f.Add(stored)
	}
	typed := synth.Owner().Type(150)
	f.Fuzz(func(t *testing.T, stored []byte) {
		var s engine.State
		if json.Unmarshal(stored, &s) != nil {
			return
		}
		if g, err := engine.NewGuard(s, engine.Config{}); err == nil {
			play(g, typed)
			restart(t, g, engine.Config{})
		}
	})
}
