package daemon

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/session"
	"github.com/stillme/stillme/hook"
)

const (
	// blindGrace lets a keyboard be replugged without an event or a lock.
	blindGrace = 3 * time.Second
	// A failed source or watcher is started again after a wait that doubles between these.
	firstRetry, lastRetry = 250 * time.Millisecond, 30 * time.Second
)

// A seat is one session of a user, whose mutex guards it. It is the sink of the session's source.
type seat struct {
	session.Session
	u    *User
	ctx  context.Context
	work sync.WaitGroup

	abort context.CancelCauseFunc // ends this run of the source

	fault      *api.Problem // why keys cannot be seen
	watchFault *api.Problem // why locks cannot be seen
	grace      spell
	blindSaid  bool

	locked      bool // as the OS hints
	typedLocked int  // keystrokes since then
	locking     bool // a lock is being tried
	lockedByUs  bool
	retryLock   spell
}

func (s *seat) open() bool { return !s.locked }

// Protect protects a session until ctx ends, starting capture again whenever it fails.
// It is a session.Handler.
func (d *Daemon) Protect(ctx context.Context, s session.Session) {
	_ = d.protect(ctx, s, true) // failures show as blind
}

// ProtectOnce is Protect for a desktop that does not come back: it returns when capture fails.
func (d *Daemon) ProtectOnce(ctx context.Context, s session.Session) error {
	return d.protect(ctx, s, false)
}

func (d *Daemon) protect(ctx context.Context, login session.Session, retry bool) error {
	u := d.user(api.User{ID: login.User, Name: login.Name})
	defer u.use()()
	ctx, cancel := context.WithCancel(ctx)
	s := &seat{Session: login, u: u, ctx: ctx, fault: &api.CaptureStarting}
	u.change(func() { u.seats = append(u.seats, s) })
	defer func() {
		u.change(func() {
			cancel()
			s.grace.stop()
			s.retryLock.stop()
			u.seats = slices.DeleteFunc(u.seats, func(other *seat) bool { return other == s })
			if u.last == s {
				u.last = nil
				u.interrupt()
			}
		})
		s.work.Wait()
	}()
	s.work.Go(func() { again(ctx, s.watchScreen) })
	var failure error
	again(ctx, func() bool {
		failure = s.captureWhileAgreed()
		return retry
	})
	return failure
}

// again calls f until it returns false or ctx ends, waiting longer each time that it returns soon.
func again(ctx context.Context, f func() bool) {
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		began := time.Now()
		if !f() {
			return
		}
		if time.Since(began) > lastRetry {
			wait = firstRetry
		}
		if !sleep(ctx, wait) {
			return
		}
	}
}

// captureWhileAgreed runs the source, but only while the user has agreed: nobody else's keys even
// reach this process. It returns the source's failure, or nil when the session ends.
func (s *seat) captureWhileAgreed() error {
	u := s.u
	for s.ctx.Err() == nil {
		ctx, cancel := context.WithCancelCause(s.ctx)
		u.mu.Lock()
		s.abort = cancel
		agreed, changed := u.agreed, u.consented
		if agreed {
			s.expectRecovery()
		}
		u.mu.Unlock()
		s.work.Go(func() {
			select {
			case <-changed:
				cancel(nil)
			case <-ctx.Done():
			}
		})
		var err error
		if agreed {
			err = s.Source.Run(ctx, s)
		} else {
			<-ctx.Done()
		}
		failed := ctx.Err() == nil
		if crash, ok := errors.AsType[*hook.Fault](context.Cause(ctx)); ok {
			failed, err = true, crash
		}
		cancel(nil)
		if failed {
			return s.sourceFailed(err)
		}
		u.change(func() {
			s.fault, s.blindSaid = &api.CaptureStarting, false
			s.grace.stop()
		})
	}
	return nil
}

func (s *seat) sourceFailed(err error) error {
	if err == nil {
		err = errors.New("capture ended")
	}
	fault, ok := errors.AsType[*hook.Fault](err)
	if !ok {
		fault = &hook.Fault{Cause: err.Error(), Cure: `run "stillme doctor"`}
	}
	s.u.change(func() {
		s.fault = &api.Problem{Cause: fault.Cause, Cure: fault.Cure}
		s.u.interrupt() // the next run has another clock
		s.grace.stop()
		s.goBlind()
	})
	return err
}

// Health is part of hook.Sink.
func (s *seat) Health(fault *hook.Fault) {
	s.u.change(func() {
		if fault != nil {
			s.fault = &api.Problem{Cause: fault.Cause, Cure: fault.Cure}
			s.u.gap()
			s.expectRecovery()
			return
		}
		if s.fault == nil {
			s.u.gap()
		}
		s.fault = nil
		s.grace.stop()
		if s.blindSaid {
			s.blindSaid = false
			s.u.emit(api.EventRecovered, "stillme can see the keyboard again", s.fields())
		}
	})
}

func (s *seat) expectRecovery() {
	if !s.blindSaid && !s.grace.active() {
		s.grace.begin(s.u, blindGrace, s.goBlind)
	}
}

// goBlind announces a fault once, and locks once if the policy says so. Locking again after each
// unlock would keep the owner out.
func (s *seat) goBlind() {
	u := s.u
	if s.blindSaid || !u.agreed {
		return
	}
	s.blindSaid = true
	u.emitBlind(*s.fault, s.fields())
	s.lockIfBlind()
}

func (s *seat) lockIfBlind() {
	u := s.u
	if s.blindSaid && s.open() && u.d.Policy().LockWhenBlind && u.enrolled() && !u.pause.active() && u.locksHeld() == "" {
		s.lock(reasonBlind)
	}
}

func (u *User) emitBlind(p api.Problem, fields map[string]string) {
	if fields == nil {
		fields = map[string]string{}
	}
	fields["cause"], fields["cure"] = p.Cause, p.Cure
	u.emit(api.EventBlind, "stillme is blind: "+p.Error(), fields)
}

// fields names the session in an event, with further pairs of name and value.
func (s *seat) fields(pairs ...string) map[string]string {
	fields := map[string]string{"session": s.ID}
	for pair := range slices.Chunk(pairs, 2) {
		fields[pair[0]] = pair[1]
	}
	return fields
}
