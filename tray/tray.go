// Package tray shows stillme's state as an icon with a menu, and its alerts as notifications.
// It is a client of the local API and nothing more: killing it changes nothing.
package tray

import (
	"context"
	"log/slog"
	"time"

	"github.com/stillme/stillme/daemon/api"
)

const (
	recentEvents = 8
	// reconnectEvery is the only polling, and happens only while the daemon is down.
	reconnectEvery = 2 * time.Second
	// missesToWarn lets the service restart without a notification.
	missesToWarn = 3
)

var unreachable = api.Status{State: api.Blind, Problem: &api.Problem{
	Cause: api.ErrNotRunning.Error(), Cure: `run "stillme doctor"`,
}}

// A tray follows one daemon.
type tray struct {
	client *api.Client
	show   func(view)
	notify func(notification) error
	status api.Status
	events []api.Event
}

// Run shows the tray until ctx ends. If quit is not nil, the menu has an item that calls it.
// On macOS, call Run from the main goroutine.
func Run(ctx context.Context, client *api.Client, quit func()) {
	t := &tray{client: client, notify: notify}
	withIcon(ctx, func(c call) { t.do(ctx, c) }, quit, func(show func(view)) {
		t.show = show
		t.follow(ctx)
	})
}

// Check says whether this desktop can show the icon.
func Check() api.Check {
	if p := hostProblem(); p != nil {
		return api.Check{Name: "tray", Detail: p.Cause, Cure: p.Cure}
	}
	return api.Check{Name: "tray", OK: true, Detail: "the desktop can show the icon"}
}

func (t *tray) follow(ctx context.Context) {
	warned := false
	for misses := 0; ; misses++ {
		connected := false
		_ = t.client.Watch(ctx, func(u api.Update) { // whatever ends it shows as unreachable
			if !connected {
				connected, misses = true, 0
				t.events, _ = t.client.Events(ctx, recentEvents) // the menu can do without them
			}
			if warned {
				warned = false
				t.tell(notification{Title: "stillme is running again"}) // takes the warning's place
			}
			t.update(u)
		})
		if ctx.Err() != nil {
			return
		}
		t.show(viewOf(unreachable, nil))
		if declined := t.status.State != "" && !t.status.Agreed; misses == missesToWarn && !declined {
			warned = true
			t.tell(notification{Title: "stillme is not running", Body: "Nothing is protecting this desktop. " + sentence(unreachable.Problem.Cure), Urgent: true})
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(reconnectEvery):
		}
	}
}

func (t *tray) update(u api.Update) {
	var n notification
	if u.Status != nil {
		n = statusNotification(t.status, *u.Status)
		t.status = *u.Status
	}
	if u.Event != nil {
		n = eventNotification(*u.Event, t.status)
		t.events = append(t.events[max(0, len(t.events)+1-recentEvents):], *u.Event)
		if !t.status.Agreed {
			t.events = nil
		}
	}
	t.show(viewOf(t.status, t.events))
	t.tell(n)
}

func (t *tray) tell(n notification) {
	if n.Title == "" {
		return
	}
	if err := t.notify(n); err != nil {
		slog.Debug("no notification was shown", "error", err) // many desktops have no server for them
	}
}

// do makes the call behind a menu item. It may wait for the operating system's prompt.
func (t *tray) do(ctx context.Context, c call) {
	if err := t.client.Call(ctx, c.method, c.params, nil); err != nil && ctx.Err() == nil {
		t.tell(notification{Title: "stillme could not do that", Body: sentence(err.Error())})
	}
}
