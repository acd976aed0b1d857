package daemon

import (
	"testing"
	"time"

	"github.com/stillme/stillme/daemon/api"
)

func TestThePolicyOverridesTheUser(t *testing.T) {
	service(t, func(r *rig) {
		d := r.owner()
		r.must(r.call(alice, api.MethodSettings, api.Settings{Mode: "alert", Sensitivity: "low"}))
		d.passes(d.stranger, 600)
		r.setPolicy(`mode = "lock"`)
		if s := d.status(); s.Mode != "lock" || s.Sensitivity != "low" {
			t.Errorf("the status is %+v", s)
		}
		d.locksOut(d.stranger)
	})
}

func TestABadPolicyLeavesTheLastGoodOneInForce(t *testing.T) {
	service(t, func(r *rig) {
		d := r.owner()
		r.setPolicy(`sensitivity = "high"`)
		r.setPolicy(`sensitivity = "low"` + "\nmdoe = 1")
		r.reloadPolicy()
		r.expect(api.EventPolicyReloaded, api.EventPolicyRejected)
		r.restart()
		r.reloadPolicy() // as Serve does
		r.expect(api.EventPolicyRejected)
		if s := d.status(); s.Sensitivity != "high" || len(s.Warnings) != 1 {
			t.Errorf("after a restart, the status is %+v", s)
		}
		r.setPolicy(``)
		if s := d.status(); s.Sensitivity != "normal" || len(s.Warnings) != 0 {
			t.Errorf("after mending, the status is %+v", s)
		}
	})
}

func TestEventsExpire(t *testing.T) {
	const day = 24 * time.Hour
	service(t, func(r *rig) {
		go r.expireDaily(r.t.Context())
		d := r.owner()
		time.Sleep(89 * day)
		d.locksOut(d.stranger)
		count := func() int {
			events, err := r.store.Events(alice.User.ID, 0)
			r.must(err)
			return len(events)
		}
		if time.Sleep(time.Second); count() != 4 {
			t.Fatalf("%d events after 89 days, want 4", count())
		}
		if time.Sleep(3 * day); count() != 2 {
			t.Fatalf("%d events after 92 days, want 2", count())
		}
		r.setPolicy(`event_days = 1`)
		if events := result[[]api.Event](r, alice, api.MethodEvents); len(events) != 0 {
			t.Errorf("%d events outlived a shorter limit", len(events))
		}
	})
}

func TestAWallClockThatJumpsAheadExpiresNothing(t *testing.T) {
	service(t, func(r *rig) {
		// The daemon started, and stored an event, when the clock read a year earlier than now.
		r.owner()
		r.started = r.started.AddDate(-1, 0, 0)
		u := r.user(alice.User)
		u.change(func() { u.saveEvent(api.Event{Name: api.EventAlert, Time: r.started}) })
		r.must(u.save())
		if events := result[[]api.Event](r, alice, api.MethodEvents); len(events) != 3 || events[2].Name != api.EventAlert {
			t.Errorf("the events are %v", events)
		}
	})
}

func TestAPauseDoesNotOutlastSleep(t *testing.T) {
	service(t, func(r *rig) {
		d := r.owner()
		r.must(r.call(alice, api.MethodPause, nil))
		u := r.user(alice.User)
		u.mu.Lock()
		u.pause.deadline -= time.Hour // an hour asleep, in which the timer stood still
		u.mu.Unlock()
		d.locksOut(d.stranger)
	})
}
