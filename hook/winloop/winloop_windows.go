// Package winloop runs a Windows message loop around a hidden window, which is
// how a program without a user interface hears of input and session changes.
package winloop

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	user32          = windows.NewLazySystemDLL("user32.dll")
	registerClass   = user32.NewProc("RegisterClassW")
	createWindow    = user32.NewProc("CreateWindowExW")
	destroyWindow   = user32.NewProc("DestroyWindow")
	defWindowProc   = user32.NewProc("DefWindowProcW")
	getMessage      = user32.NewProc("GetMessageW")
	dispatchMessage = user32.NewProc("DispatchMessageW")
	postMessage     = user32.NewProc("PostMessageW")
)

const (
	hwndMessage = ^uintptr(2) // HWND_MESSAGE, -3
	wmWake      = 0x8000      // WM_APP
)

// handlers holds each window's func(message uint32). Callbacks are never freed,
// so all windows share one.
var handlers sync.Map

var class = sync.OnceValues(func() (*uint16, error) {
	wc := struct { // WNDCLASSW
		style                          uint32
		proc                           uintptr
		classExtra, windowExtra        int32
		instance, icon, cursor, ground uintptr
		menu, name                     *uint16
	}{name: windows.StringToUTF16Ptr("stillme")}
	wc.proc = windows.NewCallback(func(window, message, w, l uintptr) uintptr {
		if handle, ok := handlers.Load(window); ok {
			handle.(func(uint32))(uint32(message))
		}
		result, _, _ := defWindowProc.Call(window, message, w, l)
		return result
	})
	if ok, _, err := registerClass.Call(uintptr(unsafe.Pointer(&wc))); uint16(ok) == 0 {
		return nil, fmt.Errorf("registering a window class: %w", err)
	}
	return wc.name, nil
})

// Run makes the window, calls start, and passes the window's messages to handle
// until ctx is done. Then it calls the stop that start returned. All of them,
// and any hook that start installs, run on one thread.
func Run(ctx context.Context, start func(window uintptr) (stop func(), err error), handle func(message uint32)) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	name, err := class()
	if err != nil {
		return err
	}
	window, _, err := createWindow.Call(0, uintptr(unsafe.Pointer(name)), 0, 0, 0, 0, 0, 0, hwndMessage, 0, 0, 0)
	if window == 0 {
		return fmt.Errorf("creating a window: %w", err)
	}
	defer Do(destroyWindow, window)
	handlers.Store(window, handle)
	defer handlers.Delete(window)

	stop, err := start(window)
	if err != nil {
		return err
	}
	defer stop()
	defer context.AfterFunc(ctx, func() { Do(postMessage, window, wmWake, 0, 0) })()

	// Only ctx ends the loop: another program could post a WM_QUIT.
	var msg [8]uint64 // room for a MSG, which only Windows reads
	for ctx.Err() == nil {
		if result, _, err := getMessage.Call(uintptr(unsafe.Pointer(&msg)), 0, 0, 0); int32(result) == -1 {
			return fmt.Errorf("waiting for a message: %w", err)
		}
		Do(dispatchMessage, uintptr(unsafe.Pointer(&msg)))
	}
	return nil
}

// Do calls a function that has no failure worth acting on, and gives its result.
//
//go:uintptrescapes
func Do(proc *windows.LazyProc, args ...uintptr) uintptr {
	result, _, _ := proc.Call(args...)
	return result
}
