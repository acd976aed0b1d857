package hook_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stillme/stillme/hook"
	"github.com/stillme/stillme/hook/xtest"
)

const keyA, keyS = 30, 31

type capture struct {
	keys   chan hook.Event
	health chan *hook.Fault
	ended  chan error
	stop   func()
}

func listen(t *testing.T) capture {
	ctx, stop := context.WithCancel(t.Context())
	c := capture{make(chan hook.Event, 1000), make(chan *hook.Fault, 10), make(chan error, 1), stop}
	go func() {
		c.ended <- hook.Desktop().Run(ctx, hook.Funcs{
			OnKey:    func(e hook.Event) { c.keys <- e },
			OnHealth: func(f *hook.Fault) { c.health <- f },
		})
	}()
	return c
}

func capturing(t *testing.T) capture {
	c := listen(t)
	if f := next(t, c.health); f != nil {
		t.Fatal(f)
	}
	return c
}

func next[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(30 * time.Second):
		t.Fatal("nothing arrived")
		panic("unreachable")
	}
}

func wantFault(t *testing.T, err error, cause string) {
	t.Helper()
	var f *hook.Fault
	if !errors.As(err, &f) || !strings.Contains(f.Cause, cause) || f.Cure == "" {
		t.Errorf("got %v, want a fault with a cure that says %q", err, cause)
	}
}

func TestHoldTimesAreWithinAMillisecond(t *testing.T) {
	x := xtest.Start(t)
	c := capturing(t)
	// The moment of injection is known only to within the call, so keystrokes
	// whose calls a busy machine held up are left out.
	inject := func(down bool) (at time.Time, sharp bool) {
		before := time.Now()
		x.Key(keyA, down)
		took := time.Since(before)
		return before.Add(took / 2), took < time.Millisecond
	}
	const want = 50
	var total time.Duration
	for i, n := 0, 0; n < want; i++ {
		if i == 2000 {
			t.Fatalf("only %d of %d keystrokes could be injected promptly", n, i)
		}
		pressed, sharpPress := inject(true)
		time.Sleep(20*time.Millisecond + time.Duration(i%17)*3700*time.Microsecond)
		released, sharpRelease := inject(false)
		press, release := next(t, c.keys), next(t, c.keys)
		if sharpPress && sharpRelease {
			total += (release.Time - press.Time - released.Sub(pressed)).Abs()
			n++
		}
	}
	t.Logf("mean hold error %v", total/want)
	if total/want > time.Millisecond {
		t.Errorf("the mean hold error is %v, over 1 ms", total/want)
	}
}

func TestHeldKeyIsOneKeystrokeThroughRollover(t *testing.T) {
	x := xtest.Start(t, "-ardelay", "50", "-arinterval", "10")
	c := capturing(t)
	typed := []hook.Event{
		{Key: keyA, Down: true},
		{Key: keyS, Down: true, Time: 900 * time.Millisecond},
		{Key: keyA, Time: 910 * time.Millisecond},
		{Key: keyS, Time: 920 * time.Millisecond},
	}
	x.Play(typed)
	for _, want := range typed {
		if got := next(t, c.keys); got.Key != want.Key || got.Down != want.Down || !got.Injected {
			t.Fatalf("got %+v, want %+v, injected", got, want)
		}
	}
	c.stop()
	if err := next(t, c.ended); err != nil {
		t.Errorf("stopping gave %v", err)
	}
}

func TestFaultsNameTheirCause(t *testing.T) {
	t.Run("X dies", func(t *testing.T) {
		x := xtest.Start(t)
		c := capturing(t)
		x.Kill()
		wantFault(t, next(t, c.ended), "went away")
	})
	t.Run("no cookie", func(t *testing.T) {
		xtest.Start(t)
		t.Setenv("XAUTHORITY", os.DevNull)
		wantFault(t, next(t, listen(t).ended), "Authorization required")
	})
	t.Run("no RECORD", func(t *testing.T) {
		xtest.Start(t, "-extension", "RECORD")
		wantFault(t, next(t, listen(t).ended), "no RECORD")
	})
	t.Run("no display", func(t *testing.T) {
		for _, name := range []string{"DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE"} {
			t.Setenv(name, "")
		}
		wantFault(t, next(t, listen(t).ended), "no display")
	})
	t.Run("Wayland", func(t *testing.T) {
		t.Setenv("WAYLAND_DISPLAY", "wayland-0")
		wantFault(t, next(t, listen(t).health), "Wayland")
	})
}
