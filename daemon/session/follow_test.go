package session

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
)

func TestFollowRunsOneHandlerForEachLogin(t *testing.T) {
	one, two, reused := Session{ID: "1", User: "a"}, Session{ID: "2", User: "b"}, Session{ID: "1", User: "c"}
	steps := []struct {
		listed []Session
		err    error
		want   []string
	}{
		{listed: []Session{one}, want: []string{"+a"}},
		{listed: []Session{one, two}, want: []string{"+b"}},
		{err: errors.New("the session manager is busy")},
		{listed: []Session{reused, two}, want: []string{"+c", "-a"}},
		{listed: []Session{reused}, want: []string{"-b"}},
	}
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		var mu sync.Mutex
		var got []string
		note := func(s string) {
			mu.Lock()
			defer mu.Unlock()
			got = append(got, s)
		}
		step := 0
		err := follow(ctx, func(ctx context.Context, s Session) {
			note("+" + s.User)
			<-ctx.Done()
			note("-" + s.User)
		}, func() ([]Session, error) {
			return steps[step].listed, steps[step].err
		}, func(failed bool) {
			synctest.Wait()
			if slices.Sort(got); !slices.Equal(got, steps[step].want) || failed != (steps[step].err != nil) {
				t.Errorf("step %d: got %v (failed: %v), want %v", step, got, failed, steps[step].want)
			}
			got = nil
			if step++; step == len(steps) {
				cancel()
			}
		})
		if err != nil || !slices.Equal(got, []string{"-c"}) {
			t.Errorf("at the end: got %v and error %v, want the last handler to have returned", got, err)
		}
	})
}
