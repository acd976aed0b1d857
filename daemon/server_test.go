package daemon

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/engine/synth"
)

// TestEveryMethodIsHarmlessOrAsksFirst fails for a new method until someone has decided which it is.
func TestEveryMethodIsHarmlessOrAsksFirst(t *testing.T) {
	harmless := []string{api.MethodStatus, api.MethodEvents, api.MethodReport, api.MethodResume}
	service(t, func(r *rig) {
		d := r.owner()
		r.refuse.Store(true)
		for _, method := range slices.Sorted(maps.Keys(r.methods)) {
			r.prompts = nil
			err := r.call(alice, method, map[string]any{"replace": true, "mode": "monitor"})
			if slices.Contains(harmless, method) {
				r.must(err)
				continue
			}
			if r.fails(err, "not approved"); len(r.prompts) != 1 || r.prompts[0].Prompt() == "" {
				t.Errorf("%s prompted for %q", method, r.prompts)
			}
		}
		r.expect(api.EventDenied) // once, so that a loop cannot flood the history
		d.locksOut(d.stranger)
		d.unlock()
		r.fails(r.call(alice, api.MethodPause, nil), "not approved") // unlocking approves nothing

		admin := r.client(root)
		admin.User = alice.User.Name
		r.must(admin.Call(r.t.Context(), api.MethodPause, nil, nil))
		d.is(api.Paused)
	})
}

func TestUsersAreKeptApart(t *testing.T) {
	service(t, func(r *rig) {
		first, second := r.owner(), r.login(bob)
		admin := r.client(root)
		admin.User = bob.User.Name
		r.fails(admin.Call(r.t.Context(), api.MethodEnroll, nil, nil), "only user02 can agree")
		r.must(r.call(bob, api.MethodEnroll, api.EnrollParams{State: stateOf(synth.Stranger())}))
		seen := make(chan api.Update, 1000)
		go func() { _ = r.client(bob).Watch(r.t.Context(), func(u api.Update) { seen <- u }) }()

		second.passes(second.stranger, 500)
		first.locksOut(first.stranger)
		second.is(api.Protecting)
		for len(seen) > 0 {
			if u := <-seen; u.User != bob.User {
				t.Errorf("the second user's watch got %+v", u)
			}
		}
		for _, e := range result[[]api.Event](r, bob, api.MethodEvents) {
			if e.UserID != bob.User.ID {
				t.Errorf("the second user's events include %+v", e)
			}
		}
		nosy := r.client(bob)
		nosy.User = alice.User.Name
		for _, method := range append(slices.Collect(maps.Keys(r.methods)), api.MethodWatch) {
			r.fails(nosy.Call(r.t.Context(), method, nil, nil), "only an administrator")
		}

		r.must(r.call(bob, api.MethodForget, nil))
		r.restart()
		first = r.login(alice)
		first.passes(first.owner, 500)
		first.locksOut(first.stranger)
	})
}

func TestProfilesOfAbsentUsersAreNotKeptInMemory(t *testing.T) {
	service(t, func(r *rig) {
		d := r.owner()
		d.logout()
		if s := d.is(api.Off); !s.Enrolled {
			t.Error("a user who has logged out shows as not enrolled")
		}
		synctest.Wait()
		if r.user(alice.User).guard != nil {
			t.Error("the guard is still loaded")
		}
	})
}

func TestBadCallsAreRefusedAndChangeNothing(t *testing.T) {
	service(t, func(r *rig) {
		d := r.owner()
		for request, want := range map[string]string{
			"GET / HTTP/1.1\r\n":                                                                "must be JSON",
			`{"method":"keys","params":[{"key":30}]}`:                                           "no method",
			`{"method":"pause","params":"long"}`:                                                "bad parameters",
			`{"method":"settings","params":{"mode":"x"}}`:                                       "use monitor, alert or lock",
			`{"method":"enroll","params":{"replace":true,"state":{"profile":{"encoder":"x"}}}}`: "no encoder",
			`{"method":"` + strings.Repeat("x", maxRequest):                                     "2 MiB at most",
		} {
			conn, _ := r.client(alice).Dial(r.t.Context())
			go func() { _, _ = io.WriteString(conn, request) }()
			if reply, _ := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(reply, want) {
				t.Errorf("%.40q got %q, want %q", request, reply, want)
			}
		}
		d.locksOut(d.stranger)
	})
}

func TestOneUserCannotStarveTheOthers(t *testing.T) {
	service(t, func(r *rig) {
		d := r.owner()
		for range 10 * maxCalls {
			conn, _ := r.client(bob).Dial(r.t.Context())
			go func() { _, _ = io.WriteString(conn, `{"method":"watch"}`) }() // and never reads
		}
		d.locksOut(d.stranger)
		time.Sleep(2 * requestTimeout)
		r.must(r.call(bob, api.MethodStatus, nil))
	})
}

func FuzzRequest(f *testing.F) {
	f.Add(api.MethodEnroll, []byte(`{"replace":true,"state":`+string(ownerState())+`}`))
	f.Add(api.MethodEnroll, []byte(`{"replace":true,"state":{"profile":{},"successor":{},"probation":-1}}`))
	f.Add(api.MethodEvents, []byte(`{"limit":-3}`))
	f.Add(api.MethodExport, []byte(`null`))
	d, err := Open(Config{Dir: f.TempDir()})
	if err != nil {
		f.Fatal(err)
	}
	defer d.Close()
	f.Fuzz(func(t *testing.T, method string, params []byte) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_ = d.Client().Call(ctx, method, json.RawMessage(params), nil)
		if s, err := d.Client().Status(ctx); err != nil || s.State != api.Off {
			t.Errorf("afterwards the status is %+v, %v", s, err)
		}
	})
}
