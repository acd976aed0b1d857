package session

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/stillme/stillme/daemon/logind"
	"github.com/stillme/stillme/hook"
)

// Watch calls handle for each login at a seat or remote desktop, now and as
// they come, until ctx is done. It needs root and logind.
func Watch(ctx context.Context, handle Handler) error {
	ctx, cancel := context.WithCancel(ctx)
	var handlers sync.WaitGroup
	defer handlers.Wait()
	defer cancel()

	changes, err := logind.Changes(ctx)
	if err != nil {
		return err
	}
	logins := map[string]*login{}
	for {
		var retry <-chan time.Time
		if all, err := logind.List(ctx); err != nil {
			// Without logind nobody can say whose keys these are.
			fault := &hook.Fault{Cause: err.Error(), Cure: "see `systemctl status systemd-logind dbus`"}
			for _, l := range logins {
				l.update(func(s *state) { s.fault = fault })
			}
			retry = time.After(time.Second)
		} else {
			all = slices.DeleteFunc(all, func(s logind.Session) bool { return s.Closing })
			for id, l := range logins {
				if !slices.ContainsFunc(all, func(s logind.Session) bool { return s.ID == id }) {
					l.end()
					delete(logins, id)
				}
			}
			for _, s := range all {
				if l := logins[s.ID]; l != nil {
					l.update(func(now *state) { now.Session, now.fault = s, nil })
					l.keepHold(ctx, all)
				} else if protectable(s) {
					ctx, end := context.WithCancel(ctx)
					l := newLogin(s, end)
					logins[s.ID] = l
					handlers.Go(func() {
						handle(ctx, Session{ID: s.ID, User: strconv.FormatUint(uint64(s.UID), 10), Name: s.Name, Source: l, Screen: l})
					})
				}
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-retry:
		case _, open := <-changes:
			if !open {
				if changes, err = logind.Changes(ctx); err != nil && ctx.Err() == nil {
					return err
				}
			}
		}
	}
}

// protectable leaves out login screens, and logins with no screen such as ssh.
func protectable(s logind.Session) bool {
	return strings.HasPrefix(s.Class, "user") && (s.Seat != "" || s.Graphical())
}
