package helper

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/stillme/stillme/daemon/lock"
	"github.com/stillme/stillme/hook"
)

type server struct {
	screen lock.Screen

	mu   sync.Mutex
	out  *json.Encoder
	news News
}

// Serve answers the service on in and out until in ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	// The user's other processes may kill the helper, but not speak for it.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	requests := make(chan request)
	go func() {
		defer cancel()
		for dec := json.NewDecoder(in); ; {
			var r request
			if dec.Decode(&r) != nil {
				return
			}
			requests <- r
		}
	}()

	s := server{screen: lock.Desktop(), out: json.NewEncoder(out)}
	var current map[string]string
	var r request
	unwatch := func() {}
	// A desktop takes a while to start after a login or a typed command, so
	// the helper looks at growing intervals for a minute, and then sleeps.
	for wait := time.Second; ; {
		if found := findDesktop(ctx); found != nil && (current == nil || !maps.Equal(found, current)) {
			unwatch()
			current = found
			adopt(found)
			unwatch = s.watch(ctx, len(found) > 0)
		}
		if r.ID != 0 {
			s.answer(ctx, r)
		}
		var retry <-chan time.Time
		if current["DISPLAY"]+current["WAYLAND_DISPLAY"] == "" && wait < time.Minute {
			retry = time.After(wait)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-retry:
			r, wait = request{}, 2*wait
		case r = <-requests:
			wait = time.Second
		}
	}
}

func (s *server) answer(ctx context.Context, r request) {
	answer, ways := report{ID: r.ID}, s.screen.Ways(r.Command)
	for _, w := range ways {
		answer.Ways = append(answer.Ways, w.Name)
	}
	if r.Try != "" {
		err := errors.New("it is no longer there")
		if i := slices.Index(answer.Ways, r.Try); i >= 0 {
			err = lock.Try(ctx, s.screen, ways[i])
		}
		if err != nil {
			answer.Error = err.Error()
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.out.Encode(answer) // if the service is gone, so is our input
}

func (s *server) tell(change func(*News)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.news)
	_ = s.out.Encode(report{News: s.news})
}

// watch reports on the desktop that the environment names until stop is called.
func (s *server) watch(ctx context.Context, desktop bool) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	told := make(chan struct{})
	first := sync.OnceFunc(func() { close(told) })
	wg.Go(func() {
		defer first()
		_ = s.screen.Watch(ctx, func(locked bool) {
			s.tell(func(n *News) { n.Desktop, n.Locked = desktop, locked })
			first()
		})
	})
	if os.Getenv("DISPLAY") != "" {
		var fakes spell
		wg.Go(func() {
			_ = hook.Desktop().Run(ctx, hook.Funcs{OnKey: func(e hook.Event) {
				if e.Injected && e.Down && fakes.add(e.Time) {
					s.tell(func(n *News) { n.Unseen++ })
				}
			}})
		})
	}
	<-told
	return func() { cancel(); wg.Wait() }
}

// A spell tells typing from the passwords and shortcuts that tools send.
type spell struct {
	start   time.Duration
	presses int
}

// add counts a press, and is true for each 200 that come within five minutes.
func (s *spell) add(at time.Duration) bool {
	if s.presses == 0 || at-s.start > 5*time.Minute {
		*s = spell{start: at}
	}
	s.presses = (s.presses + 1) % 200
	return s.presses == 0
}
