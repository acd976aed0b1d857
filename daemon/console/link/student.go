package link

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"github.com/stillme/stillme/daemon"
	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/console/wire"
	"github.com/stillme/stillme/engine/profile"
)

// A class's other values are stored under these prefixes. An export leaves out those under secret/.
const (
	queueShelf   = "console/queue/"
	tokenShelf   = "secret/console/token/"
	encoderShelf = "secret/console/encoder/"
)

var errRevoked = errors.New(`the console no longer knows this computer: "stillme join" again, with a new code if yours was replaced`)

// A membership never changes.
type membership struct {
	URL     string    `json:"url"`
	Class   string    `json:"class"`
	Student string    `json:"student"`
	Agreed  wire.Time `json:"agreed"`
}

// stored is what a restart needs, so that an exam goes on even with no network.
type stored struct {
	membership
	Orders wire.Orders `json:"orders"`
	// Ahead is the console's clock less this machine's, in milliseconds.
	Ahead wire.Time `json:"ahead"`
	// Draft is a profile being made from new typing, for a registration that the proctor reopened.
	Draft *profile.Profile `json:"draft,omitempty"`
}

// A student is a user's place in one class.
type student struct {
	task
	membership
	d         *daemon.Daemon
	u         *daemon.User
	id, token string
	client    *wire.Client
	// settled closes after the first attempt to report and register.
	settled chan struct{}

	// Only the goroutine that syncs uses these.
	saved     wire.Orders
	nextOffer time.Time

	// mu guards the rest. Keys arrive under the user's own lock, so never call the user while holding it.
	mu        sync.Mutex
	orders    wire.Orders
	ahead     wire.Time
	connected bool
	trouble   string
	unfit     string
	listener  listener
}

func openStudent(d *daemon.Daemon, u *daemon.User, id string) (*student, error) {
	s := &student{d: d, u: u, id: id, settled: make(chan struct{})}
	var errs [4]error
	var held stored
	held, errs[0] = load[stored](u, classesShelf+id)
	s.token, errs[1] = load[string](u, tokenShelf+id)
	s.outbox, errs[2] = openOutbox(u, queueShelf+id)
	s.membership, s.orders, s.saved, s.ahead, s.listener.draft = held.membership, held.Orders, held.Orders, held.Ahead, held.Draft
	if s.client, errs[3] = wire.NewClient(s.URL, d.Policy().Console.CAFile); errs[3] != nil {
		s.client, errs[3] = wire.NewClient(s.URL, "") // a broken ca_file then shows as a certificate error
	}
	return s, errors.Join(errs[:]...)
}

// run keeps the console informed, and obeys its orders, until ctx ends or it revokes the token.
func (s *student) run(ctx context.Context) {
	defer s.client.Close()
	defer s.remember()
	defer s.u.Tap(s)()
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.tune()
	changed := make(chan struct{}, 1)
	helpers.Go(func() { s.keepTime(ctx, changed) })
	helpers.Go(func() { s.watch(ctx) })
	s.pump(ctx, func(ctx context.Context) (time.Duration, error) {
		err := s.settle(ctx)
		select {
		case changed <- struct{}{}:
		default:
		}
		if _, running := s.exam(); running {
			return wire.ExamBeat, err
		}
		return wire.Beat, err
	})
}

// settle reports to the console, and registers the profile if the time has come.
func (s *student) settle(ctx context.Context) error {
	err := s.sync(ctx)
	if err == nil && s.register(ctx) {
		err = s.sync(ctx)
	}
	s.remember()
	select {
	case <-s.settled:
	default:
		close(s.settled)
	}
	return err
}

func (s *student) sync(ctx context.Context) error {
	state := stateForExam(s.u.Status())
	s.mu.Lock()
	if state.KeysSeen = s.listener.keysSeen; state.Cause == "" && s.unfit != "" {
		if state.Cause = s.unfit; s.orders.Registered != 0 {
			state.State = string(api.Blind)
		}
	}
	s.mu.Unlock()
	orders, err := s.deliver(ctx, s.client, s.token, state)
	shown := err
	s.mu.Lock()
	if err == nil {
		s.orders, s.ahead = orders, orders.Now-wire.Now()
	} else if wire.IsRevoked(err) {
		s.orders.Exams, shown = nil, errRevoked
	}
	s.connected, s.trouble = err == nil, complain(s.d, s.trouble, shown)
	s.mu.Unlock()
	s.tune()
	return err
}

// remember stores the orders and the draft when they have changed.
func (s *student) remember() {
	s.mu.Lock()
	held := stored{s.membership, s.orders, s.ahead, s.listener.draft.Clone()}
	s.mu.Unlock()
	held.Orders.Now, held.Orders.Acked = 0, 0
	if (held.Draft != nil || !reflect.DeepEqual(held.Orders, s.saved)) && save(s.u, classesShelf+s.id, held) == nil {
		s.saved = held.Orders
	}
}

// watch asks for a sync whenever the console has new orders.
func (s *student) watch(ctx context.Context) {
	var seen wire.Wait
	for failures := 0; ; {
		began, now := time.Now(), seen
		err := s.client.Call(ctx, wire.WaitPath, s.token, seen, &now)
		if now != seen || wire.IsRevoked(err) {
			s.kick()
		}
		var pause time.Duration
		if err != nil || now == seen && time.Since(began) < time.Second {
			failures++
			pause = backoff(failures)
		} else {
			seen, failures = now, 0
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

// exam returns the running or next exam, by this machine's clock.
func (s *student) exam() (e wire.Exam, running bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.examLocked()
}

func (s *student) examLocked() (e wire.Exam, running bool) {
	now := wire.Now()
	for _, e := range s.orders.Exams {
		e.Starts, e.Ends = e.Starts-s.ahead, min(e.Ends, e.Starts.Add(wire.LongestExam))-s.ahead
		if now < e.Ends {
			return e, e.Running(now)
		}
	}
	return e, false
}

// keepTime holds the user's profile and locks for exactly the length of each
// exam. It has its own goroutine so that no request can make it late.
func (s *student) keepTime(ctx context.Context, changed <-chan struct{}) {
	var held wire.Exam
	release := func() {}
	defer func() { release() }()
	for {
		e, running := s.exam()
		next := wire.LongestExam
		switch left := e.Ends.Sub(wire.Now()); {
		case running:
			if next = left; e.ID != held.ID || e.Ends.Sub(held.Ends).Abs() > 5*time.Second {
				earlier := release
				held, release = e, s.u.Hold(left, s.URL)
				earlier()
				s.kick()
			}
		case e.ID != "":
			next = e.Starts.Sub(wire.Now())
			fallthrough
		default:
			release()
			held, release = wire.Exam{}, func() {}
		}
		select {
		case <-time.After(next):
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

func (s *student) describe() Class {
	status := s.u.Status()
	c := Class{URL: s.URL, Class: s.Class, Student: s.Student, Queued: s.len(), Progress: status.Progress,
		MayLock: s.d.Service() && !s.d.Policy().Console.Names(s.URL)}
	s.mu.Lock()
	defer s.mu.Unlock()
	c.Connected, c.Trouble, c.Unfit, c.Registered = s.connected, s.trouble, s.unfit, s.orders.Registered != 0
	if s.listener.draft != nil {
		c.Progress = s.listener.draft.Progress()
	}
	if e, _ := s.examLocked(); e.ID != "" {
		e.Name = wire.Clean(e.Name)
		c.Exam = &e
	}
	switch state := stateOf(status); {
	case state.Cause != "" || status.State == api.Paused:
		c.Capture = cmp.Or(state.Cause, `stillme is paused; "stillme resume" ends the pause`)
	case s.listener.keysSeen:
		c.Capture = Working
	default:
		c.Capture = Untested
	}
	c.Ready = c.Connected && c.Registered && c.Unfit == "" && c.Capture == Working
	return c
}
