package synth

import (
	"slices"
	"testing"
	"time"

	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/stroke"
)

func TestASeedGivesTheSameTyping(t *testing.T) {
	typist := NewTypist(7)
	if !slices.Equal(append(typist.Type(30), typist.Type(70)...), NewTypist(7).Type(100)) {
		t.Error("typing depends on how it is asked for")
	}
}

func TestOneHandIsSlowerAndRollsOverLess(t *testing.T) {
	typed := Owner().Type(2000)
	describe := func(ks []stroke.Keystroke) (length time.Duration, rollovers int) {
		for i := 1; i < len(ks); i++ {
			if ks[i].Key != typed[i].Key || ks[i].Press < ks[i-1].Press {
				t.Fatal("the keys or their order changed")
			}
			if ks[i].Press < ks[i-1].Release {
				rollovers++
			}
		}
		return ks[len(ks)-1].Press, rollovers
	}
	if !slices.Equal(OneHand(typed, key.Left, 0, 1), typed) {
		t.Error("strength 0 changes the typing")
	}
	for _, hand := range []key.Side{key.Left, key.Right} {
		length, rollovers := describe(typed)
		for _, strength := range []float64{0.3, 1, 2} {
			longer, fewer := describe(OneHand(typed, hand, strength, 1))
			if longer <= length || fewer >= rollovers {
				t.Errorf("%v at %v: %v and %d rollovers, after %v and %d", hand, strength, longer, fewer, length, rollovers)
			}
			length, rollovers = longer, fewer
		}
	}
}
