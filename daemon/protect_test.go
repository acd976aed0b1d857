package daemon

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/engine/synth"
	"github.com/stillme/stillme/hook"
)

func TestOwnerPassesAndStrangerIsLockedOut(t *testing.T) {
	service(t, func(r *rig) {
		d := r.owner()
		d.passes(d.owner, 1000)
		r.expect()
		d.locksOut(d.stranger)
		r.expect(api.EventAlert, api.EventLock)
		if !d.is(api.Suspicious).ScreenLocked {
			t.Error("the status does not show the lock")
		}
		d.unlock()
		r.expect(api.EventUnlock)
		d.is(api.Protecting)
	})
}

func TestOnlyTheOwnerOrAnUnlockClearsSuspicion(t *testing.T) {
	service(t, func(r *rig) {
		d := r.owner()
		d.arouse()
		time.Sleep(48 * time.Hour)
		d.forge(false) // an unlock with no lock before it
		d.is(api.Suspicious)
		r.restart()
		d = r.login(alice)
		d.is(api.Suspicious)
		r.drain()
		d.passes(d.owner, 400)
		r.expect(api.EventCleared)
	})
}

func TestNothingIsCapturedWithoutConsent(t *testing.T) {
	service(t, func(r *rig) {
		d := r.login(alice)
		time.Sleep(time.Minute)
		if d.is(api.Off); d.capturing() != nil {
			t.Fatal("capturing before consent")
		}
		r.must(r.call(alice, api.MethodEnroll, nil))
		d.is(api.Learning)
		d.passes(d.owner, 200)
		r.must(r.call(alice, api.MethodForget, nil))
		time.Sleep(time.Minute)
		if d.is(api.Off); d.capturing() != nil {
			t.Fatal("capturing after forget")
		}
		r.expect(api.EventAgreed, api.EventLearning, api.EventForget)
		r.restart()
		if x := result[api.Export](r, alice, api.MethodExport); x.Consent != nil || string(x.State) != "null" || len(x.Events) > 0 {
			t.Errorf("after forget, the store holds %+v", x)
		}
	})
}

func TestLearningSurvivesARestartAndEndsInProbation(t *testing.T) {
	service(t, func(r *rig) {
		d := r.login(alice)
		r.must(r.call(alice, api.MethodEnroll, nil))
		d.passes(d.owner, 800)
		before := d.is(api.Learning).Progress
		r.restart()
		d = r.login(alice)
		if after := d.is(api.Learning).Progress; after != before || after == 0 {
			t.Fatalf("progress went from %v to %v", before, after)
		}
		d.owner.Type(800)
		d.passes(d.owner, 1500)
		r.expect(api.EventAgreed, api.EventLearning, api.EventEnrolled)
		d.passes(d.stranger, 400)
		r.expect(api.EventAlert, api.EventWouldLock)
		d.passes(d.owner, engine.ProbationLength+1000)
		r.expect(api.EventCleared, api.EventProbationOver)
		d.locksOut(d.stranger)
	})
}

func TestMonitorModeReportsAndDoesNotLearnTheStranger(t *testing.T) {
	service(t, func(r *rig) {
		r.setPolicy(`mode = "monitor"`)
		d := r.owner()
		d.passes(d.stranger, 5000)
		d.passes(d.owner, 400)
		d.passes(d.stranger, 400)
		report := result[api.Report](r, alice, api.MethodReport)
		if len(report.WouldLock) != 2 || report.WouldLock[0].Fields["held_by"] != api.HeldByMode || report.Locks != 0 || report.Keystrokes != 5800 {
			t.Errorf("the report is %+v", report)
		}
		r.setPolicy(`mode = "lock"`)
		d.locksOut(d.stranger)
	})
}

func TestAFailedLockIsNeverShownAsProtecting(t *testing.T) {
	service(t, func(r *rig) {
		d := r.owner()
		d.with(func() { d.broken = true })
		d.passes(d.stranger, 600)
		if got := r.drain(); slices.Contains(got, api.EventLock) || !slices.Contains(got, api.EventLockFailed) || d.requests < 2 {
			t.Fatalf("events are %q after %d requests", got, d.requests)
		}
		d.passes(d.owner, 500)
		if s := d.is(api.Blind); !strings.Contains(s.Problem.Cause, "could not be locked") {
			t.Errorf("the problem is %v", s.Problem)
		}
		d.with(func() { d.broken = false })
		d.locksOut(d.stranger)
		d.unlock()
		d.is(api.Protecting)
	})
}

func TestMachineTypingIsAnIntruder(t *testing.T) {
	service(t, func(r *rig) {
		d := r.owner()
		burst := synth.Owner().Type(400)
		for i := range burst {
			burst[i].Press = time.Duration(i) * 4 * time.Millisecond
			burst[i].Release = burst[i].Press + 2*time.Millisecond
		}
		if d.play(burst[:64]) {
			t.Fatal("a password manager locked the screen")
		}
		r.expect()
		d.play(burst)
		r.expect(api.EventInjection, api.EventAlert, api.EventLock)
	})
}

func TestLostCapture(t *testing.T) {
	unplugged := &hook.Fault{Cause: "there is no keyboard", Cure: "plug one in"}
	service(t, func(r *rig) {
		d := r.owner()
		d.capturing().Health(unplugged)
		d.is(api.Blind)
		time.Sleep(time.Second)
		d.capturing().Health(nil)
		time.Sleep(time.Minute)
		r.expect() // a replug is no event

		d.crash <- errors.New("the device vanished")
		d.is(api.Blind)
		time.Sleep(time.Minute)
		r.expect(api.EventBlind, api.EventRecovered)
		d.is(api.Protecting)

		r.setPolicy(`lock_when_blind = true`)
		d.capturing().Health(unplugged)
		time.Sleep(time.Minute)
		d.unlock()
		d.capturing().Health(unplugged)
		time.Sleep(time.Hour)
		r.expect(api.EventPolicyReloaded, api.EventBlind, api.EventLock, api.EventUnlock) // the owner stays in
		if s := d.is(api.Blind); s.Problem.Cure != unplugged.Cure {
			t.Errorf("the problem is %v", s.Problem)
		}
	})
}

type crashingTap struct{}

func (crashingTap) Key(e stroke.Event) { panic(e.Key.Name()) }
func (crashingTap) Interrupt()         {}

func TestACrashInScoringIsBlindnessAndNamesNoKey(t *testing.T) {
	service(t, func(r *rig) {
		d := r.owner()
		remove := r.user(alice.User).Tap(crashingTap{})
		d.capturing().Key(hook.Event{Key: 30, Down: true})
		if cause := d.is(api.Blind).Problem.Cause; !strings.Contains(cause, "crashingTap.Key:") || strings.Contains(cause, "KeyA") {
			t.Errorf("the cause is %q", cause)
		}
		remove()
		time.Sleep(time.Second)
		r.expect(api.EventBlind, api.EventRecovered)
		d.locksOut(d.stranger)
	})
}

func TestRepluggingIsNoWayPastTheLock(t *testing.T) {
	service(t, func(r *rig) {
		d := r.owner()
		for range 25 {
			if d.play(d.stranger.Type(30)) {
				return
			}
			d.capturing().Health(&hook.Fault{Cause: "unplugged"})
			d.capturing().Health(nil)
		}
		t.Error("the screen did not lock")
	})
}

func TestPausesDiscardKeysAndExpire(t *testing.T) {
	service(t, func(r *rig) {
		d := r.owner()
		r.fails(r.call(alice, api.MethodPause, api.PauseParams{Duration: 2 * time.Hour}), "60 minutes at most")
		r.must(r.call(alice, api.MethodPause, nil))
		d.passes(d.stranger, 600)
		if s := d.is(api.Paused); s.Trust != 1 {
			t.Errorf("trust fell to %v while paused", s.Trust)
		}
		time.Sleep(api.DefaultPause)
		r.expect(api.EventPause, api.EventResume)

		r.must(r.call(alice, api.MethodPause, nil))
		r.setPolicy(`max_pause_minutes = 0`)
		r.fails(r.call(alice, api.MethodPause, nil), "does not allow pausing")
		d.locksOut(d.stranger)
	})
}

func TestThatWasMe(t *testing.T) {
	service(t, func(r *rig) {
		d := r.owner()
		changed := d.stranger // the owner, with a hand in plaster
		for _, offered := range []bool{false, true} {
			d.locksOut(changed)
			d.unlock()
			if d.status().OfferThatWasMe != offered {
				t.Fatalf("offered: %v", !offered)
			}
		}
		r.drain()
		r.must(r.call(alice, api.MethodThatWasMe, nil))
		d.passes(changed, 1500)
		if got := r.drain(); got[0] != api.EventThatWasMe || !slices.Contains(got, api.EventThatWasMeEnded) {
			t.Fatalf("events are %q", got)
		}
		r.restart()
		d = r.login(alice)
		d.passes(changed, 1000)
		d.passes(d.owner, 500)
		if s := d.is(api.Protecting); s.LocksHeld != "" || s.Conditions != 2 {
			t.Fatalf("the status is %+v", s)
		}
		r.must(r.call(alice, api.MethodUndo, nil))
		r.fails(r.call(alice, api.MethodUndo, nil), "no \"That was me\" to undo")
		d.locksOut(changed)
	})
}

func TestThatWasMeEndsByItselfOrByPolicy(t *testing.T) {
	service(t, func(r *rig) {
		d := r.owner()
		r.must(r.call(alice, api.MethodThatWasMe, nil))
		time.Sleep(thatWasMeLength)
		r.expect(api.EventThatWasMe, api.EventThatWasMeEnded)
		d.locksOut(d.stranger)
		d.unlock()
		r.must(r.call(alice, api.MethodThatWasMe, nil))
		r.setPolicy(`allow_that_was_me = false`)
		r.fails(r.call(alice, api.MethodThatWasMe, nil), "does not allow")
		d.locksOut(d.stranger)
	})
}

func TestAnExamSuspendsLocksOnlyAsThePolicySays(t *testing.T) {
	const console = "https://exams.example"
	service(t, func(r *rig) {
		d := r.owner()
		before := result[api.Profile](r, alice, api.MethodProfile).State
		r.user(alice.User).Hold(time.Hour, console)
		d.passes(d.owner, 1500)
		if after := result[api.Profile](r, alice, api.MethodProfile).State; !bytes.Equal(before, after) {
			t.Error("the profile changed during the exam")
		}
		d.locksOut(d.stranger)
		d.unlock()
		r.setPolicy("[console]\nurl = '" + console + "/'")
		d.passes(d.stranger, 600)
		time.Sleep(time.Hour)
		d.locksOut(d.stranger)
	})
}

func TestAProfileOutlivesItsEncoder(t *testing.T) {
	// An earlier release, whose weights differ in the last bits of one number.
	file := bytes.Clone(encoder.Default().File())
	file[len(file)-4] ^= 1
	earlier, err := encoder.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	service(t, func(r *rig) {
		r.config.Encoder = earlier
		r.restart()
		d := r.login(alice)
		r.must(r.call(alice, api.MethodEnroll, nil))
		d.passes(d.owner, 2500+engine.ProbationLength)

		r.config.Encoder = nil
		r.restart()
		d = r.login(alice)
		if p := result[api.Profile](r, alice, api.MethodProfile); !bytes.Equal(p.Encoders[earlier.ID()], file) {
			t.Fatal("replay is not given the earlier weights")
		}
		d.locksOut(d.stranger)
		d.unlock()
		r.drain()
		d.passes(d.owner, 5000)
		r.expect(api.EventUpgraded)
		if _, err := r.store.Encoder(earlier.ID()); err == nil {
			t.Error("the earlier weights were kept after the upgrade")
		}
		r.restart()
		d = r.login(alice)
		d.locksOut(d.stranger)
	})
}
