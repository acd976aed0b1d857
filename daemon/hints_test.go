package daemon

import (
	"slices"
	"testing"
	"time"

	"github.com/stillme/stillme/daemon/api"
)

func TestKeysAtTheLockScreenAreDiscarded(t *testing.T) {
	service(t, func(r *rig) {
		d := r.login(alice)
		r.must(r.call(alice, api.MethodEnroll, nil))
		r.drain()
		for range 20 {
			d.forge(true)
			d.passes(d.owner, 100)
			d.forge(false)
			time.Sleep(20 * time.Minute)
		}
		if s := d.is(api.Learning); s.Progress != 0 {
			t.Errorf("learned %v from a locked screen", s.Progress)
		}
		r.expect()
	})
}

func TestAForgedLockIsAnEventAndLeadsToARealOne(t *testing.T) {
	service(t, func(r *rig) {
		d := r.owner()
		d.forge(true)
		d.locksOut(d.stranger)
		r.expect(api.EventTypingWhileLocked, api.EventLock)
		d.is(api.Blind)
		d.unlock()
		d.is(api.Protecting)
	})
}

func TestForgedUnlocksStopClearingSuspicion(t *testing.T) {
	for name, burst := range map[string]func(*desk) bool{
		"typing between them": func(d *desk) bool {
			d.forge(true)
			d.forge(false)
			return d.play(d.stranger.Type(30))
		},
		"typing inside them": func(d *desk) bool {
			d.forge(false)
			d.forge(true)
			return d.play(d.stranger.Type(60))
		},
	} {
		t.Run(name, func(t *testing.T) {
			service(t, func(r *rig) {
				d := r.owner()
				for i := 0; !burst(d); i++ {
					if i == 25 {
						t.Fatal("the screen did not lock")
					}
				}
				if got := r.drain(); !slices.Contains(got, api.EventLockFlapping) || len(got) > 4 {
					t.Errorf("events are %q", got)
				}
			})
		})
	}
}

func TestThePasswordAlwaysLetsTheOwnerBackIn(t *testing.T) {
	service(t, func(r *rig) {
		d := r.owner()
		for range 2 * unlockRun {
			d.locksOut(d.stranger)
			d.unlock()
			d.is(api.Protecting)
		}
	})
}
