package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/godbus/dbus/v5"
	"golang.org/x/sys/unix"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/lock"
	"github.com/stillme/stillme/daemon/logind"
)

var errTypedThrough = errors.New("it says that it is locked, but typing goes on")

// A hold keeps a session in the background, behind a login prompt on another
// virtual terminal, until its user logs in again. It is how a text console
// locks, and a desktop whose locker is broken. Nothing in the session is touched.
type hold struct {
	// Earlier lists the sessions that prove nothing because they were there before.
	Earlier   []string
	VT        uint32
	Confirmed bool
}

// holdFile lets a hold outlast a restart of the service. systemd removes the
// folder when the service is stopped, which is an administrator's way to end one.
func holdFile(id string) string {
	return filepath.Join(filepath.Dir(api.ServiceAddress()), "hold-"+id)
}

// savedHold gives the hold that an earlier process left on a session, or nil.
func savedHold(id string) *hold {
	var h hold
	if text, err := os.ReadFile(holdFile(id)); err != nil || json.Unmarshal(text, &h) != nil {
		return nil
	}
	return &h
}

// setHold begins, moves or, given nil, ends the hold.
func (l *login) setHold(h *hold) {
	l.update(func(s *state) {
		// The hold works without its file, as long as this process lives.
		if s.hold = h; h == nil {
			_ = os.Remove(holdFile(s.ID))
		} else if text, err := json.Marshal(h); err == nil && h.Confirmed {
			_ = os.WriteFile(holdFile(s.ID), text, 0o600)
		}
	})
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
	var earlier []string
	for _, s := range all {
		earlier = append(earlier, s.ID)
	}
	l.setHold(&hold{earlier, vt, false})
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
		l.setHold(nil)
		_ = logind.Activate(context.WithoutCancel(ctx), s.ID) // better than leaving a blank screen
		return err
	}
	l.setHold(&hold{earlier, vt, true})
	explain(vt, s.Name)
	return nil
}

// keepHold undoes any switch back to a held session, or ends the hold if its
// user has logged in at the seat since.
func (l *login) keepHold(ctx context.Context, all []logind.Session) {
	s, _ := l.state()
	if s.hold == nil || !s.hold.Confirmed {
		return
	}
	i := slices.IndexFunc(all, func(n logind.Session) bool {
		return n.UID == s.UID && n.Seat == s.Seat && protectable(n) && !slices.Contains(s.hold.Earlier, n.ID)
	})
	// Failures here leave the state as it was, and the next change tries again.
	switch {
	case i >= 0:
		l.setHold(nil)
		if proof := all[i]; proof.VT == s.hold.VT && !proof.Graphical() {
			// That login was only the password, and must not be left open.
			_ = logind.Activate(ctx, s.ID)
			_ = logind.Terminate(ctx, proof.ID)
		}
	case s.Active:
		if vt := freeTerminal(all); vt != 0 {
			l.setHold(&hold{s.hold.Earlier, vt, true})
			_ = logind.SwitchTo(ctx, vt)
			explain(vt, s.Name)
		} else {
			_ = logind.SwitchTo(ctx, s.hold.VT)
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
