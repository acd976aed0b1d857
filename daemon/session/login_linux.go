package session

import (
	"context"
	"sync"
	"time"

	"github.com/stillme/stillme/daemon/logind"
	"github.com/stillme/stillme/daemon/session/helper"
	"github.com/stillme/stillme/hook"
	"github.com/stillme/stillme/hook/evdev"
)

// A login is the Source and the Screen of one logind session.
type login struct {
	mu      sync.Mutex
	now     state
	changed chan struct{} // closed at the next change
}

type state struct {
	logind.Session
	fault  *hook.Fault
	helper *helper.Client
	news   helper.News
	hold   *hold
	// lockedSince is zero while the screen is unlocked.
	lockedSince time.Time
}

func (l *login) update(change func(*state)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := &l.now
	change(s)
	// Being in the background is not a lock, or else switching to another
	// terminal and back would pass for an unlock with no password.
	if !s.Locked && !s.news.Locked && (s.hold == nil || !s.hold.Confirmed) {
		s.lockedSince = time.Time{}
	} else if s.lockedSince.IsZero() {
		s.lockedSince = time.Now()
	}
	close(l.changed)
	l.changed = make(chan struct{})
}

func (l *login) state() (state, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.now, l.changed
}

// waitFor gives the first state that suits, or false once ctx is done.
func (l *login) waitFor(ctx context.Context, suits func(state) bool) (state, bool) {
	for {
		s, changed := l.state()
		if suits(s) {
			return s, ctx.Err() == nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return s, false
		}
	}
}

var (
	remoteDesktop = &hook.Fault{
		Cause: "the service cannot see the keys of a remote desktop",
		Cure:  "run `stillme run --data ~/.local/state/stillme` inside this desktop",
	}
	unseenTyping = &hook.Fault{
		Cause: "keys are arriving through XTEST, as from VNC or an on-screen keyboard, where the service cannot see them",
		Cure:  "type on a real keyboard, or " + remoteDesktop.Cure,
	}
)

// Run reads the seat's keyboards while the session is in the foreground, and
// keeps them closed otherwise. It also runs the session's helper, so that a
// user who has not agreed has none.
func (l *login) Run(ctx context.Context, sink hook.Sink) error {
	var keeper sync.WaitGroup
	defer keeper.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	keeper.Go(func() { l.keepHelper(ctx) })

	if s, _ := l.state(); s.Seat == "" {
		sink.Health(remoteDesktop)
		<-ctx.Done()
		return nil
	}
	for ctx.Err() == nil {
		if s, _ := l.state(); !s.typing() {
			sink.Health(s.fault)
			l.waitFor(ctx, func(now state) bool { return now.typing() || (now.fault == nil) != (s.fault == nil) })
		} else if err := l.capture(ctx, evdev.Seat(s.Seat), sink); err != nil {
			return err
		}
	}
	return nil
}

// typing reports whether the seat's keys are this session's.
func (s state) typing() bool { return s.Active && s.fault == nil && s.hold == nil }

const (
	// backlog lets the sink stall. The kernel's own buffer holds 16 keystrokes.
	backlog = 1024
	// pokeEvery is how often typing makes the helper check that it still knows the desktop.
	pokeEvery = 10 * time.Second
)

// A sighting is a key, or else a report of health.
type sighting struct {
	key   hook.Event
	isKey bool
	fault *hook.Fault
}

// capture passes on keys until they are no longer the session's.
func (l *login) capture(ctx context.Context, keyboards hook.Source, sink hook.Sink) (err error) {
	ctx, stop := context.WithCancel(ctx)
	queue := make(chan sighting, backlog)
	go func() {
		defer close(queue)
		err = keyboards.Run(ctx, hook.Funcs{
			OnKey:    func(e hook.Event) { queue <- sighting{key: e, isKey: true} },
			OnHealth: func(f *hook.Fault) { queue <- sighting{fault: f} },
		})
	}()
	l.forward(queue, sink)
	stop()
	for range queue { // these may be the next user's
	}
	return err
}

func (l *login) forward(queue <-chan sighting, sink hook.Sink) {
	var nextPoke time.Duration
	s, changed := l.state()
	for unseen, blind := s.news.Unseen, false; s.typing(); {
		select {
		case <-changed:
			s, changed = l.state()
			if s.news.Unseen > unseen {
				blind = true
				sink.Health(unseenTyping)
			}
			unseen = s.news.Unseen
		case seen, open := <-queue:
			if now, _ := l.state(); !open || !now.typing() {
				return
			}
			if blind || !seen.isKey {
				blind = false
				sink.Health(seen.fault)
			}
			if !seen.isKey {
				continue
			}
			if s.helper != nil && seen.key.Time >= nextPoke {
				nextPoke = seen.key.Time + pokeEvery
				go s.helper.Poke()
			}
			sink.Key(seen.key)
		}
	}
}
