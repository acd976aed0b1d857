// Package lock locks a desktop's screen and proves that it did. Most lock
// requests succeed whether or not anything locks, so a request counts for
// nothing until the screen is seen to be locked.
package lock

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// A Screen is the lock screen of one desktop session.
type Screen interface {
	// Ways lists the means of locking, best first. A non-empty command is the
	// policy's lock_command, as a program and its arguments, and comes first.
	// No way may end the session or lose the user's work.
	Ways(command []string) []Way
	// Locked reports whether the screen is locked now, on the best evidence.
	Locked(ctx context.Context) bool
	// Watch calls changed with the present state and then with each change,
	// until ctx is done. These are hints: a user's own processes can forge
	// them on some systems.
	Watch(ctx context.Context, changed func(locked bool)) error
}

// A Way is one means of locking.
type Way struct {
	Name string
	// Request asks for a lock and returns without waiting for the unlock.
	Request func(ctx context.Context) error
	// Confirm replaces Screen.Locked for a way that has its own evidence.
	Confirm func(ctx context.Context) bool
	// Patience is how long the lock may take to appear; zero means 3 s.
	Patience time.Duration
	// LastResort marks a way that keeps the intruder out although the screen
	// itself could not be locked, such as switching to the login prompt.
	LastResort bool
}

// An Attempt is a way that did not lock.
type Attempt struct {
	Way string
	Err error
}

// A Result says how a lock went.
type Result struct {
	// Way names the way that was confirmed, and is empty if none was.
	Way string
	// LastResort reports that only a last resort worked. The desktop's own
	// lock is broken, which deserves a lock_failed event beside the lock.
	LastResort bool
	// Failed lists the ways that were tried in vain.
	Failed []Attempt
}

// Failures describes the ways that were tried in vain, in one line.
func (r Result) Failures() string {
	if len(r.Failed) == 0 {
		return "no way of locking was found"
	}
	parts := make([]string, len(r.Failed))
	for i, a := range r.Failed {
		parts[i] = a.Way + ": " + a.Err.Error()
	}
	return strings.Join(parts, "; ")
}

// ErrUnconfirmed is the failure of a way that took the request and locked nothing.
var ErrUnconfirmed = errors.New("the screen did not lock")

const (
	defaultPatience = 3 * time.Second
	confirmEvery    = 50 * time.Millisecond
)

// Lock tries each of the screen's ways until one is confirmed, and returns an
// error if none is. It can take seconds, so keep it off the path of key events.
func Lock(ctx context.Context, s Screen, command []string) (Result, error) {
	var r Result
	for _, w := range s.Ways(command) {
		err := Try(ctx, s, w)
		if err == nil {
			r.Way, r.LastResort = w.Name, w.LastResort
			return r, nil
		}
		if ctx.Err() != nil {
			return r, ctx.Err()
		}
		r.Failed = append(r.Failed, Attempt{w.Name, err})
	}
	return r, fmt.Errorf("cannot lock the screen (%s): install a screen locker, or set lock_command in the policy", r.Failures())
}

// Try requests a lock by one way and waits until it is confirmed.
func Try(ctx context.Context, s Screen, w Way) error {
	if w.Patience == 0 {
		w.Patience = defaultPatience
	}
	if w.Confirm == nil {
		w.Confirm = s.Locked
	}
	ctx, cancel := context.WithTimeout(ctx, w.Patience)
	defer cancel()
	if err := w.Request(ctx); err != nil {
		return err
	}
	for !w.Confirm(ctx) {
		if !pause(ctx) {
			return ErrUnconfirmed
		}
	}
	return nil
}

// pause waits between two looks at the screen, and is false once ctx is done.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(confirmEvery):
		return true
	}
}
