package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/godbus/dbus/v5"
	"golang.org/x/sys/unix"

	"github.com/stillme/stillme/daemon/lock"
	"github.com/stillme/stillme/daemon/logind"
)

var errTypedThrough = errors.New("it says that it is locked, but typing goes on")

// A hold keeps a session in the background, behind a login prompt on another
// virtual terminal, until its user logs in again. It is how a text console
// locks, and a desktop whose locker is broken. Nothing in the session is touched.
type hold struct {
	// earlier lists the sessions that prove nothing because they were there before.
	earlier   []logind.Session
	vt        uint32
	confirmed bool
}

func (l *login) holdWay(lastResort bool) lock.Way {
	return lock.Way{Name: "login prompt", LastResort: lastResort, Patience: 15 * time.Second, Request: l.startHold}
}

// startHold holds the session only once a prompt is there to let the owner back in.
func (l *login) startHold(ctx context.Context) error {
	all, err := logind.List(ctx)
	if err != nil {
		return err
	}
	vt := freeTerminal(all)
	if vt == 0 {
		return errors.New("every virtual terminal is in use")
	}
	l.update(func(s *state) { s.hold = &hold{earlier: all, vt: vt} })
	err = logind.SwitchTo(ctx, vt)
	s, _ := l.state()
	for err == nil && (s.Active || !prompting(ctx, vt)) {
		select {
		case <-ctx.Done():
			err = fmt.Errorf("no login prompt appeared on tty%d", vt)
		case <-time.After(50 * time.Millisecond):
			s, _ = l.state()
		}
	}
	if err != nil {
		l.update(func(s *state) { s.hold = nil })
		_ = logind.Activate(context.WithoutCancel(ctx), s.ID) // better than leaving a blank screen
		return err
	}
	l.update(func(s *state) { s.hold = &hold{earlier: all, vt: vt, confirmed: true} })
	explain(vt, s.Name)
	return nil
}

// keepHold undoes any switch back to a held session, or ends the hold if its
// user has logged in at the seat since.
func (l *login) keepHold(ctx context.Context, all []logind.Session) {
	s, _ := l.state()
	if s.hold == nil || !s.hold.confirmed {
		return
	}
	i := slices.IndexFunc(all, func(n logind.Session) bool {
		return n.UID == s.UID && n.Seat == s.Seat && protectable(n) &&
			!slices.ContainsFunc(s.hold.earlier, func(e logind.Session) bool { return e.ID == n.ID })
	})
	// Failures here leave the state as it was, and the next change tries again.
	switch {
	case i >= 0:
		l.update(func(s *state) { s.hold = nil })
		if proof := all[i]; proof.VT == s.hold.vt && !proof.Graphical() {
			// That login was only the password, and must not be left open.
			_ = logind.Activate(ctx, s.ID)
			_ = logind.Terminate(ctx, proof.ID)
		}
	case s.Active:
		if vt := freeTerminal(all); vt != 0 {
			l.update(func(now *state) { now.hold = &hold{earlier: s.hold.earlier, vt: vt, confirmed: true} })
			_ = logind.SwitchTo(ctx, vt)
			explain(vt, s.Name)
		} else {
			_ = logind.SwitchTo(ctx, s.hold.vt)
		}
	}
}

// freeTerminal gives a terminal with no session among the six on which logind
// starts login prompts, or zero. It prefers the sixth, which logind reserves.
func freeTerminal(all []logind.Session) uint32 {
	vt := uint32(6)
	for vt > 0 && slices.ContainsFunc(all, func(s logind.Session) bool { return s.VT == vt && !s.Closing }) {
		vt--
	}
	return vt
}

func prompting(ctx context.Context, vt uint32) bool {
	bus, err := dbus.SystemBus()
	if err != nil {
		return false
	}
	var state string
	unit := dbus.ObjectPath(fmt.Sprintf("/org/freedesktop/systemd1/unit/autovt_40tty%d_2eservice", vt))
	err = bus.Object("org.freedesktop.systemd1", unit).CallWithContext(ctx,
		"org.freedesktop.DBus.Properties.Get", 0, "org.freedesktop.systemd1.Unit", "ActiveState").Store(&state)
	return err == nil && state == "active"
}

// explain tells the owner where their desktop went, once the prompt has had
// time to clear the screen. The hold works without it.
func explain(vt uint32, name string) {
	time.AfterFunc(2*time.Second, func() {
		tty, err := os.OpenFile(fmt.Sprintf("/dev/tty%d", vt), os.O_WRONLY|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
		if err != nil {
			return
		}
		defer tty.Close()
		// Save the cursor, write on the first line, and return to the prompt.
		fmt.Fprintf(tty, "\x1b7\x1b[H\x1b[2K\x1b[7m stillme locked this session. Log in as %s to get it back as it was. \x1b[0m\x1b8", name)
	})
}
