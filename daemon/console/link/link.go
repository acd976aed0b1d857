// Package link is the console's client, inside the daemon. It reports to the
// fleet console that the policy names, and takes a student through the classes
// that they join. Protection never waits for it.
package link

import (
	"context"
	"errors"
	"sync"

	"github.com/stillme/stillme/daemon"
	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/console/wire"
	"github.com/stillme/stillme/daemon/policy"
)

// A link is all of one daemon's connections.
type link struct {
	d *daemon.Daemon

	// mu orders joining, leaving and changes of policy. It is never held during a request.
	mu       sync.Mutex
	running  context.Context // nil until the daemon serves
	students map[*daemon.User][]*student
	machines map[string]*task // by user
	fleet    policy.Console
}

// Extension adds the client to a daemon.
func Extension(d *daemon.Daemon) (run func(context.Context)) {
	l := &link{d: d, students: map[*daemon.User][]*student{}, machines: map[string]*task{}}
	d.Handle(MethodJoin, api.ActionJoin, l.join)
	d.Handle(MethodLeave, api.ActionLeave, l.leave)
	d.Handle(MethodClasses, "", l.classes)
	subscription, unsubscribe := context.WithCancel(context.Background())
	updates := d.Subscribe(subscription) // now, so that the first events are not missed
	return func(ctx context.Context) {
		context.AfterFunc(ctx, unsubscribe)
		l.start(ctx)
		for update := range updates {
			l.follow(update)
		}
		l.stop()
	}
}

// A task is a goroutine that owns an outbox.
type task struct {
	*outbox
	cancel context.CancelFunc
	done   chan struct{}
}

func (t *task) start(ctx context.Context, run func(context.Context)) {
	ctx, t.cancel = context.WithCancel(ctx)
	t.done = make(chan struct{})
	go func() {
		defer close(t.done)
		run(ctx)
	}()
}

func (t *task) stop() {
	if t.cancel != nil {
		t.cancel()
		<-t.done
	}
}

func (l *link) start(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running, l.fleet = ctx, l.d.Policy().Console
	for _, u := range l.d.Users() {
		delete(l.students, u) // read by a call that came first, and not started
		if _, err := l.studentsOf(u); err != nil {
			l.d.Log().Error("the classes that were joined cannot be read", "user", u.Who().Name, "error", err)
		}
		l.machine(u)
	}
}

func (l *link) stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, students := range l.students {
		for _, s := range students {
			s.stop()
		}
	}
	for _, m := range l.machines {
		m.stop()
	}
}

func (l *link) follow(update api.Update) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := l.d.Policy().Console; now.URL != l.fleet.URL || now.Token != l.fleet.Token || now.CAFile != l.fleet.CAFile {
		for _, m := range l.machines {
			m.stop()
		}
		clear(l.machines)
		l.fleet = now
	}
	for _, u := range l.d.Users() {
		if update.User.ID != "" && update.User.ID != u.Who().ID {
			continue
		}
		e := update.Event
		if m := l.machine(u); m != nil && e != nil {
			m.add(wire.Item{At: wire.TimeOf(e.Time), Event: e.Name, Detail: e.Message})
		} else if m != nil {
			m.report(stateOf(*update.Status))
		}
		for _, s := range l.students[u] {
			switch {
			case e == nil:
				s.report(stateForExam(*update.Status))
			case e.Name == api.EventForget:
				s.stop()
			}
		}
		if e != nil && e.Name == api.EventForget {
			delete(l.students, u)
		}
	}
}

// stateOf is what a fleet machine reports.
func stateOf(s api.Status) wire.Sync {
	state := wire.Sync{State: string(s.State)}
	if s.Problem != nil {
		state.Cause = s.Problem.Error()
	}
	return state
}

// stateForExam says only whether keys are seen. What the student's own guard
// thinks of their typing is none of the proctor's business.
func stateForExam(s api.Status) wire.Sync {
	state := stateOf(s)
	if s.State == api.Suspicious {
		state.State = string(api.Protecting)
	}
	if s.ScreenLocked && state.Cause == "" {
		state.State = "locked"
	}
	return state
}

// complain logs an error when it differs from the last, and returns its text.
func complain(d *daemon.Daemon, last string, err error) string {
	if err == nil {
		return ""
	}
	if err.Error() != last && !errors.Is(err, context.Canceled) {
		d.Log().Warn("the console was not updated; protection carries on", "error", err)
	}
	return err.Error()
}
