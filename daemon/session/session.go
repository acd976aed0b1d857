// Package session finds the desktops to protect. It presents each one, whether
// it is this process's own or one of many under the system service, as a
// source of keys and a screen to lock.
package session

import (
	"context"
	"fmt"
	"os/user"

	"github.com/stillme/stillme/daemon/lock"
	"github.com/stillme/stillme/hook"
)

// A Session is one login of one user.
type Session struct {
	// ID is the OS's name for the login.
	ID string
	// User is the account's stable identifier, as os/user.User.Uid gives it.
	User string
	// Name is the account's login name.
	Name string
	// Source yields only the keys typed into this session.
	Source hook.Source
	Screen lock.Screen
}

// A Handler protects one session until ctx is done, which is at logout at the
// latest. Each session's handler runs in a goroutine of its own.
type Handler func(ctx context.Context, s Session)

// Desktop gives the session that this process runs in.
func Desktop() (Session, error) {
	u, err := user.Current()
	if err != nil {
		return Session{}, fmt.Errorf("finding the current user: %w", err)
	}
	return Session{ID: "desktop", User: u.Uid, Name: u.Username, Source: hook.Desktop(), Screen: lock.Desktop()}, nil
}
