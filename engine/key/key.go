// Package key names the physical keys of a keyboard and says where they are.
package key

// A Key is a physical key, numbered as Linux evdev does. The layout plays no
// part: the key right of Tab is Q on AZERTY and Dvorak too.
//
// Key has no String method on purpose, so that no log line spells one out.
type Key uint16

// The keys that the engine treats specially. Parse gives the others.
const (
	Unidentified Key = 0
	Backspace    Key = 14
	Tab          Key = 15
	Enter        Key = 28
	ControlLeft  Key = 29
	ShiftLeft    Key = 42
	ShiftRight   Key = 54
	AltLeft      Key = 56
	Space        Key = 57
	ControlRight Key = 97
	AltRight     Key = 100
	ArrowUp      Key = 103
	ArrowLeft    Key = 105
	ArrowRight   Key = 106
	ArrowDown    Key = 108
	MetaLeft     Key = 125
	MetaRight    Key = 126
)

// TextLimit is greater than every text key, so that tables can be arrays.
const TextLimit = Space + 1

// A Side is a half of the keyboard.
type Side uint8

// Space, Backspace and the keys that write no text are on Neither side.
const (
	Neither Side = iota
	Left
	Right
)

func (s Side) String() string { return [...]string{"neither", "left", "right"}[s] }

// rows are the four rows of text keys. Numbers run on along each row.
var rows = [...]struct {
	first          Key
	plain, shifted string
	left           int // how many of the row's keys are on the left side
}{
	{2, "1234567890-=", "!@#$%^&*()_+", 5},
	{16, "qwertyuiop[]", "QWERTYUIOP{}", 5},
	{30, "asdfghjkl;'", `ASDFGHJKL:"`, 5},
	{44, "zxcvbnm,./", "ZXCVBNM<>?", 5},
}

const (
	backquote Key = 41
	backslash Key = 43
)

var sides = func() (s [TextLimit]Side) {
	for _, row := range rows {
		for i := range len(row.plain) {
			s[row.first+Key(i)] = Right
			if i < row.left {
				s[row.first+Key(i)] = Left
			}
		}
	}
	s[backquote], s[backslash] = Left, Right
	return s
}()

// Side is Left for the keys up to 5, T, G and B, and Right for the other
// letters, digits and punctuation.
func (k Key) Side() Side {
	if k >= TextLimit {
		return Neither
	}
	return sides[k]
}

// IsText reports whether k is a letter, digit, punctuation, Space or Backspace
// of the main block.
func (k Key) IsText() bool { return k.Side() != Neither || k == Space || k == Backspace }

// MakesShortcut reports whether holding k turns other keys into commands.
// Shift does not, nor does right Alt, which is AltGr on most layouts.
func (k Key) MakesShortcut() bool {
	return k == ControlLeft || k == ControlRight || k == AltLeft || k == MetaLeft || k == MetaRight
}

// Position is a text key's centre on an ANSI keyboard, in key widths from the
// centre of Backquote, with y growing towards the typist.
func (k Key) Position() (x, y float64) {
	for r, row := range rows {
		if k >= row.first && k < row.first+Key(len(row.plain)) {
			return [...]float64{1, 1.5, 1.75, 2.25}[r] + float64(k-row.first), float64(r)
		}
	}
	switch k {
	case Backspace:
		return 13.5, 0
	case backslash:
		return 13.75, 1
	case Space:
		return 6.5, 4
	}
	return 0, 0
}
