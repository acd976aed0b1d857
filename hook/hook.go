// Package hook captures presses and releases of physical keys, with the
// operating system's own timestamps. It only listens: no source can delay,
// change or swallow a key, and none translates keys into text.
package hook

import (
	"context"
	"time"
)

// An Event is one press or release of a physical key. Sources drop auto-repeat,
// so a held key is one press and one release.
type Event struct {
	// Key is the key's position, numbered as Linux evdev does on every OS.
	Key  uint16
	Down bool
	// Time is the OS timestamp. Its origin is arbitrary, but within one run of
	// a Source it does not wrap, and setting the wall clock does not move it.
	Time time.Duration
	// Device names the keyboard, or is empty where the OS does not say.
	Device string
	// Injected reports that software made the event. People on a remote
	// desktop type that way, so it is no reason to ignore the event.
	Injected bool
}

// A Fault says why keys cannot be seen and what the user can do about it.
type Fault struct {
	Cause string
	Cure  string
}

func (f *Fault) Error() string { return f.Cause + ": " + f.Cure }

// A Sink receives what a Source sees. Its methods are called one at a time,
// in order, and should return quickly.
type Sink interface {
	Key(Event)
	// Health is called with nil when capture starts or recovers, and with the
	// fault when it stops for a reason that may pass. Releases may have been
	// lost around either call, so keys still held should be forgotten.
	Health(*Fault)
}

// A Source captures keys.
type Source interface {
	// Run feeds sink until ctx is done, and then returns nil. It recovers by
	// itself from what it can, and returns an error, usually a *Fault, only
	// when there is nothing left to wait for, such as no display at all.
	Run(ctx context.Context, sink Sink) error
}

// Funcs is a Sink made of two functions, either of which may be nil.
type Funcs struct {
	OnKey    func(Event)
	OnHealth func(*Fault)
}

// Key calls OnKey.
func (f Funcs) Key(e Event) {
	if f.OnKey != nil {
		f.OnKey(e)
	}
}

// Health calls OnHealth.
func (f Funcs) Health(fault *Fault) {
	if f.OnHealth != nil {
		f.OnHealth(fault)
	}
}
