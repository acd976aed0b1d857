// Package checkin verifies a student from one typing of a set passage: the web
// application of Buza, "Person Identification Based on Keystroke Dynamics: Demo
// and Open Challenge" (2016). It is the one place where stillme keeps keys,
// which are those of a public text.
package checkin

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/stillme/stillme/engine/dtw"
	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/stroke"
)

// DefaultPassage uses common words and nearly every letter.
const DefaultPassage = "There is no need to hurry or to be exact. Just type these few words the way you would for a friend, and the rhythm will give back your name."

// The lengths of passage that a class may set, in characters.
const (
	MinPassage = 100
	MaxPassage = 400
)

const (
	// slips is the share of the passage that may be mistyped and left uncorrected.
	slips = 0.1
	// longest is how long one typing may take.
	longest = 10 * time.Minute
	// A median gap or hold below these, in milliseconds, is a program's.
	fastestGap   = 30
	shortestHold = 5
	// replayWithin is the mean difference in holds and gaps, in milliseconds,
	// under which two typings are one. No person repeats themselves so closely.
	replayWithin = 2
)

// A Press is one key as the browser reports it, with times in milliseconds.
type Press struct {
	Code string  `json:"code"` // KeyboardEvent.code
	Char string  `json:"char"` // the character it made, if any; checked and not kept
	Down float64 `json:"down"`
	Up   float64 `json:"up"`
}

// A Typing is one typing of a passage.
type Typing struct {
	// Keystrokes are the text keystrokes, slips and corrections included.
	Keystrokes []stroke.Keystroke
	// Typed gives, for each character of the passage, the keystroke that made it, or -1.
	Typed []int16
}

// Read accepts presses that are a person typing the passage.
func Read(passage string, presses []Press) (t Typing, err error) {
	want := []rune(strings.ToLower(passage))
	if len(presses) > 2*len(want) {
		return t, refusal("That had too many corrections. Please type the passage again.")
	}
	presses = slices.SortedStableFunc(slices.Values(presses), func(a, b Press) int { return cmp.Compare(a.Down, b.Down) })
	var text []letter
	for _, p := range presses {
		down, up := p.Down-presses[0].Down, p.Up-presses[0].Down
		if !(down <= up && up <= float64(longest.Milliseconds())) {
			return t, refusal("That took too long, or its timing is broken. Please type the passage again.")
		}
		k, known := key.Parse(p.Code)
		if !known || !k.IsText() {
			continue
		}
		if char := []rune(strings.ToLower(p.Char)); k == key.Backspace {
			text = text[:max(0, len(text)-1)]
		} else if len(char) == 1 {
			text = append(text, letter{char[0], int16(len(t.Keystrokes))})
		}
		t.Keystrokes = append(t.Keystrokes, stroke.Keystroke{Key: k, Press: milliseconds(down), Release: milliseconds(up)})
	}
	var matched int
	switch t.Typed, matched = align(text, want); {
	case len(t.Keystrokes) < len(want)/2:
		return t, refusal("Please type the whole passage on a physical keyboard. Pasted text is not accepted.")
	case float64(max(len(text), len(want))-matched) > slips*float64(len(want)):
		return t, refusal("That differs too much from the passage. Please type it again, from start to end.")
	case median(dtw.Gaps(t.Keystrokes)) < fastestGap || median(dtw.Holds(t.Keystrokes)) < shortestHold:
		return t, refusal("That was typed by a program or an on-screen keyboard. Please use a physical keyboard.")
	}
	return t, nil
}

// A refusal is a sentence for the student.
type refusal string

func (r refusal) Error() string { return string(r) }

func milliseconds(ms float64) time.Duration { return time.Duration(math.Round(ms)) * time.Millisecond }

func median(values []float32) float32 {
	slices.Sort(values)
	return values[len(values)/2]
}

// A letter is a character that survived Backspace.
type letter struct {
	char      rune
	keystroke int16
}

// align matches the text to the passage by their longest common subsequence.
// Going by characters, not keys, makes it work on any layout.
func align(text []letter, want []rune) (typed []int16, matched int) {
	common := make([][]int16, len(text)+1)
	common[len(text)] = make([]int16, len(want)+1)
	for i := len(text) - 1; i >= 0; i-- {
		common[i] = make([]int16, len(want)+1)
		for j := len(want) - 1; j >= 0; j-- {
			if common[i][j] = max(common[i+1][j], common[i][j+1]); text[i].char == want[j] {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	typed = slices.Repeat([]int16{-1}, len(want))
	for i, j := 0, 0; i < len(text) && j < len(want); {
		switch {
		case text[i].char == want[j]:
			typed[j] = text[i].keystroke
			i, j = i+1, j+1
		case common[i+1][j] >= common[i][j+1]:
			i++
		default:
			j++
		}
	}
	return typed, int(common[0][0])
}

// Replays reports whether a is a copy of b, even if shifted in time, rounded,
// or given a few more or fewer keys.
func Replays(a, b Typing) bool {
	near := func(series func([]stroke.Keystroke) []float32) bool {
		return dtw.Distance(series(a.Keystrokes), series(b.Keystrokes), 0) < replayWithin*float32(len(a.Keystrokes))
	}
	return near(dtw.Holds) && near(dtw.Gaps)
}

const formatVersion = 1

type stored struct {
	Version    int        `json:"version"`
	Keystrokes [][3]int64 `json:"keystrokes"` // key, and press and release in milliseconds
	Typed      []int16    `json:"typed"`
}

// Encode returns the stored form of a typing.
func (t Typing) Encode() []byte {
	s := stored{Version: formatVersion, Typed: t.Typed}
	for _, k := range t.Keystrokes {
		s.Keystrokes = append(s.Keystrokes, [3]int64{int64(k.Key), k.Press.Milliseconds(), k.Release.Milliseconds()})
	}
	text, _ := json.Marshal(s) // integers always encode
	return text
}

// Decode undoes Encode.
func Decode(text []byte) (Typing, error) {
	var s stored
	if json.Unmarshal(text, &s) != nil || s.Version != formatVersion {
		return Typing{}, errors.New("a stored typing is damaged, or from a newer console")
	}
	t := Typing{Typed: s.Typed}
	for _, k := range s.Keystrokes {
		t.Keystrokes = append(t.Keystrokes, stroke.Keystroke{Key: key.Key(k[0]), Press: milliseconds(float64(k[1])), Release: milliseconds(float64(k[2]))})
	}
	return t, nil
}
