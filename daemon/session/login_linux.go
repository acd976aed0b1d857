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
	if !s.Locked && !s.news.Locked && (s.hold == nil || !s.hold.confirmed) {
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
	typing := func(s state) bool { return s.Active && s.fault == nil && s.hold == nil }
	for ctx.Err() == nil {
		s, _ := l.state()
		if !typing(s) {
			sink.Health(s.fault)
			l.waitFor(ctx, func(now state) bool { return typing(now) || (now.fault == nil) != (s.fault == nil) })
			continue
		}
		spell, stop := context.WithCancel(ctx)
		watched := &watchedSink{sink: sink, login: l}
		done := make(chan error, 1)
		go func() { defer stop(); done <- evdev.Seat(s.Seat).Run(spell, watched) }()
		for ok := true; ok; {
			unseen := s.news.Unseen
			s, ok = l.waitFor(spell, func(now state) bool { return !typing(now) || now.news.Unseen != unseen })
			if ok = ok && typing(s); ok && s.news.Unseen > unseen {
				watched.blindUntilTyped(unseenTyping)
			}
		}
		stop()
		if err := <-done; err != nil {
			return err
		}
	}
	return nil
}

// pokeEvery is how often typing makes the helper check that it still knows the desktop.
const pokeEvery = 10 * time.Second

// A watchedSink merges the helper's news into the keyboards' events.
type watchedSink struct {
	sink  hook.Sink
	login *login

	mu       sync.Mutex
	blind    bool
	nextPoke time.Duration
}

func (w *watchedSink) Key(e hook.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.blind {
		w.blind = false
		w.sink.Health(nil)
	}
	if e.Time >= w.nextPoke {
		w.nextPoke = e.Time + pokeEvery
		if s, _ := w.login.state(); s.helper != nil {
			go s.helper.Poke()
		}
	}
	w.sink.Key(e)
}

func (w *watchedSink) Health(f *hook.Fault) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.blind = false
	w.sink.Health(f)
}

func (w *watchedSink) blindUntilTyped(f *hook.Fault) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.blind = true
	w.sink.Health(f)
}
