package daemon

import (
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/lock"
	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/key"
	"github.com/stillme/stillme/engine/stroke"
	"github.com/stillme/stillme/hook"
)

// Why a lock was tried.
const (
	reasonTypist       = "typist"
	reasonBlind        = "blind"
	reasonLockedTyping = "typing_while_locked"
)

const (
	// lockRetry spaces the attempts at a lock that fails.
	lockRetry = 10 * time.Second
	// gapRun is how many gaps in recentSpan stop being believed.
	gapRun = 5

	lockCure = "see that you can lock it by hand (on Linux, install a screen locker), or set lock_command in the policy"
)

// Key is part of hook.Sink. It is the only way in for a key, and the key goes nowhere but to the
// guard and the taps.
func (s *seat) Key(e hook.Event) {
	u := s.u
	u.mu.Lock()
	defer u.mu.Unlock()
	defer s.containPanic()
	if u.endOverdue() {
		u.publish()
	}
	if u.guard == nil || u.pause.active() {
		return
	}
	if s.locked {
		if !e.Down {
			s.typedWhileLocked()
		}
		return
	}
	if u.last != s {
		u.last = s
		u.interrupt() // each session has its own clock
	}
	event := stroke.Event{Key: key.Key(e.Key), Down: e.Down, Time: e.Time}
	for _, tap := range u.taps {
		(*tap).Key(event)
	}
	if e.Down && !u.engine.Learning {
		u.account.Keystrokes++
	}
	if signals := u.guard.Key(event); signals != 0 {
		u.act(signals)
		if signals.Has(engine.Lock) {
			s.wouldLock()
		}
		u.publish()
	}
}

// containPanic turns a bug on the path of a key into a failure of capture. A stack trace would
// print the key as an argument, and the panic's value may hold it too, so only the place is told.
func (s *seat) containPanic() {
	if recover() == nil {
		return
	}
	var callers [8]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	frame, more := frames.Next()
	for more && strings.HasPrefix(frame.Function, "runtime.") {
		frame, more = frames.Next()
	}
	s.abort(&hook.Fault{Cause: fmt.Sprintf("scoring crashed at %s:%d", frame.Function, frame.Line), Cure: "please report this bug"})
}

var announcements = []struct {
	signal        engine.Signals
	name, message string
}{
	{engine.SecondTypist, api.EventSecondTypist, "Someone else seems to have typed while stillme was learning; that typing was set aside"},
	{engine.Enrolled, api.EventEnrolled, "stillme has learned your typing"},
	{engine.Injection, api.EventInjection, "Keys are arriving faster than a person can type"},
	{engine.Alert, api.EventAlert, "This typing does not look like yours"},
	{engine.Cleared, api.EventCleared, "The typing looks like yours again"},
	{engine.ProbationOver, api.EventProbationOver, "The profile has passed its probation"},
	{engine.Upgraded, api.EventUpgraded, "The profile has moved to this release's encoder"},
}

// act saves and announces what the guard reports, all but Lock.
func (u *User) act(signals engine.Signals) {
	wasLearning := u.engine.Learning
	u.engine = u.guard.Status()
	u.saveProfile(wasLearning)
	if signals.Has(engine.Cleared | engine.ConditionLearned) {
		u.wouldLockSaid = false
	}
	if signals.Has(engine.Injection) && !u.quietInjections.first(u) {
		signals &^= engine.Injection
	}
	for _, a := range announcements {
		if signals.Has(a.signal) {
			u.emit(a.name, a.message, nil)
		}
	}
	if signals.Has(engine.ConditionLearned) && u.thatWasMe.stop() {
		u.emitThatWasMeEnded(true)
	}
}

// wouldLock locks, or says once for each stranger why it does not.
func (s *seat) wouldLock() {
	u := s.u
	held := u.locksHeld()
	if held == "" {
		s.lock(reasonTypist)
	} else if !u.wouldLockSaid {
		u.wouldLockSaid = true
		u.emit(api.EventWouldLock, "Someone else seems to be typing; the screen was not locked, "+heldBecause[held],
			s.fields("held_by", held, "mode", u.mode()))
	}
}

var heldBecause = map[string]string{
	api.HeldByMode:      "as the mode is not lock",
	api.HeldByExam:      "as an exam is running",
	api.HeldByThatWasMe: `as "That was me" is learning`,
	api.HeldByProbation: "as the new profile is on probation",
}

// lock tries to lock the screen in the background, while scoring goes on.
func (s *seat) lock(reason string) {
	if s.locking || s.retryLock.active() || s.ctx.Err() != nil {
		return
	}
	s.locking, s.lockedByUs = true, reason != reasonLockedTyping
	command := s.u.d.Policy().LockCommand
	s.work.Go(func() {
		result, err := lock.Lock(s.ctx, s.Screen, command)
		s.u.change(func() {
			s.locking = false
			if err == nil || s.ctx.Err() == nil {
				s.lockDone(reason, result, err)
			}
		})
	})
}

func (s *seat) lockDone(reason string, result lock.Result, err error) {
	u := s.u
	if err != nil || result.LastResort {
		fault := api.Problem{Cause: "the screen could not be locked (" + result.Failures() + ")", Cure: lockCure}
		if reason != reasonLockedTyping { // a cat on a locked keyboard says nothing against the locker
			u.lockFault = &fault
		}
		u.emit(api.EventLockFailed, "Locking failed: "+fault.Error(), s.fields("reason", reason, "cause", fault.Cause, "cure", fault.Cure))
	} else {
		u.lockFault = nil
	}
	if err != nil {
		s.lockedByUs = false
		s.retryLock.begin(u, lockRetry, nil)
		return
	}
	if s.locked || s.lockedByUs { // else it has been unlocked already, and new typing has begun
		u.interrupt()
	}
	if reason == reasonTypist && u.locks.add(2) {
		u.offer.begin(u, recentSpan, nil)
	}
	u.emit(api.EventLock, lockMessages[reason], s.fields("reason", reason, "way", result.Way))
}

var lockMessages = map[string]string{
	reasonTypist:       "Locked the screen: someone else seemed to be typing",
	reasonBlind:        "Locked the screen: stillme cannot see the keyboard",
	reasonLockedTyping: "Locked the screen again: typing went on while it claimed to be locked",
}

// interrupt forgets the keys in memory.
func (u *User) interrupt() {
	if u.guard != nil {
		u.guard.Interrupt()
	}
	for _, tap := range u.taps {
		(*tap).Interrupt()
	}
}

// gap is an interrupt that an intruder can bring about, by replugging the keyboard or forging a
// hint. A run of them is ignored, or no window would ever be finished.
func (u *User) gap() {
	if !u.gaps.add(gapRun) {
		u.interrupt()
	}
}
