// Package logind asks systemd-logind who is logged in, at which seat, and
// whether their screen says that it is locked.
package logind

import (
	"context"
	"fmt"

	"github.com/fsnotify/fsnotify"
	"github.com/godbus/dbus/v5"
)

const (
	busName          = "org.freedesktop.login1"
	managerPath      = "/org/freedesktop/login1"
	managerInterface = busName + ".Manager"
	sessionInterface = busName + ".Session"
)

// A Session is a snapshot of one login.
type Session struct {
	ID   string
	UID  uint32
	Name string
	// Seat is empty for a login that has no keyboard of its own, such as ssh or xrdp.
	Seat string
	// VT is the virtual terminal, or zero.
	VT uint32
	// Class is "user" for a person's login and "greeter" for a login screen.
	Class string
	// Type is "tty", "x11" or "wayland". A desktop started by hand may remain "tty".
	Type    string
	Display string
	// Scope is the systemd unit that holds the login's processes.
	Scope string
	// Closing reports that the user has logged out but processes remain.
	Closing bool
	// Active reports that the session is in the foreground of its seat.
	Active bool
	// Locked is LockedHint, which any process of the user can set.
	Locked bool
}

// Graphical reports whether logind knows the session to be a desktop.
func (s Session) Graphical() bool { return s.Type == "x11" || s.Type == "wayland" }

// call makes a method call on the process's shared system bus connection,
// which is opened again if it was lost.
func call(ctx context.Context, path dbus.ObjectPath, method string, args ...any) *dbus.Call {
	bus, err := dbus.SystemBus()
	if err != nil {
		return &dbus.Call{Err: fmt.Errorf("no system bus: %w", err)}
	}
	return bus.Object(busName, path).CallWithContext(ctx, method, 0, args...)
}

// Get reads one session. The ID "auto" means the caller's own.
func Get(ctx context.Context, id string) (Session, error) {
	var path dbus.ObjectPath
	if err := call(ctx, managerPath, managerInterface+".GetSession", id).Store(&path); err != nil {
		return Session{}, err
	}
	return read(ctx, path)
}

// List reads every session.
func List(ctx context.Context) ([]Session, error) {
	var rows []struct {
		ID         string
		UID        uint32
		Name, Seat string
		Path       dbus.ObjectPath
	}
	if err := call(ctx, managerPath, managerInterface+".ListSessions").Store(&rows); err != nil {
		return nil, fmt.Errorf("asking logind for its sessions: %w", err)
	}
	var sessions []Session
	for _, row := range rows {
		s, err := read(ctx, row.Path)
		if e, ok := err.(dbus.Error); ok && e.Name == "org.freedesktop.DBus.Error.UnknownObject" { //nolint:errorlint // godbus returns it bare, by value
			continue // it ended since it was listed
		}
		if err != nil {
			return nil, fmt.Errorf("asking logind about session %s: %w", row.ID, err)
		}
		sessions = append(sessions, s)
	}
	return sessions, nil
}

func read(ctx context.Context, path dbus.ObjectPath) (Session, error) {
	var p map[string]dbus.Variant
	if err := call(ctx, path, "org.freedesktop.DBus.Properties.GetAll", sessionInterface).Store(&p); err != nil {
		return Session{}, err
	}
	return Session{
		ID: value[string](p["Id"]), UID: value[uint32](p["User"]), Name: value[string](p["Name"]),
		Seat: value[string](p["Seat"]), VT: value[uint32](p["VTNr"]),
		Class: value[string](p["Class"]), Type: value[string](p["Type"]), Display: value[string](p["Display"]),
		Scope: value[string](p["Scope"]), Closing: value[string](p["State"]) == "closing",
		Active: value[bool](p["Active"]), Locked: value[bool](p["LockedHint"]),
	}, nil
}

// value gives a property, or the first field of one that is a structure.
func value[T any](v dbus.Variant) T {
	x := v.Value()
	if fields, ok := x.([]any); ok && len(fields) > 0 {
		x = fields[0]
	}
	t, _ := x.(T)
	return t
}

// Lock asks a session to lock. It succeeds even when nothing is listening.
func Lock(ctx context.Context, id string) error {
	return call(ctx, managerPath, managerInterface+".LockSession", id).Err
}

// Activate brings a session to the foreground.
func Activate(ctx context.Context, id string) error {
	return call(ctx, managerPath, managerInterface+".ActivateSession", id).Err
}

// Terminate ends a session and its processes.
func Terminate(ctx context.Context, id string) error {
	return call(ctx, managerPath, managerInterface+".TerminateSession", id).Err
}

// SwitchTo shows a virtual terminal, on which logind starts a login prompt.
func SwitchTo(ctx context.Context, vt uint32) error {
	return call(ctx, managerPath+"/seat/seat0", busName+".Seat.SwitchTo", vt).Err
}

// Changes signals whenever logind says anything, until ctx is done or the bus
// is lost, when the channel closes. Signals can be forged, so they only say
// that it is time to read again.
func Changes(ctx context.Context) (<-chan struct{}, error) {
	bus, err := dbus.ConnectSystemBus(dbus.WithContext(ctx))
	if err != nil {
		return nil, fmt.Errorf("no system bus: %w", err)
	}
	signals := make(chan *dbus.Signal, 16)
	bus.Signal(signals)
	if err := bus.AddMatchSignalContext(ctx, dbus.WithMatchSender(busName)); err != nil {
		bus.Close()
		return nil, err
	}
	// logind sends no signal for a logout that leaves processes behind, but
	// it does rewrite the session's file, which is what sd-login watches.
	files, err := fsnotify.NewWatcher()
	if err != nil {
		bus.Close()
		return nil, err
	}
	_ = files.Add("/run/systemd/sessions") // absent without logind
	changes := make(chan struct{}, 1)
	go func() {
		defer close(changes)
		defer files.Close()
		for {
			select {
			case <-files.Events:
			case <-files.Errors:
			case _, open := <-signals:
				if !open {
					return
				}
			}
			select {
			case changes <- struct{}{}:
			default:
			}
		}
	}()
	return changes, nil
}
