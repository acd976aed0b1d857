package daemon

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/store"
	"github.com/stillme/stillme/engine/profile"
	"github.com/stillme/stillme/engine/stroke"
)

const (
	// maxHold is longer than any exam, so that a console that goes silent cannot hold for ever.
	maxHold = 12 * time.Hour
	// secretPrefix marks a stored item whose value an export leaves out.
	secretPrefix = "secret/"
	// machineKey files what belongs to no user.
	machineKey = ""
)

// An Extension adds to a daemon, as the console's client does. Open calls it to register methods.
// Serve runs what it returns, which may be nil, and waits for that before returning.
type Extension func(*Daemon) (run func(context.Context))

// A Handler answers a call for the user whom it concerns.
type Handler func(ctx context.Context, u *User, params json.RawMessage) (result any, err error)

// Handle adds a method to the local API. Under the service, an action other than "" must be
// approved first. Call it only from an Extension.
func (d *Daemon) Handle(name string, action api.Action, h Handler) {
	d.methods[name] = method{action, h}
}

// A Tap sees the keys that the guard sees: none without consent, while paused, or while locked.
// It is called under the user's mutex, so it must neither block nor call the User.
type Tap interface {
	Key(stroke.Event)
	// Interrupt marks a gap, after which the clock may differ.
	Interrupt()
}

// Tap passes the user's keys to t until remove is called or the user is forgotten.
func (u *User) Tap(t Tap) (remove func()) {
	u.change(func() { u.taps = append(u.taps, &t) })
	return func() {
		u.change(func() { u.taps = slices.DeleteFunc(u.taps, func(other *Tap) bool { return other == &t }) })
	}
}

type hold struct {
	spell
	console string
}

// Hold freezes the profile for an exam at the console with that URL, until release is called or
// length passes. It also suspends locks, but under the service only if the policy names the console.
func (u *User) Hold(length time.Duration, console string) (release func()) {
	h := &hold{console: console}
	end := func() {
		if h.stop() {
			u.holds = slices.DeleteFunc(u.holds, func(other *hold) bool { return other == h })
			u.tune()
			u.emit(api.EventHoldEnded, "The exam's hold on the profile has ended", map[string]string{"console": console})
		}
	}
	u.change(func() {
		u.endThatWasMe()
		length = min(length, maxHold)
		h.begin(u, length, end)
		u.holds = append(u.holds, h)
		u.tune()
		u.emit(api.EventHold, "The profile is frozen for an exam", map[string]string{
			"console": console, "seconds": strconv.Itoa(int(length.Seconds())), "locks_suspended": strconv.FormatBool(u.suspendsLocks(h)),
		})
	})
	return func() { u.change(end) }
}

func (u *User) suspendsLocks(h *hold) bool {
	return !u.d.Service() || u.d.Policy().Console.Names(h.console)
}

// Profile returns a copy of the user's profile, or nil until it is complete.
func (u *User) Profile() (p *profile.Profile) {
	defer u.use()()
	u.change(func() {
		if u.enrolled() {
			p = u.guard.State().Profile
		}
	})
	return p
}

// A Shelf holds named values in the store.
type Shelf struct {
	store *store.Store
	key   string
}

// Machine is the shelf for what belongs to no user.
func (d *Daemon) Machine() Shelf { return Shelf{d.store, machineKey} }

// Load returns a value, or nil if there is none.
func (s Shelf) Load(name string) ([]byte, error) { return s.store.Item(s.key, name) }

// Save stores a value durably. An empty one is deleted.
func (s Shelf) Save(name string, value []byte) error { return s.store.SetItem(s.key, name, value) }

// Names lists in order the names that start with prefix.
func (s Shelf) Names(prefix string) ([]string, error) { return s.store.ItemNames(s.key, prefix) }

// Load is Shelf.Load for this user.
func (u *User) Load(name string) ([]byte, error) { return Shelf{u.d.store, u.key}.Load(name) }

// Names is Shelf.Names for this user.
func (u *User) Names(prefix string) ([]string, error) { return Shelf{u.d.store, u.key}.Names(prefix) }

// Save is Shelf.Save for this user, who must have agreed. Forgetting the user erases the value,
// and an export shows it unless its name starts with "secret/".
func (u *User) Save(name string, value []byte) error {
	u.disk.Lock()
	defer u.disk.Unlock()
	if len(value) > 0 && !u.Status().Agreed {
		return ErrNotAgreed
	}
	return Shelf{u.d.store, u.key}.Save(name, value)
}
