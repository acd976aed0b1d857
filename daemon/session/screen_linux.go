package session

import (
	"context"
	"log/slog"
	"time"

	"github.com/stillme/stillme/daemon/lock"
	"github.com/stillme/stillme/daemon/logind"
	"github.com/stillme/stillme/daemon/session/helper"
)

func (l *login) Locked(context.Context) bool {
	s, _ := l.state()
	return !s.lockedSince.IsZero()
}

func (l *login) Watch(ctx context.Context, changed func(locked bool)) error {
	locked := l.Locked(ctx)
	for ok := true; ok; locked = !locked {
		changed(locked)
		_, ok = l.waitFor(ctx, func(s state) bool { return s.lockedSince.IsZero() == locked })
	}
	return nil
}

func (l *login) keepHelper(ctx context.Context) {
	const soonest, latest = 250 * time.Millisecond, 30 * time.Second
	for wait := soonest; ; wait = min(2*wait, latest) {
		s, _ := l.state()
		if client, err := helper.Start(ctx, s.Session); err == nil {
			started := time.Now()
			l.update(func(s *state) { s.helper = client })
			// Its last news stands until the next helper's, so that killing
			// one does not pass for an unlock.
			client.Listen(ctx, func(n helper.News) { l.update(func(s *state) { s.news = n }) })
			l.update(func(s *state) { s.helper = nil })
			if time.Since(started) > latest {
				wait = soonest
			}
		} else if ctx.Err() == nil {
			slog.Warn("only logind and the login prompt can lock this session", "user", s.Name, "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

// Ways gives the desktop's own ways, run by the helper, and then the one that
// needs nothing of the user's: holding the session behind a login prompt.
func (l *login) Ways(command []string) []lock.Way {
	s, _ := l.state()
	// Nobody asks to lock a locked screen unless typing has gone on behind it,
	// and then whatever said that it was locked is not to be believed again.
	const believedFor = 3 * time.Second
	if s.VT != 0 && !s.lockedSince.IsZero() && time.Since(s.lockedSince) > believedFor {
		return []lock.Way{
			{Name: "the desktop's lock", Request: func(context.Context) error { return errTypedThrough }},
			l.holdWay(true),
		}
	}
	ways := desktopWays(s, command)
	if s, _ = l.state(); s.VT == 0 {
		return ways
	}
	if !s.Graphical() && !s.news.Desktop {
		return []lock.Way{l.holdWay(false)}
	}
	return append(ways, l.holdWay(true))
}

func desktopWays(s state, command []string) []lock.Way {
	var ways []lock.Way
	if s.helper != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		names, _ := s.helper.Ways(ctx, command) // logind stands in for a helper that fails
		for _, name := range names {
			ways = append(ways, lock.Way{Name: name, Patience: 8 * time.Second,
				Request: func(ctx context.Context) error { return s.helper.Try(ctx, name, command) }})
		}
	}
	if ways == nil {
		ways = append(ways, lock.Way{Name: "logind",
			Request: func(ctx context.Context) error { return logind.Lock(ctx, s.ID) }})
	}
	return ways
}
