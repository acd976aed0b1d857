package keymap_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/hook/keymap"
)

func name(k uint16) string { return key.Key(k).Name() }

func TestWindowsKeys(t *testing.T) {
	type event = keymap.WindowsEvent
	for _, c := range []struct {
		about string
		event event
		want  string
	}{
		{"Q on a US layout", event{VirtualKey: 'Q', ScanCode: 0x10}, "KeyQ"},
		{"the same key on AZERTY", event{VirtualKey: 'A', ScanCode: 0x10}, "KeyQ"},
		{"a remote desktop's key", event{VirtualKey: 'M', ScanCode: 0x32, Flags: 0x10}, "KeyM"},
		{"an input method's character", event{VirtualKey: 0xE7, ScanCode: '1', Flags: 0x10}, "Unidentified"},
		{"the Control that Windows adds to AltGr", event{VirtualKey: 0xA2, ScanCode: 0x21D}, "Unidentified"},
		{"AltGr", event{VirtualKey: 0xA5, ScanCode: 0x38, Flags: 0x21}, "AltRight"},
		{"right Shift, marked as extended", event{VirtualKey: 0xA1, ScanCode: 0x36, Flags: 1}, "ShiftRight"},
		{"an arrow", event{VirtualKey: 0x25, ScanCode: 0x4B, Flags: 1}, "ArrowLeft"},
		{"its twin on the keypad", event{VirtualKey: 0x25, ScanCode: 0x4B}, "Numpad4"},
		{"a media key that shares Q's code", event{VirtualKey: 0xB1, ScanCode: 0x10, Flags: 1}, "MediaTrackPrevious"},
		{"Pause", event{VirtualKey: 0x13, ScanCode: 0x45}, "Pause"},
		{"NumLock", event{VirtualKey: 0x90, ScanCode: 0x45, Flags: 1}, "NumLock"},
		{"the ISO key", event{VirtualKey: 0xE2, ScanCode: 0x56}, "IntlBackslash"},
		{"yen", event{VirtualKey: 0xDC, ScanCode: 0x7D}, "IntlYen"},
		{"a virtual key alone", event{VirtualKey: 0x5B}.WithScanCode(0xE05B), "MetaLeft"},
	} {
		if got := name(c.event.Key()); got != c.want {
			t.Errorf("%s: got %s, want %s", c.about, got, c.want)
		}
	}
}

func TestMacKeysLieInTheirRows(t *testing.T) {
	for row, codes := range map[string][]int64{
		"`1234567890-=\b":  {50, 18, 19, 20, 21, 23, 22, 26, 28, 25, 29, 27, 24, 51},
		"\tqwertyuiop[]\\": {48, 12, 13, 14, 15, 17, 16, 32, 34, 31, 35, 33, 30, 42},
		"asdfghjkl;'\n":    {0, 1, 2, 3, 5, 4, 38, 40, 37, 41, 39, 36},
		"zxcvbnm,./ ":      {6, 7, 8, 9, 11, 45, 46, 43, 47, 44, 49},
	} {
		for i, r := range row {
			want, _ := key.FromRune(r)
			if got, down := (keymap.MacEvent{Type: keymap.MacKeyDown, KeyCode: codes[i]}).Key(); got != uint16(want) || !down {
				t.Errorf("%q: got %s", r, name(got))
			}
		}
	}
	arrows := strings.Fields("ArrowLeft ArrowRight ArrowDown ArrowUp")
	seen := map[uint16]bool{}
	for code := int64(-1); code < 300; code++ {
		k, _ := keymap.MacEvent{Type: keymap.MacKeyUp, KeyCode: code}.Key()
		if k != 0 && (seen[k] || name(k) == "Unidentified") || code >= 123 && code <= 126 && name(k) != arrows[code-123] {
			t.Errorf("code %d: got %s", code, name(k))
		}
		seen[k] = true
	}
}

func TestMacModifiersAndRepeats(t *testing.T) {
	type event = keymap.MacEvent
	const changed, shift = keymap.MacFlagsChanged, 1 << 17
	for _, c := range []struct {
		about string
		event event
		want  string
		down  bool
	}{
		{"left Shift", event{Type: changed, KeyCode: 56, Flags: shift | 0x102}, "ShiftLeft", true},
		{"left Shift let go while right is held", event{Type: changed, KeyCode: 56, Flags: shift | 0x104}, "ShiftLeft", false},
		{"Shift with no side", event{Type: changed, KeyCode: 56, Flags: shift}, "ShiftLeft", true},
		{"Command let go", event{Type: changed, KeyCode: 55, Flags: 0x100}, "MetaLeft", false},
		{"Caps Lock", event{Type: changed, KeyCode: 57, Flags: 1 << 16}, "Unidentified", false},
		{"a change of flags with no key", event{Type: changed}, "Unidentified", false},
		{"auto-repeat", event{Type: keymap.MacKeyDown, Repeat: true}, "Unidentified", false},
	} {
		if got, down := c.event.Key(); name(got) != c.want || down != c.down {
			t.Errorf("%s: got %s, %v", c.about, name(got), down)
		}
	}
}

func TestMacTimeReadsNanosecondsOrTicks(t *testing.T) {
	silicon := keymap.MacTimebase{Numer: 125, Denom: 3}
	for _, now := range []time.Duration{time.Minute, 3 * 365 * 24 * time.Hour} {
		pressed := now - 2*time.Millisecond
		for stamp, want := range map[uint64]time.Duration{uint64(pressed): pressed, uint64(pressed) / 125 * 3: pressed, 0: now} {
			if got := silicon.Time(stamp, now); got != want {
				t.Errorf("stamp %d at %v: got %v, want %v", stamp, now, got, want)
			}
		}
	}
}
