package tray

import (
	"context"
	"html"
	"sync/atomic"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/stillme/stillme/daemon/api"
)

const busTimeout = 3 * time.Second

// shown is the last notification's ID. Each replaces the one before, so stale alerts do not pile up.
var shown atomic.Uint32

// onBus calls f with a connection of its own to the session bus, which it never starts.
func onBus(f func(context.Context, *dbus.Conn) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), busTimeout)
	defer cancel()
	conn, err := dbus.SessionBusPrivateNoAutoStartup(dbus.WithContext(ctx))
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.Auth(nil); err != nil {
		return err
	}
	if err := conn.Hello(); err != nil {
		return err
	}
	return f(ctx, conn)
}

func notify(n notification) error {
	urgency, icon := byte(1), "security-high"
	if n.Urgent {
		urgency, icon = 2, "dialog-warning"
	}
	return onBus(func(ctx context.Context, conn *dbus.Conn) error {
		const name = "org.freedesktop.Notifications"
		var id uint32
		err := conn.Object(name, "/org/freedesktop/Notifications").CallWithContext(ctx, name+".Notify", 0,
			"stillme", shown.Load(), icon, n.Title, html.EscapeString(n.Body), []string{},
			map[string]dbus.Variant{"urgency": dbus.MakeVariant(urgency)}, int32(-1)).Store(&id)
		shown.Store(id)
		return err
	})
}

func hostProblem() *api.Problem {
	var hosted bool
	err := onBus(func(ctx context.Context, conn *dbus.Conn) error {
		return conn.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.NameHasOwner", 0, "org.kde.StatusNotifierWatcher").Store(&hosted)
	})
	switch {
	case err != nil:
		return &api.Problem{
			Cause: "there is no session bus, so no icon and no notifications",
			Cure:  `protection and "stillme status" work without them; start the desktop under dbus-run-session to have them`,
		}
	case !hosted:
		return &api.Problem{
			Cause: "this desktop shows no tray icons",
			Cure:  `protection, notifications and "stillme status" work without one; on GNOME, enable the AppIndicator extension`,
		}
	}
	return nil
}
