package study

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/eval"
	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/profile"
	"github.com/stillme/stillme/engine/stroke"
)

const candidates, passwordLength = 1000, 12

// A mimic types any keys with holds and gaps drawn from one person's typing.
type mimic struct {
	typed  []stroke.Keystroke
	places map[[2]key.Key][]int // of each pair of keys, and of each key after Unidentified
	random *rand.Rand
}

func newMimic(typed []stroke.Keystroke, r *rand.Rand) mimic {
	m := mimic{typed, map[[2]key.Key][]int{}, r}
	for i := 1; i < len(typed); i++ {
		for _, pair := range [][2]key.Key{{typed[i-1].Key, typed[i].Key}, {0, typed[i].Key}, {}} {
			m.places[pair] = append(m.places[pair], i)
		}
	}
	return m
}

func (m mimic) strike(keys []key.Key) (out []stroke.Keystroke) {
	var clock time.Duration
	var last key.Key
	for _, k := range keys {
		var places []int
		for _, pair := range [][2]key.Key{{}, {0, k}, {last, k}} {
			if len(m.places[pair]) > 0 {
				places = m.places[pair]
			}
		}
		at := places[m.random.IntN(len(places))]
		clock += m.typed[at].Press - m.typed[at-1].Press
		out, last = append(out, stroke.Keystroke{Key: k, Press: clock, Release: clock + m.typed[at].Hold()}), k
	}
	return out
}

func wide(v []float32) []float64 {
	w := make([]float64, len(v))
	for i, x := range v {
		w[i] = float64(x)
	}
	return w
}

func vector(window []stroke.Keystroke) []float64 {
	return wide(encoder.Default().Encode(window).Vector[encoder.Whole])
}

// matchedFilters is the attacker, who has the encoder and 3,000 other keystrokes
// of the victim's. Row c, applied to a vector, says how much of candidate c's
// signature it holds: the shift that typing c gives a window, whitened.
func matchedFilters(t *testing.T, passwords [][]key.Key, known mimic) *mat.Dense {
	const contexts, size = 3, profile.SampleLength
	d := encoder.Default().Size()
	noise := mat.NewDense(len(known.typed)/10-size, d, nil)
	for i := range noise.RawMatrix().Rows {
		noise.SetRow(i, vector(known.typed[10*i:][:size]))
	}
	var spread mat.SymDense
	stat.CovarianceMatrix(&spread, noise, nil)
	ridge := 0.3 * spread.Trace() / float64(d)
	for i := range d {
		spread.SetSym(i, i, spread.At(i, i)+ridge)
	}

	signatures, mean := mat.NewDense(candidates, d, nil), make([]float64, d)
	for c, password := range passwords {
		for context := range contexts {
			around := known.typed[500*context:][:size-passwordLength]
			floats.Add(signatures.RawRowView(c), vector(splice(around, known.strike(password))))
		}
		floats.AddScaled(mean, 1./candidates, signatures.RawRowView(c))
	}
	var inverse, filters mat.Dense
	if err := inverse.Inverse(&spread); err != nil {
		t.Fatal(err)
	}
	for c := range passwords {
		floats.Sub(signatures.RawRowView(c), mean)
	}
	filters.Mul(signatures, &inverse)
	for c := range passwords {
		floats.Scale(1/math.Sqrt(floats.Dot(filters.RawRowView(c), signatures.RawRowView(c))), filters.RawRowView(c))
	}
	return &filters
}

// rank is the true candidate's place, from 1, when each is scored by the stored
// vector that stands out most from the others in its direction.
func rank(filters *mat.Dense, stored [][]float64, truth int) int {
	scores := make([]float64, candidates)
	responses := make([]float64, len(stored))
	for c := range scores {
		for i, v := range stored {
			responses[i] = floats.Dot(filters.RawRowView(c), v)
		}
		scores[c] = slices.Max(responses) - stat.Mean(responses, nil)
	}
	return floats.Count(func(s float64) bool { return s >= scores[truth] }, scores)
}

func TestAProfileDoesNotRevealAPassword(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	passwords := make([][]key.Key, candidates)
	for c := range passwords {
		for range passwordLength {
			k, _ := key.FromRune(rune("abcdefghijklmnopqrstuvwxyz0123456789"[r.IntN(36)]))
			passwords[c] = append(passwords[c], k)
		}
	}
	const finished, unfinished, control = "finished profile", "unfinished enrolment", "control: unpooled, context known"
	ranks := map[string][]int{}
	for _, u := range load(t, "buffalo-days", eval.Standard).Users[:8] {
		enrolment := text(u.Enrolment)
		known := newMimic(text(u.Tests), r)
		filters, victim := matchedFilters(t, passwords, known), newMimic(enrolment, r)
		for range 125 {
			truth, at := r.IntN(candidates), r.IntN(1300)
			typed := splice(enrolment[:at], victim.strike(passwords[truth]), enrolment[at:])
			stored := map[string][][]float64{}
			for _, instance := range engine.Profile(encoder.Default(), typed).Conditions[0].Views[encoder.Whole] {
				stored[finished] = append(stored[finished], wide(instance.Mean))
			}
			g := guard(t, engine.State{}, nil)
			for _, k := range typed[:1450] {
				g.Keystroke(k)
			}
			for _, s := range g.State().Profile.Enrolling {
				stored[unfinished] = append(stored[unfinished], wide(s.Views[encoder.Whole].Mean))
			}
			// What two overlapping windows would give away, to show that the attack has teeth.
			around := known.typed[:profile.SampleLength-passwordLength]
			stored[control] = [][]float64{vector(splice(around, known.strike(passwords[truth]))), vector(around)}
			for name, vectors := range stored {
				ranks[name] = append(ranks[name], rank(filters, vectors, truth))
			}
		}
	}
	within := func(name string, n int) float64 {
		return 100 * float64(len(slices.DeleteFunc(slices.Clone(ranks[name]), func(r int) bool { return r > n }))) / float64(len(ranks[name]))
	}
	for _, name := range []string{finished, unfinished, control} {
		slices.Sort(ranks[name])
		t.Logf("%s: first guess %.2f%%, first ten %.2f%%, median rank %d of %d, in %d trials",
			name, within(name, 1), within(name, 10), ranks[name][len(ranks[name])/2], candidates, len(ranks[name]))
	}
	// An unfinished enrolment is pooled half as much, so that it can drop a second typist.
	if within(finished, 10) > 2.5 || within(unfinished, 10) > 5 {
		t.Error("stored vectors point to the password: chance is 1% for the first ten")
	}
	if within(control, 10) < 5 {
		t.Error("the attack fails even on the control, so it shows nothing")
	}
}
