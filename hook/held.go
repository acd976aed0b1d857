package hook

// MaxKey is the highest key number, evdev's KEY_MAX.
const MaxKey = 0x2ff

// Held is the set of keys that are down. Sources use it to drop auto-repeat.
// The zero value holds no key.
type Held [MaxKey/64 + 1]uint64

// Change records a press or release and reports whether it is news: false for
// a press of a key already down, or a release of a key that is not.
func (h *Held) Change(key uint16, down bool) bool {
	if key > MaxKey {
		return false
	}
	word, bit := &h[key/64], uint64(1)<<(key%64)
	if (*word&bit != 0) == down {
		return false
	}
	*word ^= bit
	return true
}
