package verify_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/profile"
	"github.com/stillme/stillme/engine/synth"
	"github.com/stillme/stillme/engine/verify"
)

var model = encoder.Default()

func class(n, keystrokes int) (typists []*synth.Typist, profiles []*profile.Profile) {
	for seed := range uint64(n) {
		typists = append(typists, synth.NewTypist(seed))
		profiles = append(profiles, engine.Profile(model, typists[seed].Type(keystrokes)))
	}
	return typists, profiles
}

func samples(typist *synth.Typist) (all []profile.Sample) {
	sampler := engine.NewSampler(model)
	for _, k := range typist.Type(330) {
		more, _ := sampler.Keystroke(k)
		all = append(all, more...)
	}
	return all
}

func TestEachViewPicksOutItsTypist(t *testing.T) {
	typists, profiles := class(6, 1500)
	scores := make([]float64, len(profiles))
	for _, g := range []*verify.Gallery{verify.OpenSet(model, profiles, nil), verify.ClosedSet(model, profiles)} {
		for who, typist := range typists {
			reading := model.Encode(typist.Type(200))
			for _, focus := range []verify.Focus{verify.Auto, verify.Whole, verify.Left, verify.Right} {
				if g.ScoreAll(reading, focus, scores); scores[who] != slices.Max(scores) {
					t.Errorf("focus %d: typist %d scores %.1f", focus, who, scores)
				}
			}
		}
	}
}

func TestAnOpenSetModelKnowsNobodyElse(t *testing.T) {
	typists, profiles := class(4, 1500)
	s := samples(typists[1])[0]
	alone := verify.OpenSet(model, profiles[:1], nil).ScoreSample(0, s)
	if together := verify.OpenSet(model, profiles, nil).ScoreSample(0, s); together != alone {
		t.Errorf("the score is %v alone and %v among others", alone, together)
	}
}

func TestOneHandWeightsItsOwnSide(t *testing.T) {
	owner := synth.Owner()
	g := verify.OpenSet(model, []*profile.Profile{engine.Profile(model, owner.Type(1500))}, nil)
	score := func(r *encoder.Reading, f verify.Focus) float64 {
		out := []float64{0}
		g.ScoreAll(r, f, out)
		return out[0]
	}
	if r := model.Encode(owner.Type(100)); score(r, verify.Auto) != score(r, verify.Whole) {
		t.Error("two-handed typing is not scored by the whole keyboard")
	}
	for hand, side := range map[key.Side]verify.Focus{key.Left: verify.Left, key.Right: verify.Right} {
		r := model.Encode(synth.OneHand(owner.Type(100), hand, 1, 1))
		share := (score(r, verify.Auto) - score(r, verify.Whole)) / (score(r, side) - score(r, verify.Whole))
		if !(share > 0.5 && share <= 1) {
			t.Errorf("the %v side has a share of %.2f when that hand types", hand, share)
		}
	}
}

func TestIdentifyNamesOnlyWhomItKnows(t *testing.T) {
	typists, profiles := class(12, 1500)
	profiles[5] = nil
	g := verify.ClosedSet(model, profiles)
	for who, typist := range typists {
		if named, sure := g.Identify(samples(typist), 5); sure != (who != 5) || sure && named != who {
			t.Errorf("typist %d: named %d, sure %v", who, named, sure)
		}
	}
	if named, sure := g.Identify(nil, 5); named != -1 || sure {
		t.Errorf("with no samples: named %d, sure %v", named, sure)
	}
}

// BenchmarkScore shows the cost of one window against the number of rivals.
func BenchmarkScore(b *testing.B) {
	typists, profiles := class(1025, 250)
	s := samples(typists[0])[0]
	for _, rivals := range []int{64, 256, 1024} {
		g := verify.OpenSet(model, profiles[:1], profiles[1:1+rivals])
		g.ScoreSample(0, s)
		b.Run(fmt.Sprint(rivals, " rivals"), func(b *testing.B) {
			for b.Loop() {
				g.ScoreSample(0, s)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rivals), "ns/rival")
		})
	}
}
