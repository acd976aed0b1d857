package key

import "testing"

func TestNamesMatchEvdevNumbers(t *testing.T) {
	for name, want := range map[string]Key{
		"KeyA": 30, "KEYA": 30, "a": 30, "A": 30, "space": 57, " ": 57, "period": 52, ".": 52, "-": 12,
		"Digit0": 11, "caps_lock": 58, "Numpad0": 82, "F12": 88, "Delete": 111, "shift": 42,
		"MetaLeft": MetaLeft, "ArrowDown": ArrowDown, "AltRight": AltRight, "Unidentified": 0,
	} {
		if got, ok := Parse(name); !ok || got != want {
			t.Errorf("Parse(%q) = %d, %v; want %d", name, got, ok, want)
		}
	}
	for _, name := range []string{"", "KeyAA", "\xff"} {
		if _, ok := Parse(name); ok {
			t.Errorf("Parse(%q) succeeded", name)
		}
	}
	for k, name := range names() {
		if got, _ := Parse(name); got != k || k.Name() != name {
			t.Errorf("%s does not round-trip", name)
		}
	}
}

func TestSides(t *testing.T) {
	for want, text := range map[Side]string{
		Left: "`12345qwertasdfgzxcvb", Right: `67890-=yuiop[]\hjkl;'nm,./`, Neither: " \b",
	} {
		for _, r := range text {
			if k, _ := FromRune(r); k.Side() != want || !k.IsText() {
				t.Errorf("%q is on side %v, want text on %v", r, k.Side(), want)
			}
		}
	}
	for _, k := range []Key{Unidentified, Enter, Tab, ShiftLeft, ArrowLeft, 700} {
		if k.IsText() {
			t.Errorf("%s counts as text", k.Name())
		}
	}
}
