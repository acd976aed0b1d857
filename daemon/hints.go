package daemon

import (
	"github.com/stillme/stillme/daemon/api"
)

// A user's own processes can forge their session's lock and unlock signals. A forged lock would
// hide typing from us, and a forged unlock would clear suspicion, so both are watched for abuse.
const (
	// lockedTypingLimit is more keystrokes than a few tries at a long password.
	lockedTypingLimit = 150
	// passwordAllowance is what each unlock in a run explains of the typing while locked.
	passwordAllowance = 20
	// unlockRun is how many unlocks in recentSpan are too many.
	unlockRun = 5
)

var typingWhileLocked = api.Problem{
	Cause: "typing goes on while the session claims to be locked",
	Cure:  "lock the screen and unlock it again",
}

// watchScreen follows the session's lock hints, and reports whether to try again.
func (s *seat) watchScreen() bool {
	err := s.Screen.Watch(s.ctx, func(locked bool) {
		s.u.change(func() {
			s.watchFault = nil
			s.hint(locked)
		})
	})
	if s.ctx.Err() != nil {
		return false
	}
	cause := "stillme cannot tell when the screen is locked"
	if err != nil {
		cause += ": " + err.Error()
	}
	s.u.change(func() {
		// Staying locked with nobody to say otherwise would switch scoring off.
		s.locked, s.typedLocked = false, 0
		s.watchFault = &api.Problem{Cause: cause, Cure: `run "stillme doctor"`}
	})
	return true
}

func (s *seat) hint(locked bool) {
	if locked == s.locked {
		return
	}
	s.locked = locked
	if !locked {
		s.unlocked()
		return
	}
	s.u.gap()
	if !s.lockedByUs && !s.locking {
		s.u.lockFault = nil // the user has a working locker now
	}
}

// unlocked clears suspicion, if the unlock is to be believed.
func (s *seat) unlocked() {
	u := s.u
	ours := s.lockedByUs
	s.lockedByUs = false
	s.retryLock.stop()
	flapping := u.unlocks.add(unlockRun)
	if !flapping || s.typedLocked >= lockedTypingLimit {
		s.typedLocked = 0
	}
	s.typedLocked = max(0, s.typedLocked-passwordAllowance)
	if u.guard == nil {
		return
	}
	if flapping && !u.flapping.active() {
		u.flapping.begin(u, recentSpan, nil)
		u.emit(api.EventLockFlapping, "The session was locked and unlocked five times in ten minutes, which may be forged", s.fields())
	}
	if flapping && !ours {
		return
	}
	doubted := u.guard.Status().Suspicious
	u.guard.Unlocked()
	u.wouldLockSaid = false
	u.saveProfile(false)
	// Other unlocks are nobody's business: they would make a record of the user's breaks.
	if ours || doubted {
		u.emit(api.EventUnlock, "The screen was unlocked", s.fields())
	}
}

// typedWhileLocked counts a keystroke that was discarded. Locking a screen that really is locked
// does no harm, so too many of them lead to a lock as well as an event.
func (s *seat) typedWhileLocked() {
	u := s.u
	if s.typedLocked++; s.typedLocked%lockedTypingLimit != 0 {
		return
	}
	if s.typedLocked == lockedTypingLimit {
		u.emit(api.EventTypingWhileLocked, "Typing goes on while the session claims to be locked, which may be forged", s.fields())
	}
	if u.enrolled() && u.locksHeld() == "" {
		s.lock(reasonLockedTyping)
	}
}
