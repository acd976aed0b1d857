package hook

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/stillme/stillme/hook/keymap"
	"github.com/stillme/stillme/hook/winloop"
)

var (
	user32           = windows.NewLazySystemDLL("user32.dll")
	setWindowsHook   = user32.NewProc("SetWindowsHookExW")
	unhookWindows    = user32.NewProc("UnhookWindowsHookEx")
	callNextHook     = user32.NewProc("CallNextHookEx")
	setWinEventHook  = user32.NewProc("SetWinEventHook")
	unhookWinEvent   = user32.NewProc("UnhookWinEvent")
	registerRawInput = user32.NewProc("RegisterRawInputDevices")
	mapVirtualKey    = user32.NewProc("MapVirtualKeyW")

	kernel32          = windows.NewLazySystemDLL("kernel32.dll")
	setThreadPriority = kernel32.NewProc("SetThreadPriority")
)

const (
	whKeyboardLL         = 13
	wmInput              = 0x00FF
	ridevInputSink       = 0x100
	eventForeground      = 0x0003
	eventDesktopSwitch   = 0x0020
	mapToExtendedScan    = 4 // MAPVK_VK_TO_VSC_EX
	priorityTimeCritical = 15
)

// deafAfter is how long the hook must have been silent for raw input to prove
// that it is gone. The hook hears of each key before raw input does.
const deafAfter = 500 * time.Millisecond

// Desktop captures the keys of this process's desktop with a low-level keyboard
// hook, which needs no administrator's rights. One can run at a time.
func Desktop() Source { return lowLevelSource{} }

type lowLevelSource struct{}

// A lowLevelHook belongs to the thread of its message loop.
type lowLevelHook struct {
	relay  *relay
	handle uintptr
	heard  time.Duration // when the hook was last called or installed
}

// running is how the callbacks, which get no argument of ours, find the hook.
var running atomic.Pointer[lowLevelHook]

func (lowLevelSource) Run(ctx context.Context, sink Sink) error {
	h := &lowLevelHook{relay: newRelay(sink)}
	defer h.relay.close()
	if !running.CompareAndSwap(nil, h) {
		return errors.New("this process is capturing keys already")
	}
	defer running.Store(nil)
	if err := winloop.Run(ctx, h.start, h.message); err != nil {
		return hookRefused(err)
	}
	return nil
}

func hookRefused(err error) *Fault {
	return &Fault{
		Cause: "Windows refused the keyboard hook (" + err.Error() + ")",
		Cure:  "run stillme on a signed-in desktop, and allow it in your antivirus",
	}
}

func (h *lowLevelHook) start(window uintptr) (stop func(), err error) {
	// Windows removes a slow hook without notice. Raw input goes on arriving, so
	// it is the witness; its contents are never read.
	keyboards := struct { // RAWINPUTDEVICE
		usagePage, usage uint16
		flags            uint32
		target           uintptr
	}{1, 6, ridevInputSink, window}
	if ok, _, err := registerRawInput.Call(uintptr(unsafe.Pointer(&keyboards)), 1, unsafe.Sizeof(keyboards)); uint32(ok) == 0 {
		return nil, err
	}
	if err := h.install(); err != nil {
		return nil, err
	}
	winloop.Do(setThreadPriority, uintptr(windows.CurrentThread()), priorityTimeCritical)
	foreground := winloop.Do(setWinEventHook, eventForeground, eventForeground, 0, onWinEvent(), 0, 0, 0)
	desktop := winloop.Do(setWinEventHook, eventDesktopSwitch, eventDesktopSwitch, 0, onWinEvent(), 0, 0, 0)
	h.relay.health(blindSpot())
	return func() {
		winloop.Do(unhookWinEvent, foreground)
		winloop.Do(unhookWinEvent, desktop)
		winloop.Do(unhookWindows, h.handle)
		winloop.Do(setThreadPriority, uintptr(windows.CurrentThread()), 0)
	}, nil
}

// install puts the hook at the head of the chain, in place of any earlier one.
func (h *lowLevelHook) install() error {
	h.heard = Now()
	var module windows.Handle
	if err := windows.GetModuleHandleEx(windows.GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT, nil, &module); err != nil {
		return err
	}
	handle, _, err := setWindowsHook.Call(whKeyboardLL, onKey(), uintptr(module), 0)
	if handle == 0 {
		return err
	}
	if h.handle != 0 && h.handle != handle {
		winloop.Do(unhookWindows, h.handle)
	}
	h.handle = handle
	return nil
}

func (h *lowLevelHook) message(message uint32) {
	if message != wmInput || Now()-h.heard < deafAfter {
		return
	}
	if err := h.install(); err != nil {
		h.relay.health(hookRefused(err))
		return
	}
	h.relay.health(blindSpot())
}

var onKey = sync.OnceValue(func() uintptr {
	return windows.NewCallback(func(code, w uintptr, raw *keymap.WindowsEvent) uintptr {
		if int32(code) == 0 { // HC_ACTION
			h, e := running.Load(), *raw
			h.heard = Now()
			if e.ScanCode == 0 {
				e = e.WithScanCode(uint32(winloop.Do(mapVirtualKey, uintptr(e.VirtualKey), mapToExtendedScan)))
			}
			h.relay.key(Event{Key: e.Key(), Down: e.Down(), Time: h.heard, Injected: e.Injected()})
		}
		return winloop.Do(callNextHook, 0, code, w, uintptr(unsafe.Pointer(raw)))
	})
})

var onWinEvent = sync.OnceValue(func() uintptr {
	return windows.NewCallback(func(_, event, _, _, _, _, _ uintptr) uintptr {
		// Ctrl+Alt+Delete and elevation prompts take the releases to another
		// desktop, so a switch is reported even if all is well.
		if r, fault := running.Load().relay, blindSpot(); fault != r.fault || uint32(event) == eventDesktopSwitch {
			r.health(fault)
		}
		return 0
	})
})
