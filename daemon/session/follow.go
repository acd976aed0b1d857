package session

import (
	"context"
	"slices"
	"sync"
)

// follow keeps one handler running for each session that list gives. It lists
// again whenever wait returns, and returns once ctx is done and all handlers have.
func follow(ctx context.Context, handle Handler, list func() ([]Session, error), wait func(failed bool)) error {
	type login struct{ id, user string } // The system reuses the IDs of sessions.
	running := map[login]context.CancelFunc{}
	var handlers sync.WaitGroup
	defer handlers.Wait()
	for ctx.Err() == nil {
		// A failure to list says nothing about who is there, and must not end
		// anyone's protection.
		sessions, err := list()
		for l, cancel := range running {
			if err == nil && !slices.ContainsFunc(sessions, func(s Session) bool { return l == login{s.ID, s.User} }) {
				cancel()
				delete(running, l)
			}
		}
		for _, s := range sessions {
			if l := (login{s.ID, s.User}); running[l] == nil {
				ctx, cancel := context.WithCancel(ctx)
				running[l] = cancel
				handlers.Go(func() { handle(ctx, s) })
			}
		}
		wait(err != nil)
	}
	return nil
}
