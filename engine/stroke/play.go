package stroke

import (
	"math/bits"

	"github.com/stillme/stillme/engine/key"
)

// playLength keystrokes with no sign of writing are a game, or navigation.
const playLength = 24

// play separates writing from games and single-key navigation. Those keep to
// the left side, as the other hand holds the mouse, or to a handful of keys.
// Keystrokes wait until one of them shows that they were writing, so the start
// of a game is not scored either. Backspace always shows it: junk typed to look
// like a game has to be deleted.
type play struct {
	waiting [playLength]Keystroke
	n       int
	recent  [20]key.Key // the newest first
	playing bool
}

func (p *play) push(text []Keystroke, k Keystroke) []Keystroke {
	if p.n == playLength {
		p.n = copy(p.waiting[:], p.waiting[1:])
		p.playing = true
	}
	p.waiting[p.n] = k
	p.n++
	if k.Key != key.Backspace {
		copy(p.recent[1:], p.recent[:])
		p.recent[0] = k.Key
		if k.Key.Side() != key.Right || !p.varied() {
			return text
		}
	}
	first := 0
	for p.playing && first < p.n-1 && p.waiting[first].Key.Side() != key.Right {
		first++
	}
	return p.release(text, first)
}

func (p *play) release(text []Keystroke, first int) []Keystroke {
	text = append(text, p.waiting[first:p.n]...)
	clear(p.waiting[:p.n])
	p.n, p.playing = 0, false
	return text
}

// varied reports whether the recent keys look like words. It asks more of them
// during a game, which has its stray keys for the map and the inventory.
func (p *play) varied() bool {
	recent, needAll, needRight := p.recent[:12], 6, 2
	if p.playing {
		recent, needAll, needRight = p.recent[:], 8, 4
	}
	var all, right uint64
	for _, k := range recent {
		all |= 1 << k
		if k.Side() == key.Right {
			right |= 1 << k
		}
	}
	return bits.OnesCount64(all&^1) >= needAll && bits.OnesCount64(right) >= needRight
}
