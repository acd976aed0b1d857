package session

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stillme/stillme/daemon/logind"
	"github.com/stillme/stillme/hook"
)

// Watch calls handle for each login at a seat or remote desktop, now and as
// they come, until ctx is done. It needs root and logind.
func Watch(ctx context.Context, handle Handler) error {
	changes, err := logind.Changes(ctx)
	if err != nil {
		return err
	}
	var known logins
	list := func() ([]Session, error) { return known.refresh(ctx) }
	return follow(ctx, handle, list, func(failed bool) {
		var retry <-chan time.Time
		if failed || changes == nil {
			retry = time.After(time.Second)
		}
		open := changes != nil
		select {
		case <-ctx.Done():
			return
		case <-retry:
		case _, open = <-changes:
		}
		if !open {
			changes, _ = logind.Changes(ctx) // while the bus is down, list says so
		}
	})
}

// logins are the protected sessions by ID.
type logins map[string]*login

// refresh brings each login up to date with logind.
func (known *logins) refresh(ctx context.Context) ([]Session, error) {
	all, err := logind.List(ctx)
	if err != nil {
		// Without logind nobody can say whose keys these are.
		fault := &hook.Fault{Cause: err.Error(), Cure: "see `systemctl status systemd-logind dbus`"}
		for _, l := range *known {
			l.update(func(s *state) { s.fault = fault })
		}
		return nil, err
	}
	all = slices.DeleteFunc(all, func(s logind.Session) bool { return s.Closing })
	var sessions []Session
	present := logins{}
	for _, s := range all {
		if !protectable(s) {
			continue
		}
		l := (*known)[s.ID]
		if l == nil {
			l = &login{now: state{hold: savedHold(s.ID)}, changed: make(chan struct{})}
		}
		present[s.ID] = l
		l.update(func(now *state) { now.Session, now.fault = s, nil })
		l.keepHold(ctx, all)
		sessions = append(sessions, Session{ID: s.ID, User: strconv.FormatUint(uint64(s.UID), 10), Name: s.Name, Source: l, Screen: l})
	}
	*known = present
	return sessions, nil
}

// protectable leaves out login screens, and logins with no screen such as ssh.
func protectable(s logind.Session) bool {
	return strings.HasPrefix(s.Class, "user") && (s.Seat != "" || s.Graphical())
}
