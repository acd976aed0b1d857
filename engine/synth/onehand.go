package synth

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/stroke"
)

// OneHand rewrites keystrokes as if typed with one hand. It is a simulation,
// fitted to no recording. At strength 1:
//
//   - Every gap is 8% longer.
//   - A move to or from the far side cannot overlap the previous key, and takes
//     another 60 ms for each bit of Fitts's index, log2(1 + distance in keys).
//   - A far key's hold moves 70% of the way to a habit unrelated to the typist's.
//   - Other holds are disturbed by 5%. Space is struck by the thumb, and
//     Backspace is far for the left hand.
//
// Strength scales all four. The seed draws the new habit and the noise.
func OneHand(keystrokes []stroke.Keystroke, hand key.Side, strength float64, seed uint64) []stroke.Keystroke {
	r := rand.New(rand.NewPCG(seed, uint64(hand)))
	vary := func(sigma float64) float64 { return math.Exp(sigma * r.NormFloat64()) }
	far := func(k key.Key) bool {
		return k.Side() != key.Neither && k.Side() != hand || k == key.Backspace && hand == key.Left
	}
	inMs := func(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
	habit, perBit := 90*vary(0.2), 60*vary(0.2)

	out := make([]stroke.Keystroke, len(keystrokes))
	var press, released float64
	var last key.Key // the last text key
	for i, k := range keystrokes {
		gap, hold := inMs(k.Press), inMs(k.Hold())
		if i > 0 {
			gap = inMs(k.Press-keystrokes[i-1].Press) * (1 + 0.08*strength)
		}
		if k.Key.IsText() && last != k.Key && (far(k.Key) || far(last)) {
			overlap := max(0, released-press-gap)
			gap += min(1, strength)*overlap + strength*perBit*math.Log2(1+distance(last, k.Key))*vary(0.3)
		}
		if far(k.Key) {
			hold += min(1, 0.7*strength) * (habit*vary(0.2) - hold)
		} else {
			hold *= vary(0.05 * strength)
		}
		press += gap
		if k.Key.IsText() {
			last, released = k.Key, press+hold
		}
		out[i] = stroke.Keystroke{Key: k.Key, Press: milliseconds(press), Release: milliseconds(press + hold)}
	}
	return out
}

func distance(a, b key.Key) float64 {
	ax, ay := a.Position()
	bx, by := b.Position()
	return math.Hypot(ax-bx, ay-by)
}
