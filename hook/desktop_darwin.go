package hook

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/stillme/stillme/hook/keymap"
	"github.com/stillme/stillme/hook/quartz"
)

const (
	sessionEventTap = 1 // sees remote control too, and only this session's keys
	headInsert      = 0
	listenOnly      = 1

	fieldAutorepeat = 8
	fieldKeycode    = 9
	fieldSourcePID  = 41

	runLoopFinished = 1
)

const (
	// lookEvery paces the checks of permission and Secure Input, whose changes
	// macOS does not announce.
	lookEvery = time.Second
	// secureInputPatience lets a password be typed without raising a fault.
	secureInputPatience = 30 * time.Second
)

// NoInputMonitoring is the fault of a Mac that has not allowed capture.
var NoInputMonitoring = &Fault{
	Cause: "macOS has not allowed stillme to monitor input",
	Cure: "turn on stillme (or the terminal that runs it) in System Settings > Privacy & Security > Input Monitoring; " +
		"after an update, remove it from that list and add it again",
}

// Desktop captures the keys of this process's login session with a listen-only
// event tap. One can run at a time. Without permission Run returns
// NoInputMonitoring, since macOS applies a grant only to a new process.
func Desktop() Source { return tapSource{} }

type tapSource struct{}

// An eventTap belongs to the thread of its run loop.
type eventTap struct {
	*quartz.API
	relay       *relay
	port        quartz.Ref
	timebase    keymap.MacTimebase
	secureSince time.Time // zero while Secure Input is off
}

// running is how the callback finds the tap without a Go pointer passing through C.
var running atomic.Pointer[eventTap]

func (tapSource) Run(ctx context.Context, sink Sink) error {
	api, err := quartz.Load()
	if err != nil {
		return &Fault{Cause: err.Error(), Cure: "use macOS 12 or later"}
	}
	t := &eventTap{API: api, relay: newRelay(sink), timebase: keymap.MacTimebase{Numer: 1, Denom: 1}}
	defer t.relay.close()
	if !running.CompareAndSwap(nil, t) {
		return errors.New("this process is capturing keys already")
	}
	defer running.Store(nil)
	t.MachTimebaseInfo(&t.timebase)

	// Without permission a tap is still made, but hears only the modifiers.
	if !t.CGPreflightListenEventAccess() && !t.CGRequestListenEventAccess() {
		return NoInputMonitoring
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for ctx.Err() == nil {
		if err := t.listen(ctx); err != nil {
			return err
		}
	}
	return nil
}

// listen makes a tap and serves it until ctx is done or the tap dies.
func (t *eventTap) listen(ctx context.Context) error {
	const mask = 1<<keymap.MacKeyDown | 1<<keymap.MacKeyUp | 1<<keymap.MacFlagsChanged
	t.port = t.CGEventTapCreate(sessionEventTap, headInsert, listenOnly, mask, onEvent(), 0)
	if t.port == 0 {
		return &Fault{Cause: "macOS refused the event tap", Cure: "run stillme in a graphical login, and " + NoInputMonitoring.Cure}
	}
	defer t.CFRelease(t.port)
	defer t.CFMachPortInvalidate(t.port)
	source, mode := t.CFMachPortCreateRunLoopSource(0, t.port, 0), t.NewString("stillme")
	defer t.CFRelease(mode)
	if source == 0 {
		return errors.New("macOS made no run loop source for the event tap")
	}
	defer t.CFRelease(source)
	t.CFRunLoopAddSource(t.CFRunLoopGetCurrent(), source, mode)
	t.relay.health(t.relay.fault)

	for ctx.Err() == nil {
		if t.CFRunLoopRunInMode(mode, lookEvery.Seconds(), false) == runLoopFinished {
			time.Sleep(lookEvery) // so that a tap that dies at once does not spin
			break
		}
		if !t.CGPreflightListenEventAccess() {
			return NoInputMonitoring
		}
		if !t.CGEventTapIsEnabled(t.port) {
			break // after sleep, or a callback that was slow
		}
		t.watchSecureInput()
	}
	return nil
}

func (t *eventTap) watchSecureInput() {
	on := t.IsSecureEventInputEnabled()
	switch {
	case on && t.secureSince.IsZero():
		t.secureSince = time.Now()
	case on && t.relay.fault == nil && time.Since(t.secureSince) > secureInputPatience:
		t.secureSince = time.Now() // so that a locked screen is asked about seldom
		if fault := SecureInput(); fault != nil {
			t.relay.health(fault)
		}
	case !on && !t.secureSince.IsZero():
		t.secureSince = time.Time{}
		t.relay.health(nil) // It hid the release of the key that left the field.
	}
}

// SecureInput is the fault to report while Secure Input hides the keys. It is
// nil when the screen is locked, because then Secure Input is as it should be.
func SecureInput() *Fault {
	logins, _ := quartz.Logins()
	for _, login := range logins {
		if login.Locked {
			continue
		}
		holder := "a program"
		if process, err := unix.SysctlKinfoProc("kern.proc.pid", login.SecureInputPID); err == nil && login.SecureInputPID != 0 {
			holder = unix.ByteSliceToString(process.Proc.P_comm[:])
		}
		return &Fault{
			Cause: holder + " has turned on Secure Input, which hides all keys",
			Cure:  "leave the password field, turn off the terminal's Secure Keyboard Entry, or quit that program; if it sticks, lock and unlock the screen",
		}
	}
	return nil
}

var onEvent = sync.OnceValue(func() uintptr {
	return purego.NewCallback(func(_ uintptr, kind uint32, event, _ uintptr) uintptr {
		if kind >= keymap.MacKeyDown && kind <= keymap.MacFlagsChanged {
			running.Load().key(kind, quartz.Ref(event))
		}
		return event
	})
})

func (t *eventTap) key(kind uint32, event quartz.Ref) {
	key, down := keymap.MacEvent{
		Type:    kind,
		KeyCode: t.CGEventGetIntegerValueField(event, fieldKeycode),
		Flags:   t.CGEventGetFlags(event),
		Repeat:  kind == keymap.MacKeyDown && t.CGEventGetIntegerValueField(event, fieldAutorepeat) != 0,
	}.Key()
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_UPTIME_RAW, &uptime) // It fails only for an unknown clock.
	t.relay.key(Event{
		Key:      key,
		Down:     down,
		Time:     t.timebase.Time(t.CGEventGetTimestamp(event), time.Duration(uptime.Nano())),
		Injected: t.CGEventGetIntegerValueField(event, fieldSourcePID) != 0,
	})
}
