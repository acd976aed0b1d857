package lock

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/stillme/stillme/daemon/logind"
	"github.com/stillme/stillme/hook/x11"
)

// Desktop gives the screen of this process's own desktop, which it finds by the
// environment at each use.
func Desktop() Screen { return &desktop{wake: make(chan struct{}, 1)} }

type desktop struct {
	savers savers
	// wake makes Watch look again.
	wake chan struct{}

	mu sync.Mutex
	// lockerSince is when a locker's process was first seen, and lockerUp
	// whether it has since been seen to hold the screen.
	lockerSince time.Time
	lockerUp    bool
	// unknownUp follows a locker that we started and know nothing else about.
	unknownUp func(context.Context) bool
}

// settle is how long a Wayland locker must live to count. Nothing can ask a
// compositor whether it is locked, but a locker that it refuses exits at once.
const settle = 500 * time.Millisecond

func onX11() bool { return !x11.UnderWayland(os.Getenv) && os.Getenv("DISPLAY") != "" }

func (d *desktop) Ways(command []string) []Way {
	var ways []Way
	if len(command) > 0 {
		ways = append(ways, d.commandWay("lock_command", command))
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if s, ok := login(ctx); ok {
		ways = append(ways, d.logindWay(s.ID))
	}
	for _, s := range d.savers.running(ctx) {
		ways = append(ways, Way{Name: s.name, Confirm: d.confirm,
			Request: func(ctx context.Context) error { return d.savers.lock(ctx, s) }})
	}
	for _, l := range lockers {
		path, err := exec.LookPath(l.name)
		if err != nil || l.args == nil || !l.fits() {
			continue
		}
		w := d.commandWay(l.name, append([]string{path}, l.args...))
		start := w.Request
		w.Request = func(ctx context.Context) error {
			if findLocker() != 0 {
				return nil // an earlier way is only slow, and two lockers would each want the password
			}
			return start(ctx)
		}
		ways = append(ways, w)
	}
	return ways
}

// login gives the logind session, unless it shows some other display than ours.
func login(ctx context.Context) (logind.Session, bool) {
	s, err := logind.Get(ctx, cmp.Or(os.Getenv("XDG_SESSION_ID"), "auto"))
	elsewhere := onX11() && (s.Type == "wayland" || s.Display != "" && !sameDisplay(s.Display, os.Getenv("DISPLAY")))
	return s, err == nil && !elsewhere
}

func sameDisplay(a, b string) bool { return strings.TrimSuffix(a, ".0") == strings.TrimSuffix(b, ".0") }

func grabbed(ctx context.Context) bool {
	conn, err := x11.Dial(ctx, os.Getenv("DISPLAY"), x11.Authority(os.Getenv))
	if err != nil {
		return false
	}
	defer conn.Close()
	held, _ := conn.KeyboardGrabbed()
	return held
}

// confirm asks more than Locked does: on X11 a lock that leaves the keyboard
// free is no lock, whatever the hints say.
func (d *desktop) confirm(ctx context.Context) bool {
	ok := d.Locked(ctx) && (!onX11() || grabbed(ctx))
	if ok {
		nudge(d.wake)
	}
	return ok
}

// lockerPatience allows for a locker that is slow to start on a busy machine.
const lockerPatience = 6 * time.Second

// logindWay gives up early if nothing stirs, as often nothing is listening.
func (d *desktop) logindWay(id string) Way {
	return Way{Name: "logind", Patience: lockerPatience, Confirm: d.confirm, Request: func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		if err := logind.Lock(ctx, id); err != nil {
			return err
		}
		for s := d.look(ctx); !s.locked && s.locker == 0; s = d.look(ctx) {
			if !pause(ctx) {
				return ErrUnconfirmed
			}
		}
		return nil
	}}
}

// commandWay runs a program that may be a locker, or may only ask one to lock.
func (d *desktop) commandWay(name string, command []string) Way {
	return Way{Name: name, Patience: lockerPatience, Confirm: d.confirm, Request: func(ctx context.Context) error {
		// An open menu holds the keyboard too, so only a new grab is evidence.
		wasGrabbed := onX11() && grabbed(ctx)
		// The locker must outlive this process and its terminal.
		cmd := exec.Command(command[0], command[1:]...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if err := cmd.Start(); err != nil {
			return err
		}
		started := time.Now()
		running, exited := context.WithCancelCause(context.Background())
		go func() { exited(cmd.Wait()) }()
		up := func(ctx context.Context) bool {
			if onX11() {
				return !wasGrabbed && grabbed(ctx)
			}
			return x11.UnderWayland(os.Getenv) && running.Err() == nil && time.Since(started) > 2*settle
		}
		for !d.confirm(ctx) {
			if err := context.Cause(running); err != nil && !errors.Is(err, context.Canceled) {
				return err
			}
			if up(ctx) && findLocker() == 0 {
				d.mu.Lock()
				d.unknownUp = up
				d.mu.Unlock()
				return nil
			}
			if !pause(ctx) {
				return ErrUnconfirmed
			}
		}
		return nil
	}}
}

func (d *desktop) Locked(ctx context.Context) bool { return d.look(ctx).locked }

// A sighting is the state of the screen, and how to learn of its next change.
type sighting struct {
	locked bool
	// locker is the process whose exit is the unlock, or zero.
	locker int
	// unsettled reports that the state may change with no notice.
	unsettled bool
}

func (d *desktop) look(ctx context.Context) sighting {
	s, ours := login(ctx)
	hinted := ours && s.Locked || d.savers.active(ctx)

	d.mu.Lock()
	defer d.mu.Unlock()
	pid := findLocker()
	switch {
	case pid == 0:
		d.lockerSince, d.lockerUp = time.Time{}, false
	case d.lockerUp:
	case onX11():
		d.lockerUp = grabbed(ctx)
	case d.lockerSince.IsZero():
		d.lockerSince = time.Now()
	default:
		d.lockerUp = time.Since(d.lockerSince) > settle
	}
	if d.unknownUp != nil && !d.unknownUp(ctx) && ctx.Err() == nil {
		d.unknownUp = nil
	}
	return sighting{
		locked:    hinted || d.lockerUp || d.unknownUp != nil,
		locker:    pid,
		unsettled: pid != 0 && !d.lockerUp || d.unknownUp != nil,
	}
}

// Watch sleeps until logind, a screensaver or the kernel has news, and looks
// by the clock only while a locker starts or an unknown one is up.
func (d *desktop) Watch(ctx context.Context, changed func(locked bool)) error {
	// A desktop may lack logind, a session bus or spare inotify watches. It is
	// then watched by whichever remain.
	logins, _ := logind.Changes(ctx)
	d.savers.notify(ctx, d.wake)
	starts := lockerStarts(ctx)

	const again, starting = 150 * time.Millisecond, 2 * time.Second
	var eagerUntil time.Time
	for first, was := true, false; ; first = false {
		s := d.look(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if first || s.locked != was {
			was = s.locked
			changed(was)
		}
		var tick <-chan time.Time
		unfollow, followed := onExit(s.locker, d.wake)
		if s.unsettled || time.Now().Before(eagerUntil) || s.locker != 0 && !followed {
			tick = time.After(again)
		}
		select {
		case <-ctx.Done():
		case <-tick:
		case <-d.wake:
		case <-starts:
			eagerUntil = time.Now().Add(starting)
		case _, open := <-logins:
			if !open {
				logins = nil
			}
		}
		unfollow()
	}
}

func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// programDirs lists where a locker may be installed.
func programDirs() []string {
	return slices.Concat(filepath.SplitList(os.Getenv("PATH")), []string{"/usr/libexec/xscreensaver"})
}
