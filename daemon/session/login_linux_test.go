package session

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stillme/stillme/daemon/logind"
	"github.com/stillme/stillme/hook"
)

type keyboardStub chan uint16

func (k keyboardStub) Run(ctx context.Context, sink hook.Sink) error {
	for {
		select {
		case key := <-k:
			sink.Key(hook.Event{Key: key})
		case <-ctx.Done():
			return nil
		}
	}
}

func foreground() *login {
	return &login{now: state{Session: logind.Session{Active: true, VT: 2, Type: "x11"}}, changed: make(chan struct{})}
}

func TestKeysBelongToTheForegroundSessionOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, keys := foreground(), make(keyboardStub)
		var got []string
		done := make(chan error)
		go func() {
			done <- l.capture(t.Context(), keys, hook.Funcs{
				OnKey:    func(e hook.Event) { got = append(got, fmt.Sprint(e.Key)); time.Sleep(time.Second) },
				OnHealth: func(f *hook.Fault) { got = append(got, fmt.Sprint("blind ", f != nil)) },
			})
		}()
		keys <- 1
		keys <- 2 // while the sink is busy
		time.Sleep(time.Minute)
		l.update(func(s *state) { s.news.Unseen++ })
		synctest.Wait()
		keys <- 3
		synctest.Wait()
		l.update(func(s *state) { s.Active = false })
		keys <- 4
		if err := <-done; err != nil {
			t.Fatal(err)
		}
		if want := []string{"1", "2", "blind true", "blind false", "3"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestSwitchingAwayIsNoLockAndAnOldHintIsNotBelieved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := foreground()
		first := func() string { return l.Ways(nil)[0].Name }
		l.update(func(s *state) { s.Active = false })
		if l.Locked(t.Context()) || first() != "logind" {
			t.Errorf("in the background: locked is %v, and the first way is %s", l.Locked(t.Context()), first())
		}
		l.update(func(s *state) { s.Active, s.Locked = true, true })
		time.Sleep(time.Minute)
		ways := l.Ways(nil)
		if !l.Locked(t.Context()) || len(ways) != 2 || ways[0].Request(t.Context()) == nil || !ways[1].LastResort {
			t.Errorf("asked to lock a locked screen, it offers %+v", ways)
		}
	})
}
