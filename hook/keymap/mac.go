package keymap

import "time"

// The CGEventTypes of the keyboard.
const (
	MacKeyDown      = 10
	MacKeyUp        = 11
	MacFlagsChanged = 12
)

// A MacEvent is what a Quartz event says about its key.
type MacEvent struct {
	Type    uint32
	KeyCode int64 // a position, whatever the layout
	Flags   uint64
	Repeat  bool
}

// Key is the physical key and whether it went down. It is 0 for an auto-repeat
// and for an event that is no press or release.
func (e MacEvent) Key() (key uint16, down bool) {
	if e.Repeat || e.KeyCode < 0 || e.KeyCode >= int64(len(macKeys)) {
		return 0, false
	}
	if e.Type == MacKeyDown || e.Type == MacKeyUp {
		return macKeys[e.KeyCode], e.Type == MacKeyDown
	}
	// Modifiers report only that the flags changed. Caps Lock is left out,
	// because its flag follows the light and not the key.
	m, ok := macModifiers[e.KeyCode]
	if !ok || e.Type != MacFlagsChanged {
		return 0, false
	}
	if e.Flags&sidedFlags == 0 {
		return m.key, e.Flags&m.either != 0 // Remote desktops may name no side.
	}
	return m.key, e.Flags&m.sided != 0
}

// sidedFlags are the NX_DEVICE…KEYMASK bits of IOLLEvent.h.
const sidedFlags = 0x207F

var macModifiers = map[int64]struct {
	key           uint16
	sided, either uint64
}{
	0x38: {42, 0x0002, 1 << 17}, 0x3C: {54, 0x0004, 1 << 17}, // Shift
	0x3B: {29, 0x0001, 1 << 18}, 0x3E: {97, 0x2000, 1 << 18}, // Control
	0x3A: {56, 0x0020, 1 << 19}, 0x3D: {100, 0x0040, 1 << 19}, // Option
	0x37: {125, 0x0008, 1 << 20}, 0x36: {126, 0x0010, 1 << 20}, // Command
}

// macKeys is indexed by the kVK constants of HIToolbox's Events.h.
var macKeys = [128]uint16{
	0x00: 30, 31, 32, 33, 35, 34, 44, 45, // A S D F H G Z X
	0x08: 46, 47, 86, 48, 16, 17, 18, 19, // C V § B Q W E R
	0x10: 21, 20, 2, 3, 4, 5, 7, 6, // Y T 1 2 3 4 6 5
	0x18: 13, 10, 8, 12, 9, 11, 27, 24, // = 9 7 - 8 0 ] O
	0x20: 22, 26, 23, 25, 28, 38, 36, 40, // U [ I P Return L J '
	0x28: 37, 39, 43, 51, 53, 49, 50, 52, // K ; \ , / N M .
	0x30: 15, 57, 41, 14, 0x35: 1, // Tab Space ` Delete Escape
	0x41: 83, 0x43: 55, 0x45: 78, 0x47: 69, 0x4B: 98, 96, 0x4E: 74, 0x51: 117, // keypad signs
	0x52: 82, 79, 80, 81, 75, 76, 77, 71, 0x5B: 72, 73, // keypad digits
	0x5D: 124, 89, 121, 0x66: 123, 0x68: 122, // Japanese keyboards
	0x60: 63, 64, 65, 61, 66, 67, 0x67: 87, 0x6D: 68, 127, 88, 0x76: 62, 0x78: 60, 0x7A: 59, // F1 to F12, menu
	0x72: 110, 102, 104, 111, 0x77: 107, 0x79: 109, // Help to Page Down
	0x7B: 105, 106, 108, 103, // arrows
}

// A MacTimebase is a mach_timebase_info: nanoseconds per tick, as a fraction.
type MacTimebase struct{ Numer, Denom uint32 }

// Time reads an event's timestamp, given the uptime now. Apple documents
// nanoseconds, but on Apple silicon some events carry ticks of about 42 ns, and
// a program's own events may carry nothing. So it takes the reading that lies
// near the present, or else the present.
func (b MacTimebase) Time(stamp uint64, now time.Duration) time.Duration {
	const latest = 5 * time.Second
	for _, t := range [...]time.Duration{time.Duration(stamp), time.Duration(stamp * uint64(b.Numer) / uint64(b.Denom))} {
		if t <= now && t > now-latest {
			return t
		}
	}
	return now
}
