package daemon

import (
	"cmp"
	"errors"
	"math"
	"reflect"
	"slices"
	"sync"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/policy"
	"github.com/stillme/stillme/daemon/store"
	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/trust"
)

// ErrNotAgreed refuses work for a user who has not agreed to the notice.
var ErrNotAgreed = errors.New(`stillme is off for this user; "stillme enroll" turns it on`)

// A User is one account's protection, across all of its sessions. It is safe for concurrent use.
type User struct {
	d   *Daemon
	key string // in the store
	who api.User

	// disk orders this user's reads and writes of the store. Take it before mu.
	disk sync.Mutex
	// prompting allows one authentication dialog at a time.
	prompting sync.Mutex

	// mu guards the rest. Nothing waits for a disk, a locker or a client while holding it, so
	// none of them can stall scoring.
	mu        sync.Mutex
	agreed    bool
	consented chan struct{} // closed and replaced when agreed changes
	account   store.Account
	guard     *engine.Guard // nil unless the user has agreed and is in use
	engine    engine.Status // the guard's, as of the last change
	uses      int           // sessions and calls that need the guard
	saving    saving

	seats []*seat
	last  *seat // where the latest key came from
	taps  []*Tap
	holds []*hold

	pause, thatWasMe, offer       spell
	flapping                      spell
	quietDenials, quietInjections spell
	locks, unlocks, gaps          run
	wouldLockSaid                 bool

	profileFault, lockFault *api.Problem
	published               api.Status
}

func newUser(d *Daemon, key string, who api.User) *User {
	return &User{d: d, key: key, who: who, consented: make(chan struct{})}
}

// Who names the user.
func (u *User) Who() api.User { return u.who }

// Status describes the user's protection now.
func (u *User) Status() (s api.Status) {
	u.change(func() { s = u.status() })
	return s
}

// Emit stores and logs an event of this user's.
func (u *User) Emit(name, message string, fields map[string]string) {
	u.change(func() { u.emit(name, message, fields) })
}

// change runs f under the mutex, and then tells subscribers of any new status.
func (u *User) change(f func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.endOverdue()
	f()
	u.publish()
}

func (u *User) endOverdue() (ended bool) {
	for _, s := range [...]*spell{&u.pause, &u.thatWasMe, &u.offer} {
		if s.overdue() {
			s.finish()
			ended = true
		}
	}
	for i := len(u.holds) - 1; i >= 0; i-- {
		if u.holds[i].overdue() {
			u.holds[i].finish()
			ended = true
		}
	}
	return ended
}

func (u *User) publish() {
	if s := u.status(); !reflect.DeepEqual(s, u.published) {
		u.published = s
		u.d.feed.send(api.Update{User: u.who, Status: &s})
	}
}

func (u *User) emit(name, message string, fields map[string]string) {
	e := newEvent(u.who, name, message, fields)
	u.publish() // so that a subscriber reads the event against the status it led to
	u.d.feed.send(api.Update{User: u.who, Event: e})
	if u.agreed {
		u.saveEvent(*e)
	}
}

func (u *User) mode() string {
	return cmp.Or(u.d.Policy().Mode, u.account.Settings.Mode, policy.Lock)
}

func (u *User) sensitivity() string {
	return cmp.Or(u.d.Policy().Sensitivity, u.account.Settings.Sensitivity, policy.Normal)
}

// tune passes the settings and holds on to the guard.
func (u *User) tune() {
	if u.guard == nil {
		return
	}
	u.guard.Freeze(len(u.holds) > 0)
	u.guard.SetSensitivity(sensitivities[u.sensitivity()])
}

var sensitivities = map[string]trust.Sensitivity{policy.Low: trust.Low, policy.Normal: trust.Normal, policy.High: trust.High}

// locksHeld says why a verdict of the engine would not lock, or is empty if it would.
func (u *User) locksHeld() string {
	switch {
	case u.mode() != policy.Lock:
		return api.HeldByMode
	case slices.ContainsFunc(u.holds, u.suspendsLocks):
		return api.HeldByExam
	case u.thatWasMe.active():
		return api.HeldByThatWasMe
	case u.engine.Probation:
		return api.HeldByProbation
	}
	return ""
}

func (u *User) enrolled() bool { return u.guard != nil && !u.engine.Learning }

func (u *User) status() api.Status {
	if u.guard != nil {
		u.engine = u.guard.Status()
	}
	p := u.d.policy.Load()
	s := api.Status{
		User: u.who, Service: u.d.Service(), Sessions: len(u.seats), Agreed: u.agreed, Enrolled: u.enrolled(),
		Progress: u.saving.progress, Mode: u.mode(), Sensitivity: u.sensitivity(),
		ScreenLocked: len(u.seats) > 0 && !slices.ContainsFunc(u.seats, (*seat).open),
		PausedUntil:  u.pause.until, MaxPauseMins: p.MaxPauseMinutes,
		AllowThatWasMe: p.AllowThatWasMe, ThatWasMeUntil: u.thatWasMe.until,
		OfferThatWasMe: p.AllowThatWasMe && u.offer.active(),
	}
	if s.Enrolled {
		// Trust comes from overlapping windows, whose fine differences describe a few keys.
		s.Trust = math.Round(10*u.engine.Trust) / 10
		s.Probation, s.Conditions, s.LocksHeld = u.engine.Probation, u.engine.Conditions, u.locksHeld()
	}
	s.State, s.Problem = u.state()
	if p.refused != "" {
		s.Warnings = append(s.Warnings, api.Problem{Cause: p.refused, Cure: "mend the file; until then the last good policy is in force"})
	}
	if u.saving.err != nil {
		s.Warnings = append(s.Warnings, api.Problem{Cause: u.saving.err.Error(), Cure: "stillme carries on from memory, and saves as soon as it can"})
	}
	if u.lockFault != nil && s.Problem != u.lockFault {
		s.Warnings = append(s.Warnings, *u.lockFault)
	}
	for _, seat := range u.seats {
		if seat.watchFault != nil {
			s.Warnings = append(s.Warnings, *seat.watchFault)
		}
	}
	return s
}

// state is protecting only when keys arrive, a profile scores them, and no lock is known to fail.
func (u *User) state() (api.State, *api.Problem) {
	switch {
	case !u.agreed && u.d.Service():
		return api.Off, &api.Problem{Cause: "you have not turned stillme on", Cure: `run "stillme enroll"`}
	case !u.agreed:
		return api.Off, &api.Problem{Cause: "you have not turned stillme on", Cure: `run "stillme run"`}
	case u.profileFault != nil:
		return api.Blind, u.profileFault
	case len(u.seats) == 0 && u.d.Service():
		return api.Off, &api.Problem{Cause: "you are not logged in at this machine's keyboard", Cure: "protection starts when you log in"}
	case len(u.seats) == 0:
		return api.Off, &api.Problem{Cause: "stillme is not running", Cure: `start it with "stillme run"`}
	case u.pause.active():
		return api.Paused, nil
	}
	if fault := u.captureFault(); fault != nil {
		return api.Blind, fault
	}
	switch {
	case u.engine.Learning:
		return api.Learning, nil
	case u.engine.Suspicious:
		return api.Suspicious, nil
	case u.lockFault != nil && u.locksHeld() == "":
		return api.Blind, u.lockFault
	}
	return api.Protecting, nil
}

// captureFault is what keeps keys from being scored. A locked session's fault does not count while
// the user works in another.
func (u *User) captureFault() *api.Problem {
	working := slices.ContainsFunc(u.seats, (*seat).open)
	for _, s := range u.seats {
		if s.typedLocked >= lockedTypingLimit {
			return &typingWhileLocked
		}
		if s.fault != nil && (s.open() || !working) {
			return s.fault
		}
	}
	return nil
}
