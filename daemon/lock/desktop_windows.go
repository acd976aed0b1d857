package lock

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/stillme/stillme/hook/winloop"
)

var (
	lockWorkStation = windows.NewLazySystemDLL("user32.dll").NewProc("LockWorkStation")

	wtsapi32          = windows.NewLazySystemDLL("wtsapi32.dll")
	querySession      = wtsapi32.NewProc("WTSQuerySessionInformationW")
	disconnectSession = wtsapi32.NewProc("WTSDisconnectSession")
	registerSession   = wtsapi32.NewProc("WTSRegisterSessionNotification")
	unregisterSession = wtsapi32.NewProc("WTSUnRegisterSessionNotification")
)

const (
	currentSession   = 0xFFFFFFFF
	sessionInfoEx    = 25
	sessionStateLock = 0
	wmSessionChange  = 0x02B1
)

// Desktop is the screen of this process's session.
func Desktop() Screen {
	return WindowsSession{ID: currentSession, Start: startDetached, Request: Request, Changes: ownSessionChanges}
}

func startDetached(command []string) error {
	cmd := exec.Command(command[0])
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: CommandLine(command)}
	return Start(cmd)
}

// CommandLine quotes a command for CreateProcess. A line for cmd.exe is passed
// as it was written, because cmd.exe does not read quotes as other programs do.
func CommandLine(command []string) string {
	if len(command) == 3 && strings.EqualFold(filepath.Base(command[0]), "cmd.exe") && strings.EqualFold(command[1], "/C") {
		return windows.EscapeArg(command[0]) + ` /S /C "` + command[2] + `"`
	}
	return windows.ComposeCommandLine(command)
}

// A WindowsSession is the Screen of any session. Its state comes from the
// session manager, which the session's own processes cannot deceive.
type WindowsSession struct {
	ID uint32
	// Start starts a program in the session, as its user.
	Start func(command []string) error
	// Request has the function Request called inside the session.
	Request func(ctx context.Context) error
	// Changes calls look at once, and then whenever the session may have
	// changed, until ctx is done.
	Changes func(ctx context.Context, look func()) error
}

// Request asks Windows to lock the session of this process. It works only from
// an interactive desktop, and its success proves nothing.
func Request(context.Context) error {
	if ok, _, err := lockWorkStation.Call(); uint32(ok) == 0 {
		return fmt.Errorf("Windows refused: %w", err) //nolint:staticcheck // a proper noun
	}
	return nil
}

// Ways ends with disconnecting, which shows the sign-in screen and leaves
// programs running. It works where a group policy has removed "Lock".
func (s WindowsSession) Ways(command []string) []Way {
	const patience = 5 * time.Second
	return append(commandWay(command, s.Start),
		Way{Name: "LockWorkStation", Request: s.Request, Patience: patience},
		Way{Name: "WTSDisconnectSession", Request: s.disconnect, Patience: patience, LastResort: true})
}

func (s WindowsSession) disconnect(context.Context) error {
	if ok, _, err := disconnectSession.Call(0, uintptr(s.ID), 0); uint32(ok) == 0 {
		return err
	}
	return nil
}

// Locked is also true of a session that is disconnected or switched away from.
func (s WindowsSession) Locked(context.Context) bool {
	var info *struct { // the head of a WTSINFOEXW, whose union is aligned to 8
		level, _         uint32
		id, state, flags uint32
	}
	var size uint32
	if ok, _, _ := querySession.Call(0, uintptr(s.ID), sessionInfoEx, uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size))); uint32(ok) == 0 {
		return false
	}
	defer windows.WTSFreeMemory(uintptr(unsafe.Pointer(info)))
	return info.level == 1 && (info.flags == sessionStateLock || info.state == windows.WTSDisconnected)
}

// Watch implements Screen.
func (s WindowsSession) Watch(ctx context.Context, changed func(locked bool)) error {
	return s.Changes(ctx, onlyChanges(func() bool { return s.Locked(ctx) }, changed))
}

func ownSessionChanges(ctx context.Context, look func()) error {
	return winloop.Run(ctx, func(window uintptr) (func(), error) {
		const thisSession = 0
		if ok, _, err := registerSession.Call(window, thisSession); uint32(ok) == 0 {
			return nil, fmt.Errorf("asking for session changes: %w", err)
		}
		look()
		return func() { winloop.Do(unregisterSession, window) }, nil
	}, func(message uint32) {
		if message == wmSessionChange {
			look()
		}
	})
}
