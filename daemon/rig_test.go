package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/lock"
	"github.com/stillme/stillme/daemon/policy"
	"github.com/stillme/stillme/daemon/session"
	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/synth"
	"github.com/stillme/stillme/hook"
)

var (
	alice = api.Caller{User: api.User{ID: "61001", Name: "user01"}}
	bob   = api.Caller{User: api.User{ID: "61002", Name: "user02"}}
	root  = api.Caller{User: api.User{ID: "0", Name: "root"}, Admin: true}
)

func stateOf(typist *synth.Typist) json.RawMessage {
	state, err := engine.Enrol(encoder.Default(), typist.Type(3000))
	text, _ := json.Marshal(state)
	if err != nil {
		panic(err)
	}
	return text
}

var ownerState = sync.OnceValue(func() json.RawMessage { return stateOf(synth.Owner()) })

// A rig is the service, with the real engine and store, on a fake clock and fake desktops.
type rig struct {
	*Daemon
	t      *testing.T
	config Config
	refuse atomic.Bool // the user cancels every prompt
	desks  []*desk

	mu      sync.Mutex
	log     []api.Event
	prompts []api.Action
}

// service runs a test in a bubble, where time passes only when all else is waiting.
func service(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) { test(newRig(t)) })
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t}
	r.config = Config{
		Dir: t.TempDir(), PolicyFiles: []policy.File{{Path: filepath.Join(t.TempDir(), "policy.toml")}},
		Authorizer: r, Log: slog.New(slog.DiscardHandler),
		Sink: func(e api.Event) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.log = append(r.log, e)
		},
	}
	r.start()
	t.Cleanup(func() { _ = r.stop() })
	return r
}

func (r *rig) start() {
	var err error
	r.Daemon, err = Open(r.config)
	r.must(err)
}

func (r *rig) stop() error {
	for _, d := range r.desks {
		d.logout()
	}
	r.desks = nil
	return r.Close()
}

func (r *rig) restart() {
	r.must(r.stop())
	r.start()
}

func (r *rig) Authorize(_ context.Context, _ api.Caller, action api.Action) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.prompts = append(r.prompts, action); r.refuse.Load() {
		return errors.New("cancelled")
	}
	return nil
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) fails(err error, want string) {
	r.t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		r.t.Fatalf("got the error %v, want one with %q", err, want)
	}
}

func (r *rig) setPolicy(text string) {
	r.must(os.WriteFile(r.config.PolicyFiles[0].Path, []byte(text), 0o600))
	r.reloadPolicy()
}

func (r *rig) client(caller api.Caller) *api.Client {
	return &api.Client{Dial: func(ctx context.Context) (io.ReadWriteCloser, error) {
		near, far := net.Pipe()
		go r.answer(ctx, far, caller)
		return near, nil
	}}
}

func (r *rig) call(caller api.Caller, method string, params any) error {
	defer synctest.Wait()
	return r.client(caller).Call(r.t.Context(), method, params, nil)
}

func result[T any](r *rig, caller api.Caller, method string) (v T) {
	r.t.Helper()
	synctest.Wait()
	r.must(r.client(caller).Call(r.t.Context(), method, nil, &v))
	return v
}

// drain returns the names of the events logged since the last call.
func (r *rig) drain() (names []string) {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.log {
		names = append(names, e.Name)
	}
	r.log = nil
	return names
}

func (r *rig) expect(want ...string) {
	r.t.Helper()
	if got := r.drain(); !slices.Equal(got, want) {
		r.t.Fatalf("events are %q, want %q", got, want)
	}
}

// owner logs in a user who has the synthetic owner's profile.
func (r *rig) owner() *desk {
	r.must(r.call(alice, api.MethodEnroll, api.EnrollParams{State: ownerState()}))
	r.drain()
	return r.login(alice)
}

// A desk is a fake session: a keyboard, and a screen whose locker may be broken.
type desk struct {
	r               *rig
	caller          api.Caller
	logout          func()
	owner, stranger *synth.Typist
	clock           time.Duration
	crash           chan error

	mu             sync.Mutex
	sink           hook.Sink // nil unless capturing
	hint           func(bool)
	locked, broken bool
	requests       int
}

func (r *rig) login(caller api.Caller) *desk {
	d := &desk{r: r, caller: caller, owner: synth.Owner(), stranger: synth.Stranger(), crash: make(chan error)}
	d.owner.Type(3000) // what the profile was made from
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		r.Protect(ctx, session.Session{ID: "c1", User: caller.User.ID, Name: caller.User.Name, Source: d, Screen: d})
	})
	d.logout = func() { cancel(); running.Wait() }
	r.desks = append(r.desks, d)
	synctest.Wait()
	return d
}

func (d *desk) with(f func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f()
}

func (d *desk) Run(ctx context.Context, sink hook.Sink) error {
	sink.Health(nil)
	d.with(func() { d.sink = sink })
	defer d.with(func() { d.sink = nil })
	select {
	case <-ctx.Done():
		return nil
	case err := <-d.crash:
		return err
	}
}

func (d *desk) capturing() (sink hook.Sink) {
	synctest.Wait()
	d.with(func() { sink = d.sink })
	return sink
}

func (d *desk) Ways([]string) []lock.Way {
	return []lock.Way{{Name: "fake", Request: func(context.Context) error {
		d.with(func() {
			if d.requests++; !d.broken {
				d.locked = true
				d.hint(true)
			}
		})
		return nil
	}}}
}

func (d *desk) Locked(context.Context) (locked bool) {
	d.with(func() { locked = d.locked })
	return locked
}

func (d *desk) Watch(ctx context.Context, changed func(bool)) error {
	changed(false)
	d.with(func() { d.hint = changed })
	<-ctx.Done()
	return nil
}

func (d *desk) unlock() { d.with(func() { d.locked = false; d.hint(false) }) }

// forge sends a hint and leaves the screen as it is.
func (d *desk) forge(locked bool) { d.with(func() { d.hint(locked) }) }

// play types at the keystrokes' pace until the screen locks, and reports whether it did.
func (d *desk) play(keystrokes []stroke.Keystroke) (locked bool) {
	sink := d.capturing()
	events := stroke.Events(keystrokes)
	shift := d.clock + time.Second - events[0].Time
	for _, e := range events {
		time.Sleep(e.Time + shift - d.clock)
		if d.clock = e.Time + shift; d.Locked(d.r.t.Context()) {
			return true
		}
		sink.Key(hook.Event{Key: uint16(e.Key), Down: e.Down, Time: d.clock})
	}
	synctest.Wait()
	return d.Locked(d.r.t.Context())
}

func (d *desk) passes(typist *synth.Typist, n int) {
	d.r.t.Helper()
	if d.play(typist.Type(n)) {
		d.r.t.Fatal("the screen locked")
	}
}

func (d *desk) locksOut(typist *synth.Typist) {
	d.r.t.Helper()
	if !d.play(typist.Type(600)) {
		d.r.t.Fatal("the screen did not lock")
	}
}

// arouse lets the stranger type until the alert, and no further.
func (d *desk) arouse() {
	for range 60 {
		if d.passes(d.stranger, 5); d.status().State == api.Suspicious {
			return
		}
	}
	d.r.t.Fatal("no alert")
}

func (d *desk) status() api.Status { return result[api.Status](d.r, d.caller, api.MethodStatus) }

func (d *desk) is(want api.State) api.Status {
	d.r.t.Helper()
	s := d.status()
	if s.State != want {
		d.r.t.Fatalf("the state is %s (%s), want %s", s.State, s.Summary(), want)
	}
	return s
}
