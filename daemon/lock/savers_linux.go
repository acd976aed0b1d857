package lock

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"
)

// A saver is a desktop's screensaver service. Its bus name is also its
// interface, and spells its path.
type saver struct{ name string }

var knownSavers = []saver{
	{"org.gnome.ScreenSaver"},
	{"org.cinnamon.ScreenSaver"},
	{"org.mate.ScreenSaver"},
	{"org.xfce.ScreenSaver"},
	{"org.freedesktop.ScreenSaver"}, // KDE and light-locker
}

func (s saver) on(bus *dbus.Conn) dbus.BusObject {
	return bus.Object(s.name, dbus.ObjectPath("/"+strings.ReplaceAll(s.name, ".", "/")))
}

// savers talks to whichever of them are running. It never starts a bus or a service.
type savers struct {
	mu   sync.Mutex
	conn *dbus.Conn
}

func connectSessionBus(opts ...dbus.ConnOption) (*dbus.Conn, error) {
	bus, err := dbus.SessionBusPrivateNoAutoStartup(opts...)
	if err != nil {
		return nil, err
	}
	if err = bus.Auth(nil); err == nil {
		err = bus.Hello()
	}
	if err != nil {
		bus.Close()
		return nil, err
	}
	return bus, nil
}

func (v *savers) bus() *dbus.Conn {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.conn == nil || !v.conn.Connected() {
		v.conn, _ = connectSessionBus()
	}
	return v.conn
}

func (v *savers) running(ctx context.Context) []saver {
	bus := v.bus()
	var names []string
	if bus == nil || bus.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.ListNames", 0).Store(&names) != nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(knownSavers), func(s saver) bool { return !slices.Contains(names, s.name) })
}

func (v *savers) active(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	return slices.ContainsFunc(v.running(ctx), func(s saver) bool {
		var active bool
		bus := v.bus()
		return bus != nil && s.on(bus).CallWithContext(ctx, s.name+".GetActive", dbus.FlagNoAutoStart).Store(&active) == nil && active
	})
}

func (v *savers) lock(ctx context.Context, s saver) error {
	bus := v.bus()
	if bus == nil {
		return errors.New("the session bus went away")
	}
	var args []any
	if s.name == "org.cinnamon.ScreenSaver" {
		args = []any{""} // its away message
	}
	// Some never answer this call, so only the screen can tell.
	return s.on(bus).GoWithContext(ctx, s.name+".Lock", dbus.FlagNoAutoStart|dbus.FlagNoReplyExpected, nil, args...).Err
}

// notify nudges c whenever a screensaver comes or goes, until ctx is done.
func (v *savers) notify(ctx context.Context, c chan<- struct{}) {
	bus, err := connectSessionBus(dbus.WithContext(ctx))
	if err != nil {
		return
	}
	signals := make(chan *dbus.Signal, 16)
	bus.Signal(signals)
	if bus.AddMatchSignalContext(ctx, dbus.WithMatchMember("ActiveChanged")) != nil {
		bus.Close()
		return
	}
	go func() {
		for range signals {
			nudge(c)
		}
	}()
}
