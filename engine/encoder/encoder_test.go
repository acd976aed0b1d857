package encoder

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/stroke"
)

func TestMatchesTheTrainersGoldenVectors(t *testing.T) {
	file, err := os.ReadFile("testdata/golden.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Keys        []string
		Holds, Gaps []float64
		Vectors     [Views][]float32
		Hands       []float32
	}
	if err := json.Unmarshal(file, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%d cases, error %v", len(cases), err)
	}
	for _, c := range cases {
		var window []stroke.Keystroke
		var clock time.Duration
		for i, name := range c.Keys {
			k, _ := key.Parse(name)
			clock += time.Duration(c.Gaps[i]) * time.Millisecond
			window = append(window, stroke.Keystroke{Key: k, Press: clock, Release: clock + time.Duration(c.Holds[i])*time.Millisecond})
		}
		got := Default().Encode(window)
		same := func(what string, got, want []float32) {
			if len(got) != len(want) {
				t.Fatalf("%s has %d values, want %d", what, len(got), len(want))
			}
			for i := range want {
				if !(math.Abs(float64(got[i]-want[i])) < 2e-4) {
					t.Fatalf("%d keystrokes: %s[%d] = %v, want %v", len(window), what, i, got[i], want[i])
				}
			}
		}
		for v := range Views {
			same("vector", got.Vector[v], c.Vectors[v])
		}
		same("hands", got.Hands[:], c.Hands)
	}
}

func TestLoadNamesTheFault(t *testing.T) {
	for want, file := range map[string][]byte{
		"cut short":       builtIn[:100],
		"malformed":       builtIn[:len(builtIn)-2],
		"upgrade stillme": bytes.Replace(builtIn, []byte(format), []byte("stillme-encoder-9"), 1),
		"list of keys":    bytes.Replace(builtIn, []byte("KeyQ"), []byte("KeyW"), 1),
	} {
		if _, err := Load(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// FuzzLoad damages the header of a good file. Whatever loads must also run.
func FuzzLoad(f *testing.F) {
	f.Add(uint16(0), []byte{0xff})
	f.Add(uint16(bytes.Index(builtIn, []byte(`"shape":[`))+9), []byte("-"))
	f.Fuzz(func(t *testing.T, at uint16, damage []byte) {
		file := bytes.Clone(builtIn)
		copy(file[at%8192:], damage)
		if m, err := Load(file); err == nil {
			if r := m.Encode([]stroke.Keystroke{{Key: key.Space}}); len(r.Vector[Whole]) != m.Size() {
				t.Fatal("the vector has the wrong size")
			}
		}
	})
}
