package dtw

import (
	"time"

	"github.com/stillme/stillme/engine/stroke"
)

// Band is the warping band for typing: how many keystrokes a slip or a
// correction may shift the rest of the text by.
const Band = 10

// Holds gives how long each key was down, in milliseconds.
func Holds(keystrokes []stroke.Keystroke) []float32 {
	holds := make([]float32, len(keystrokes))
	for i, k := range keystrokes {
		holds[i] = milliseconds(k.Hold())
	}
	return holds
}

// Gaps gives the times from each press to the next, in milliseconds.
func Gaps(keystrokes []stroke.Keystroke) []float32 {
	gaps := make([]float32, max(len(keystrokes)-1, 0))
	for i := range gaps {
		gaps[i] = milliseconds(keystrokes[i+1].Press - keystrokes[i].Press)
	}
	return gaps
}

func milliseconds(d time.Duration) float32 { return float32(d) / float32(time.Millisecond) }
