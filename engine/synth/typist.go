// Package synth makes up typing, for the demo and for tests. Its typists come
// from a few random numbers each and resemble nobody.
package synth

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/stroke"
)

// A Typist has habits that never change, and a clock that runs on between calls.
// Times inside are in milliseconds.
type Typist struct {
	hold [key.TextLimit]float64
	gap  [key.TextLimit][key.TextLimit]float64
	// unsteady is the spread of a log gap; that of a log hold is half as much.
	unsteady float64

	random  *rand.Rand
	clock   float64
	last    key.Key
	freeAt  [key.TextLimit]float64
	unspent []key.Key // the rest of the current sentence
}

// NewTypist draws a typist. The same seed gives the same typist and the same typing.
func NewTypist(seed uint64) *Typist {
	r := rand.New(rand.NewPCG(seed, 0))
	return newTypist(seed, 95*math.Exp(0.22*r.NormFloat64()), 160*math.Exp(0.25*r.NormFloat64()))
}

// Owner is a quick typist who rolls one key into the next.
func Owner() *Typist { return newTypist(1001, 112, 135) }

// Stranger is slower than Owner, with a lighter touch.
func Stranger() *Typist { return newTypist(2004, 66, 195) }

func newTypist(seed uint64, hold, gap float64) *Typist {
	t := &Typist{random: rand.New(rand.NewPCG(seed, 1))}
	vary := func(sigma float64) float64 { return math.Exp(sigma * t.random.NormFloat64()) }
	t.unsteady = 0.28 * vary(0.2)
	var sideHold [3]float64
	var sideGap [3][3]float64
	for from := range sideGap {
		sideHold[from] = vary(0.1)
		for to := range sideGap[from] {
			sideGap[from][to] = vary(0.15)
		}
	}
	for to := range key.TextLimit {
		t.hold[to] = hold * sideHold[to.Side()] * vary(0.1)
		reach := vary(0.1)
		for from := range key.TextLimit {
			t.gap[from][to] = gap * effort(from, to) * sideGap[from.Side()][to.Side()] * reach * vary(0.12)
		}
	}
	return t
}

// effort is the part of a gap that all typists share.
func effort(from, to key.Key) float64 {
	fromX, _ := from.Position()
	toX, _ := to.Position()
	e := 1.0
	switch {
	case to == key.Backspace && from != to:
		e = 2.8
	case from == key.Backspace || from == key.Space:
		e = 1.4
	case from.Side() != to.Side():
		e = 0.8
	case math.Abs(fromX-toX) < 1: // the same finger
		e = 1.25
	}
	if to != key.Backspace && !slices.Contains(commonKeys, to) {
		e *= 1.35
	}
	return e
}

var commonKeys = keysOf("etaoinshrdlu ")

// Type writes n keystrokes of made-up sentences, slips and corrections included.
func (t *Typist) Type(n int) []stroke.Keystroke {
	keystrokes := make([]stroke.Keystroke, n)
	for i := range keystrokes {
		if len(t.unspent) == 0 {
			t.unspent = keysOf(sentence(t.random))
		}
		keystrokes[i], t.unspent = t.strike(t.unspent[0]), t.unspent[1:]
	}
	return keystrokes
}

// TypeText writes s, leaving out the characters that no text key writes.
func (t *Typist) TypeText(s string) []stroke.Keystroke {
	var keystrokes []stroke.Keystroke
	for _, k := range keysOf(s) {
		keystrokes = append(keystrokes, t.strike(k))
	}
	return keystrokes
}

func keysOf(s string) []key.Key {
	var keys []key.Key
	for _, r := range s {
		if k, _ := key.FromRune(r); k.IsText() {
			keys = append(keys, k)
		}
	}
	return keys
}

func (t *Typist) strike(k key.Key) stroke.Keystroke {
	gap := t.gap[t.last][k] * math.Exp(t.unsteady*t.random.NormFloat64())
	if t.last == key.Space && t.random.IntN(4) == 0 {
		gap += 600 * t.random.ExpFloat64() // thinking of the next word
	}
	t.clock = max(t.clock+gap, t.freeAt[k]+30)
	t.freeAt[k] = t.clock + t.hold[k]*math.Exp(t.unsteady/2*t.random.NormFloat64())
	t.last = k
	return stroke.Keystroke{Key: k, Press: milliseconds(t.clock), Release: milliseconds(t.freeAt[k])}
}

func milliseconds(ms float64) time.Duration { return time.Duration(math.Round(ms)) * time.Millisecond }
