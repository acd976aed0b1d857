package checkin

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stillme/stillme/engine/key"
)

// presses types text, in which < is Backspace, with uneven timing.
func presses(text string, seed uint64) (all []Press) {
	random, now := rand.New(rand.NewPCG(seed, 0)), 5000.0
	for _, char := range text {
		now += 100 + 120*random.Float64()
		p := Press{Code: "Backspace", Down: now, Up: now + 60 + 50*random.Float64()}
		if k, _ := key.FromRune(char); char != '<' {
			p.Code, p.Char = k.Name(), string(char)
		}
		all = append(all, p)
	}
	return all
}

func read(t *testing.T, p []Press) Typing {
	t.Helper()
	typing, err := Read(DefaultPassage, p)
	if err != nil {
		t.Fatal(err)
	}
	return typing
}

func TestSlipsAreAlignedAway(t *testing.T) {
	got := read(t, presses("Tj<here s  no"+strings.TrimPrefix(DefaultPassage, "There is no"), 1))
	if want := []int16{0, 3, 4, 5, 6, 7, -1, 8, 9, 11, 12}; !slices.Equal(got.Typed[:len(want)], want) {
		t.Errorf("got %v, want %v", got.Typed[:len(want)], want)
	}
	if again, err := Decode(got.Encode()); err != nil || !reflect.DeepEqual(again, got) {
		t.Errorf("the stored form differs: %v", err)
	}
}

func TestAnotherLayoutTypesTheSamePassage(t *testing.T) {
	p := presses(DefaultPassage, 1)
	for i := range p {
		p[i].Code = strings.NewReplacer("KeyA", "KeyQ", "KeyW", "KeyZ", "KeyM", "Semicolon", "KeyE", "KeyD").Replace(p[i].Code)
	}
	if slices.Contains(read(t, p).Typed, -1) {
		t.Error("some characters were not found")
	}
}

func TestRefusals(t *testing.T) {
	robot, backward := presses(DefaultPassage, 1), presses(DefaultPassage, 1)
	for i := range robot {
		robot[i].Down, robot[i].Up = float64(10*i), float64(10*i+8)
	}
	backward[9].Up = 0
	for want, p := range map[string][]Press{
		"Pasted text":          nil,
		"differs too much":     presses(DefaultPassage[:100], 1),
		"too many corrections": presses(strings.Repeat("x<", 100)+DefaultPassage, 1),
		"by a program":         robot,
		"timing is broken":     backward,
	} {
		if _, err := Read(DefaultPassage, p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAReplayIsKnownInDisguise(t *testing.T) {
	original := read(t, presses(DefaultPassage, 1))
	disguised := presses(DefaultPassage+" ", 1)
	for i := range disguised {
		disguised[i].Down += 90_000 + 0.4*float64(i%3)
		disguised[i].Up += 90_000
	}
	if !Replays(read(t, disguised), original) || Replays(read(t, presses(DefaultPassage, 2)), original) {
		t.Error("only the shifted copy is a replay")
	}
}

// FuzzRead changes a stretch of a good typing, and takes whatever is accepted to the door.
func FuzzRead(f *testing.F) {
	var registered []Typing
	for seed := range uint64(Patterns) {
		typing, _ := Read(DefaultPassage, presses(DefaultPassage, seed))
		registered = append(registered, typing)
	}
	door := NewDoor(Fused, map[string][]Typing{"a": registered, "b": registered})
	f.Add(uint8(0), `[{"code":"Backspace","down":1,"up":1}]`)
	f.Add(uint8(70), `[{"code":"KeyA","char":"é","down":9000,"up":500000},{"code":"","down":-1e300}]`)
	f.Fuzz(func(t *testing.T, at uint8, text string) {
		var extra []Press
		_ = json.Unmarshal([]byte(text), &extra)
		p := presses(DefaultPassage, 9)
		if typing, err := Read(DefaultPassage, slices.Insert(p, int(at)%len(p), extra...)); err == nil {
			if v, ok := door.Verify("a", typing); !ok || v.Score != v.Score {
				t.Errorf("verdict %+v", v)
			}
		}
	})
}
