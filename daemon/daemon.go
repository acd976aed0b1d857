// Package daemon protects login sessions. It passes each user's keys to the engine, acts on the
// verdicts as the policy says, keeps the store, and serves the local API.
//
// The same Daemon is the system service, with many users and an Authorizer, and a private
// "stillme run", with one user who is asked for nothing.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"os/user"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/policy"
	"github.com/stillme/stillme/daemon/store"
	"github.com/stillme/stillme/engine/encoder"
)

// privateKey files the one user of a private store, so that the store can move to another account.
const privateKey = "owner"

// An Authorizer asks the operating system to authenticate a caller, with a prompt that names the
// action. It returns nil only on approval, and may block until the user answers.
type Authorizer interface {
	Authorize(ctx context.Context, caller api.Caller, action api.Action) error
}

// Config says how to run a Daemon. Only Dir is required.
type Config struct {
	Dir         string
	PolicyFiles []policy.File
	// Authorizer makes the daemon a service for many users.
	Authorizer Authorizer
	// Sink receives every event, in order, on a goroutine of its own.
	Sink func(api.Event)
	// Checks adds to the doctor command's findings.
	Checks     func(context.Context, api.Caller) []api.Check
	Extensions []Extension
	Log        *slog.Logger
	// Encoder replaces the built-in weights.
	Encoder *encoder.Model
}

// A Daemon is an open store and the protection that runs on it.
type Daemon struct {
	config  Config
	store   *store.Store
	owner   api.User // the one user of a private daemon
	started time.Time
	booted  time.Duration
	policy  atomic.Pointer[policyState]
	feed    feed
	methods map[string]method
	runs    []func(context.Context)
	endSink func()

	mu    sync.Mutex
	users map[string]*User
	calls map[string]int // open connections by caller
}

// Open reads the policy and opens the store, which it holds until Close.
func Open(config Config) (*Daemon, error) {
	config.Log = cmp.Or(config.Log, slog.Default())
	d := &Daemon{
		config: config, started: time.Now(), booted: uptime(),
		users: map[string]*User{}, calls: map[string]int{}, methods: builtinMethods(),
	}
	if !d.Service() {
		me, err := user.Current()
		if err != nil {
			return nil, err
		}
		d.owner = api.User{ID: me.Uid, Name: me.Username}
	}
	var err error
	if d.store, err = store.Open(config.Dir); err != nil {
		return nil, err
	}
	if err := errors.Join(d.loadAccounts(), d.loadPolicy()); err != nil {
		d.store.Close()
		return nil, err
	}
	d.startSink()
	for _, extend := range config.Extensions {
		if run := extend(d); run != nil {
			d.runs = append(d.runs, run)
		}
	}
	return d, nil
}

func (d *Daemon) loadAccounts() error {
	accounts, err := d.store.Accounts()
	for _, a := range accounts {
		if (a.User.ID == privateKey) == d.Service() {
			continue // made by the other kind of daemon
		}
		u := d.user(a.User)
		u.account, u.agreed = a, true
	}
	return err
}

func (d *Daemon) startSink() {
	ctx, cancel := context.WithCancel(context.Background())
	updates := d.feed.subscribe(ctx, sinkQueue, func(u api.Update) bool { return u.Event != nil && d.config.Sink != nil })
	var sink sync.WaitGroup
	sink.Go(func() {
		for u := range updates {
			d.config.Sink(*u.Event)
		}
	})
	d.endSink = func() { cancel(); sink.Wait() }
}

// Serve answers the local API, follows the policy and runs the extensions until ctx ends.
// It closes the listener.
func (d *Daemon) Serve(ctx context.Context, l api.Listener) error {
	var work sync.WaitGroup
	defer work.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	d.emit(api.EventStarted, "stillme started", nil)
	defer d.emit(api.EventStopped, "stillme stopped", nil)
	work.Go(func() { <-ctx.Done(); l.Close() })
	work.Go(func() { d.followPolicy(ctx) })
	work.Go(func() { d.expireDaily(ctx) })
	for _, run := range d.runs {
		work.Go(func() { run(ctx) })
	}
	for {
		conn, caller, err := l.Accept()
		if ctx.Err() != nil {
			return nil
		}
		if temporary, ok := err.(interface{ Temporary() bool }); ok && temporary.Temporary() {
			sleep(ctx, time.Second) // out of descriptors: no reason to stop protecting
			continue
		}
		if err != nil {
			return err
		}
		work.Go(func() { d.answer(ctx, conn, caller) })
	}
}

// Close saves what is unsaved and lets go of the store. Call it once Serve and every Protect
// have returned.
func (d *Daemon) Close() error {
	var errs []error
	for _, u := range d.Users() {
		errs = append(errs, u.close())
	}
	d.endSink()
	return errors.Join(append(errs, d.store.Close())...)
}

// Ping returns once no user's pipeline is stuck. A watchdog calls it.
func (d *Daemon) Ping() {
	for _, u := range d.Users() {
		u.Status()
	}
}

// Service reports whether this is the system service rather than a user's own daemon.
func (d *Daemon) Service() bool { return d.config.Authorizer != nil }

// Log is for faults that are not events.
func (d *Daemon) Log() *slog.Logger { return d.config.Log }

// Dir is the store's folder.
func (d *Daemon) Dir() string { return d.config.Dir }

// Users lists everyone who has agreed, logged in or called since the daemon started.
func (d *Daemon) Users() []*User {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Collect(maps.Values(d.users))
}

func (d *Daemon) user(who api.User) *User {
	key := who.ID
	if !d.Service() {
		who, key = d.owner, privateKey
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.users[key] == nil {
		d.users[key] = newUser(d, key, who)
	}
	return d.users[key]
}

// emit announces an event that belongs to no user.
func (d *Daemon) emit(name, message string, fields map[string]string) {
	d.feed.send(api.Update{Event: newEvent(api.User{}, name, message, fields)})
}

func newEvent(who api.User, name, message string, fields map[string]string) *api.Event {
	return &api.Event{
		Name: name, Time: time.Now().UTC().Truncate(time.Second), Severity: api.SeverityOf(name),
		User: who.Name, UserID: who.ID, Message: message, Fields: fields,
	}
}

func (d *Daemon) expireDaily(ctx context.Context) {
	// The first wait gives a clock that was wrong at boot time to be set.
	for wait := 10 * time.Minute; sleep(ctx, wait); wait = 24 * time.Hour {
		d.expire()
	}
}

// expire deletes old events. It believes the wall clock only as far as time has really passed, so
// that a jump forward does not empty the history.
func (d *Daemon) expire() {
	now := time.Now().Round(0)
	if elapsed := d.started.Round(0).Add(uptime() - d.booted); elapsed.Before(now) {
		now = elapsed
	}
	if err := d.store.Expire(now.AddDate(0, 0, -d.Policy().EventDays)); err != nil {
		d.Log().Warn("old events were not deleted", "error", err)
	}
}
