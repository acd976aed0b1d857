package study

import (
	"testing"

	"github.com/stillme/stillme/engine/eval"
	"github.com/stillme/stillme/engine/eval/method"
	"github.com/stillme/stillme/engine/key"
)

func eer(t *testing.T, name string, change func(*eval.Protocol)) float64 {
	t.Helper()
	p := eval.Standard
	change(&p)
	results, err := load(t, name, p).Run([]method.Method{eval.Default}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return 100 * results[0].EER.Value
}

func TestErrorRatesOfOneWindow(t *testing.T) {
	for _, c := range []struct {
		name   string
		window int
		side   key.Side
		most   float64
	}{
		{"buffalo-days", 100, key.Neither, 1.5},
		{"buffalo-days", 50, key.Neither, 3.2},
		{"buffalo-days", 100, key.Left, 4.5},
		{"buffalo-days", 100, key.Right, 4.5},
		{"buffalo-keyboards", 100, key.Neither, 4.2},
	} {
		if got := eer(t, c.name, func(p *eval.Protocol) { p.Window, p.Side = c.window, c.side }); got > c.most {
			t.Errorf("%+v: the EER is %.2f%%", c, got)
		}
	}
}

// Strength 2 is beyond what the encoder was trained on.
func TestSideWeightingHelpsSimulatedOneHandedTyping(t *testing.T) {
	for _, hand := range []key.Side{key.Left, key.Right} {
		for _, strength := range []float64{1, 2} {
			measure := func(off bool) float64 {
				return eer(t, "buffalo-days", func(p *eval.Protocol) { p.Simulate, p.Strength, p.NoSideWeighting = hand, strength, off })
			}
			if with, without := measure(false), measure(true); with >= without {
				t.Errorf("%v hand at %v: the EER is %.2f%% with side weighting and %.2f%% without", hand, strength, with, without)
			}
		}
	}
}
