package session

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/stillme/stillme/daemon/agent"
	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/lock"
)

// change is closed, and replaced, at each change to any session.
var change = struct {
	sync.Mutex
	next chan struct{}
}{next: make(chan struct{})}

// Changed is what the service calls when Windows says that a session has changed.
func Changed() {
	change.Lock()
	defer change.Unlock()
	close(change.next)
	change.next = make(chan struct{})
}

func nextChange() <-chan struct{} {
	change.Lock()
	defer change.Unlock()
	return change.next
}

// Watch calls handle for each signed-in session, local or remote, until ctx is done.
func Watch(ctx context.Context, handle Handler) error {
	changed := nextChange()
	return follow(ctx, handle, signedIn, func(failed bool) {
		var retry <-chan time.Time
		if failed {
			retry = time.After(5 * time.Second) // At boot the session manager may start after us.
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-retry:
		}
		changed = nextChange()
	})
}

func signedIn() (sessions []Session, err error) {
	ids, err := sessionIDs()
	for _, id := range ids {
		s, failed := open(id)
		if failed == nil {
			sessions = append(sessions, s)
		} else if !errors.Is(failed, windows.ERROR_NO_TOKEN) { // Nobody is signed in there.
			err = fmt.Errorf("session %d: %w", id, failed)
		}
	}
	if err != nil {
		slog.Error("cannot tell who is signed in", "error", err)
	}
	return sessions, err
}

// sessionIDs always has the console's, which Wine leaves out of its list.
func sessionIDs() (ids []uint32, err error) {
	const noConsole = 0xFFFFFFFF
	console := windows.WTSGetActiveConsoleSessionId()
	if console != noConsole {
		ids = append(ids, console)
	}
	var first *windows.WTS_SESSION_INFO
	var count uint32
	if err := windows.WTSEnumerateSessions(0, 0, 1, &first, &count); err != nil {
		return ids, err
	}
	defer windows.WTSFreeMemory(uintptr(unsafe.Pointer(first)))
	for _, info := range unsafe.Slice(first, count) {
		// Session 0 is the services'. Listeners and sessions on their way up or down have no user.
		if id := info.SessionID; id != 0 && id != console && info.State <= windows.WTSDisconnected {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

func open(id uint32) (Session, error) {
	inside := agent.Session(id)
	token, err := inside.UserToken()
	if err != nil {
		return Session{}, err
	}
	defer token.Close()
	who, err := api.TokenUser(token)
	run := agent.Runner(inside.Agent)
	return Session{
		ID: strconv.FormatUint(uint64(id), 10), User: who.ID, Name: who.Name, Source: run,
		Screen: lock.WindowsSession{ID: id, Start: inside.Start, Request: run.Lock, Changes: everyChange},
	}, err
}

func everyChange(ctx context.Context, look func()) error {
	for {
		changed := nextChange()
		look()
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		}
	}
}
