package daemon

import (
	"context"
	"slices"
	"time"
)

var processStart = time.Now()

// uptime is the clock for every limit and expiry. Setting the wall clock does not move it, and it
// runs on while the machine sleeps.
func uptime() time.Duration { return time.Since(processStart) + asleep() }

// sleep waits, and reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// A spell is a stretch of time that ends by itself. The user's mutex guards it.
type spell struct {
	timer    *time.Timer
	length   time.Duration
	deadline time.Duration // in uptime
	until    time.Time     // for display
	end      func()
}

// begin starts the spell afresh. When it runs out, end is called under the user's mutex.
func (s *spell) begin(u *User, length time.Duration, end func()) {
	s.stop()
	*s = spell{length: length, deadline: uptime() + length, until: time.Now().Add(length).UTC().Truncate(time.Second), end: end}
	var timer *time.Timer
	timer = time.AfterFunc(length, func() {
		u.change(func() {
			if s.timer == timer {
				s.finish()
			}
		})
	})
	s.timer = timer
}

func (s *spell) active() bool { return s.timer != nil }

// first reports whether an event is the first of its kind for a minute. Keeping quiet about the
// rest stops a loop from pushing other events out of the history.
func (s *spell) first(u *User) bool {
	if s.active() {
		return false
	}
	s.begin(u, time.Minute, nil)
	return true
}

// overdue reports a spell that ran out while the machine slept, when timers stand still.
func (s *spell) overdue() bool { return s.active() && uptime() >= s.deadline }

func (s *spell) finish() {
	if s.end != nil {
		s.end()
	}
	s.stop()
}

// stop ends the spell without calling its end function, and reports whether it was active.
func (s *spell) stop() bool {
	was := s.active()
	if was {
		s.timer.Stop()
	}
	*s = spell{}
	return was
}

// recentSpan is how far back a run of locks, unlocks or gaps is counted.
const recentSpan = 10 * time.Minute

// A run holds the latest times that something happened.
type run []time.Duration

// add notes that it happened now, and reports whether that makes n times in recentSpan.
func (r *run) add(n int) bool {
	now := uptime()
	*r = append(*r, now)
	*r = slices.Delete(*r, 0, max(0, len(*r)-n))
	return len(*r) == n && now-(*r)[0] <= recentSpan
}
