package published

import (
	"time"

	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/stroke"
)

// A timing is one of the five intervals that the field measures.
type timing int

const (
	hold timing = iota
	pressPress
	releasePress
	releaseRelease
	pressRelease
	timings
)

// Longer holds are auto-repeat and longer gaps are pauses. Neither is rhythm.
const (
	longestHold = 400 * time.Millisecond
	longestGap  = 500 * time.Millisecond
)

// A graph is a text keystroke and its digraph with the one before.
type graph struct {
	previous, key key.Key
	// joined tells whether the digraph exists. If not, only the hold is set.
	joined bool
	ms     [timings]float64
}

// graphs measures the text keystrokes of a side, or of both if it is Neither.
// A digraph belongs to a side if both its keys do.
func graphs(keystrokes []stroke.Keystroke, side key.Side) []graph {
	all := make([]graph, 0, len(keystrokes))
	var last *stroke.Keystroke
	for i, k := range keystrokes {
		if !k.Key.IsText() {
			continue
		}
		if side != key.Neither && k.Key.Side() != side || k.Hold() > longestHold {
			last = nil
			continue
		}
		g := graph{key: k.Key}
		g.ms[hold] = k.Hold().Seconds() * 1000
		if last != nil && k.Press-last.Press <= longestGap {
			g.previous, g.joined = last.Key, true
			g.ms[pressPress] = (k.Press - last.Press).Seconds() * 1000
			g.ms[releasePress] = (k.Press - last.Release).Seconds() * 1000
			g.ms[releaseRelease] = (k.Release - last.Release).Seconds() * 1000
			g.ms[pressRelease] = (k.Release - last.Press).Seconds() * 1000
		}
		all, last = append(all, g), &keystrokes[i]
	}
	return all
}

// enrolled gives the graphs of all a person's sessions.
func (g *gallery) enrolled(person int) (all []graph) {
	for _, session := range g.everyone[person] {
		all = append(all, graphs(session, g.Side)...)
	}
	return all
}
