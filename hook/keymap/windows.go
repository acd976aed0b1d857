// Package keymap turns the key events of Windows and macOS into physical keys,
// numbered as Linux evdev does. It calls no system, so it is tested on all.
package keymap

// The flags of a KBDLLHOOKSTRUCT.
const (
	flagExtended = 0x01
	flagInjected = 0x10
	flagUp       = 0x80
)

const (
	vkPause  = 0x13
	vkPacket = 0xE7
)

// A WindowsEvent is the head of a KBDLLHOOKSTRUCT.
type WindowsEvent struct {
	VirtualKey, ScanCode, Flags uint32
}

// Down tells a press from a release.
func (e WindowsEvent) Down() bool { return e.Flags&flagUp == 0 }

// Injected reports whether a program made the event.
func (e WindowsEvent) Injected() bool { return e.Flags&flagInjected != 0 }

// Key is the physical key, found by scan code so that the layout plays no part.
// It is 0 for an event that stands for no key.
func (e WindowsEvent) Key() uint16 {
	switch {
	case e.VirtualKey == vkPacket:
		// Input methods put a character where the scan code belongs.
		return 0
	case e.ScanCode > 0xFF:
		// Windows makes these up: a left Control before AltGr, which would turn
		// text into shortcuts, and Shifts around the keypad.
		return 0
	case e.VirtualKey == vkPause:
		return 119 // Pause shares NumLock's scan code.
	case e.Flags&flagExtended != 0:
		return extendedKeys[e.ScanCode]
	case e.ScanCode <= 0x53, e.ScanCode >= 0x56 && e.ScanCode <= 0x58:
		return uint16(e.ScanCode) // evdev took its numbers from these scan codes.
	}
	return asianKeys[e.ScanCode]
}

// WithScanCode gives e the scan code that MapVirtualKey found for it, for
// senders that name only the virtual key.
func (e WindowsEvent) WithScanCode(mapped uint32) WindowsEvent {
	e.ScanCode = mapped & 0xFF
	if mapped>>8 == 0xE0 {
		e.Flags |= flagExtended
	}
	return e
}

var extendedKeys = [256]uint16{
	0x10: 165, 0x19: 163, 0x22: 164, 0x24: 166, // media
	0x20: 113, 0x2E: 114, 0x30: 115, // volume
	0x1C: 96, 0x35: 98, 0x45: 69, // keypad Enter and divide, NumLock
	0x1D: 97, 0x36: 54, 0x38: 100, // right Control, Shift and Alt
	0x37: 99, 0x5B: 125, 0x5C: 126, 0x5D: 127, // PrintScreen, Windows keys, menu
	0x48: 103, 0x4B: 105, 0x4D: 106, 0x50: 108, // arrows
	0x47: 102, 0x49: 104, 0x4F: 107, 0x51: 109, 0x52: 110, 0x53: 111, // Home to Delete
}

var asianKeys = [256]uint16{0x70: 93, 0x73: 89, 0x79: 92, 0x7B: 94, 0x7D: 124, 0x7E: 121}
