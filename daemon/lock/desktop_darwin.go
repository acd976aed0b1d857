package lock

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/stillme/stillme/hook/quartz"
)

// Desktop is the screen of this process's user.
func Desktop() Screen { return MacSession{UID: os.Getuid(), Start: startDetached, Request: Request} }

func startDetached(command []string) error { return Start(exec.Command(command[0], command[1:]...)) }

// A MacSession is the Screen of any user who is logged in graphically.
type MacSession struct {
	UID int
	// Start starts a program in the session, as its user.
	Start func(command []string) error
	// Request has the function Request called inside the session.
	Request func(ctx context.Context) error
}

// Request asks macOS to lock the session of this process. There is no public
// call for that; this one is behind the Apple menu's Lock Screen.
func Request(context.Context) error {
	var lockScreen func()
	err := quartz.Bind("/System/Library/PrivateFrameworks/login.framework/Versions/Current/login",
		map[string]any{"SACLockScreenImmediate": &lockScreen})
	if err == nil {
		lockScreen()
	}
	return err
}

// Ways falls back on the display's sleep, which locks only if the Mac is set to
// ask for the password at once. If it is not, the lock goes unconfirmed.
func (s MacSession) Ways(command []string) []Way {
	sleepDisplay := func(context.Context) error { return s.Start([]string{"/usr/bin/pmset", "displaysleepnow"}) }
	return append(commandWay(command, s.Start),
		Way{Name: "SACLockScreenImmediate", Request: s.Request},
		Way{Name: "display sleep", Request: sleepDisplay, Patience: 8 * time.Second})
}

// Locked is also true while another user has the screen.
func (s MacSession) Locked(context.Context) bool {
	logins, _ := quartz.Logins()
	return slices.ContainsFunc(logins, func(l quartz.Login) bool { return l.UID == s.UID && l.Locked })
}

// Watch looks once a second. The notifications that macOS posts are
// undocumented and any program can forge them.
func (s MacSession) Watch(ctx context.Context, changed func(locked bool)) error {
	look := onlyChanges(func() bool { return s.Locked(ctx) }, changed)
	for tick := time.Tick(time.Second); ; {
		look()
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
	}
}
