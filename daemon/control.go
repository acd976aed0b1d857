package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/policy"
	"github.com/stillme/stillme/engine"
)

// thatWasMeLength is time enough to type a few paragraphs with one hand.
const thatWasMeLength = 15 * time.Minute

var errNoProfile = errors.New("there is no profile yet: stillme is still learning")

// try is change for work that can be refused.
func (u *User) try(f func() error) (err error) {
	u.change(func() {
		if err = ErrNotAgreed; u.agreed {
			err = f()
		}
	})
	return err
}

func maxPause(p policy.Policy) time.Duration { return time.Duration(p.MaxPauseMinutes) * time.Minute }

func (u *User) beginPause(length time.Duration) error {
	return u.try(func() error {
		limit := maxPause(u.d.Policy())
		switch length = cmp.Or(length, min(api.DefaultPause, limit)); {
		case limit == 0:
			return errors.New("the policy does not allow pausing")
		case length <= 0:
			return errors.New("a pause must be longer than zero")
		case length > limit:
			return fmt.Errorf("the policy allows a pause of %.0f minutes at most", limit.Minutes())
		case len(u.seats) == 0:
			_, why := u.state()
			return fmt.Errorf("there is nothing to pause: %s", why.Cause)
		}
		u.interrupt()
		u.pause.begin(u, length, func() { u.resume("expiry") })
		u.emit(api.EventPause, "Paused for "+length.String(), map[string]string{"seconds": strconv.Itoa(int(length.Seconds()))})
		return nil
	})
}

func (u *User) resume(reason string) {
	if !u.pause.stop() {
		return
	}
	u.emit(api.EventResume, "The pause has ended", map[string]string{"reason": reason})
	for _, s := range u.seats {
		s.lockIfBlind()
	}
}

func (u *User) applySettings(s api.Settings) error {
	err := u.try(func() error {
		p := u.d.Policy()
		if err := policy.CheckChoices(s.Mode, s.Sensitivity); err != nil {
			return err
		}
		if s.Mode != "" && p.Mode != "" && s.Mode != p.Mode {
			return fmt.Errorf("the policy sets mode to %q", p.Mode)
		}
		if s.Sensitivity != "" && p.Sensitivity != "" && s.Sensitivity != p.Sensitivity {
			return fmt.Errorf("the policy sets sensitivity to %q", p.Sensitivity)
		}
		own := &u.account.Settings
		own.Mode, own.Sensitivity = cmp.Or(s.Mode, own.Mode), cmp.Or(s.Sensitivity, own.Sensitivity)
		u.tune()
		u.emit(api.EventSettings, fmt.Sprintf("Settings changed: mode %s, sensitivity %s", u.mode(), u.sensitivity()),
			map[string]string{"mode": u.mode(), "sensitivity": u.sensitivity()})
		return nil
	})
	if err != nil {
		return err
	}
	return u.save()
}

// beginThatWasMe learns the typing that follows as a new condition. It comes straight after the
// prompt, so what an intruder typed before is never part of it.
func (u *User) beginThatWasMe() error {
	return u.try(func() error {
		switch state, why := u.state(); {
		case !u.d.Policy().AllowThatWasMe:
			return errors.New(`the policy does not allow "That was me"`)
		case len(u.seats) == 0 || u.guard == nil:
			return fmt.Errorf("stillme is %s: %w", state, why)
		case !u.enrolled():
			return errNoProfile
		case len(u.holds) > 0:
			return errors.New("the profile cannot change during an exam")
		}
		u.resume("that_was_me")
		u.endThatWasMe()
		u.guard.BeginCondition()
		u.wouldLockSaid, u.locks = false, nil
		u.offer.stop()
		u.thatWasMe.begin(u, thatWasMeLength, u.endThatWasMe)
		u.saveProfile(true)
		u.emit(api.EventThatWasMe, "Learning the typing that follows as yours, with alerts only for up to 15 minutes",
			map[string]string{"seconds": strconv.Itoa(int(thatWasMeLength.Seconds()))})
		return nil
	})
}

func (u *User) endThatWasMe() {
	if !u.thatWasMe.stop() {
		return
	}
	signals := u.guard.EndCondition()
	u.act(signals)
	u.emitThatWasMeEnded(signals.Has(engine.ConditionLearned))
}

func (u *User) emitThatWasMeEnded(learned bool) {
	message := `"That was me" has ended with too little typing to learn from`
	if learned {
		message = `"That was me" has ended: stillme now knows this way of typing too`
	}
	u.emit(api.EventThatWasMeEnded, message, map[string]string{"learned": strconv.FormatBool(learned)})
}

// undoThatWasMe drops the condition being learned, or else the one learned last.
func (u *User) undoThatWasMe() error {
	err := u.try(func() error {
		if len(u.holds) > 0 {
			return errors.New("the profile cannot change during an exam")
		}
		u.thatWasMe.stop()
		if u.guard == nil || !u.guard.UndoCondition() {
			return errors.New(`there is no "That was me" to undo`)
		}
		u.saveProfile(true)
		u.emit(api.EventThatWasMeUndone, `What "That was me" learned last has been dropped`, nil)
		return nil
	})
	if err != nil {
		return err
	}
	return u.save()
}

func (u *User) stopSpells() {
	for _, s := range []*spell{&u.pause, &u.thatWasMe, &u.offer, &u.flapping, &u.quietDenials, &u.quietInjections} {
		s.stop()
	}
	for _, h := range u.holds {
		h.stop()
	}
	u.holds = nil
}
