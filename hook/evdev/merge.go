// Package evdev reads keyboards from the Linux kernel, below X11, Wayland and
// the console alike. It needs root, and cannot see keys that never pass through
// the kernel, such as those of XTEST, VNC and xrdp.
package evdev

import (
	"cmp"
	"slices"
	"time"

	"github.com/stillme/stillme/hook"
)

// A keyboard is one input device.
type keyboard struct {
	name string
	// virtual reports that a program made the device through uinput.
	virtual bool
}

type rawKey struct {
	from *keyboard
	key  uint16
	down bool
	time time.Duration
}

// echoWithin is how long after a real key a virtual one is taken for its copy.
// Remappers hold some keys back until they can tell a tap from a hold.
const echoWithin = 500 * time.Millisecond

// A merger makes one stream of several keyboards. A remapper that grabs the
// real keyboard leaves only its virtual one visible, and that is passed on. One
// that does not shows each key twice, perhaps as another key, and the real one
// is kept for its true position and timing.
type merger struct {
	// holder is the keyboard whose press of each key was passed on.
	holder    [hook.MaxKey + 1]*keyboard
	echoUntil time.Duration
}

// merge sorts a batch by time and passes on what counts.
func (m *merger) merge(batch []rawKey, sink hook.Sink) {
	slices.SortStableFunc(batch, func(a, b rawKey) int { return cmp.Compare(a.time, b.time) })
	for _, k := range batch {
		if !k.from.virtual {
			m.echoUntil = k.time + echoWithin
		}
		holder := &m.holder[k.key]
		switch {
		case !k.down && *holder == k.from:
			*holder = nil
		case k.down && (!k.from.virtual || k.time >= m.echoUntil):
			*holder = k.from
		default:
			continue
		}
		sink.Key(hook.Event{Key: k.key, Down: k.down, Time: k.time, Device: k.from.name, Injected: k.from.virtual})
	}
}
