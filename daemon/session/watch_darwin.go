package session

import (
	"context"
	"os/user"
	"strconv"
	"time"

	"github.com/stillme/stillme/daemon/agent"
	"github.com/stillme/stillme/daemon/lock"
	"github.com/stillme/stillme/hook/quartz"
)

// Watch calls handle for each graphical login, until ctx is done.
func Watch(ctx context.Context, handle Handler) error {
	if _, err := quartz.Load(); err != nil {
		return err
	}
	return follow(ctx, handle, loggedIn, func(bool) {
		select {
		case <-ctx.Done():
		case <-time.After(2 * time.Second):
		}
	})
}

func loggedIn() (sessions []Session, err error) {
	logins, err := quartz.Logins()
	for _, login := range logins {
		inside, uid := agent.Session(login.UID), strconv.Itoa(login.UID)
		run := agent.Runner(inside.Agent)
		s := Session{
			ID: uid, User: uid, Name: uid, Source: run,
			Screen: lock.MacSession{UID: login.UID, Start: inside.Start, Request: run.Lock},
		}
		if account, err := user.LookupId(uid); err == nil {
			s.Name = account.Username
		}
		sessions = append(sessions, s)
	}
	return sessions, err
}
