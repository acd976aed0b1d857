package daemon

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/store"
	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/encoder"
)

const (
	// lazySave spares the disk while the owner types on. It is also the wait after a failed write.
	lazySave = 30 * time.Second
	// maxUnsavedEvents bounds memory while the disk is full. The system log still gets them all.
	maxUnsavedEvents = 1000
)

// saving is what a user has yet to write.
type saving struct {
	timer    *time.Timer // nil unless a write is due
	urgent   bool        // the timer is set to fire at once
	profile  bool
	events   []api.Event
	progress float64 // of the stored profile, so that no progress shown is ever lost
	err      error
	closed   bool
}

// saveSoon writes in the background: at once if urgent, or else within lazySave.
func (u *User) saveSoon(urgent bool) {
	s := &u.saving
	urgent = urgent && s.err == nil
	if s.closed || s.timer != nil && (s.urgent || !urgent) {
		return
	}
	if s.timer != nil {
		s.timer.Stop()
	}
	wait := lazySave
	if urgent {
		wait = 0
	}
	s.timer, s.urgent = time.AfterFunc(wait, func() { _ = u.save() }), urgent // save reports its own failure
}

func (u *User) saveProfile(urgent bool) {
	u.saving.profile = true
	u.saveSoon(urgent)
}

func (u *User) saveEvent(e api.Event) {
	if len(u.saving.events) < maxUnsavedEvents {
		u.saving.events = append(u.saving.events, e)
	}
	u.saveSoon(true)
}

// save writes what is unsaved. A failure is announced once, and the write is tried again later.
func (u *User) save() error {
	u.disk.Lock()
	defer u.disk.Unlock()
	u.mu.Lock()
	s := &u.saving
	if s.timer == nil {
		u.mu.Unlock()
		return nil
	}
	s.timer.Stop()
	account, events, progress := u.roundedAccount(), s.events, s.progress
	var profile *store.Profile
	var err error
	if s.profile {
		profile, err = u.d.storable(u.guard.State())
		progress = u.guard.Status().Progress
	}
	s.timer, s.events, s.profile = nil, nil, false
	u.mu.Unlock()

	if err == nil {
		err = u.d.store.Save(account, profile, events)
	}
	u.change(func() {
		first := s.err == nil
		if s.err = err; err == nil {
			s.progress = progress
			return
		}
		s.events, s.profile = append(events, s.events...), s.profile || profile != nil
		u.saveSoon(false)
		if first {
			u.emit(api.EventStoreFailed, "Nothing can be saved for now: "+err.Error(), map[string]string{"cause": err.Error()})
		}
	})
	return err
}

// roundedAccount counts keystrokes in hundreds, since an exact count would give away the length
// of a password.
func (u *User) roundedAccount() store.Account {
	a := u.account
	a.User = api.User{ID: u.key, Name: u.who.Name}
	a.Keystrokes -= a.Keystrokes % 100
	return a
}

// dropUnsaved is for when the store has just been rewritten. The caller holds disk and mu.
func (u *User) dropUnsaved() {
	if u.saving.timer != nil {
		u.saving.timer.Stop()
	}
	u.saving = saving{}
}

func (u *User) close() error {
	err := u.save()
	u.disk.Lock()
	defer u.disk.Unlock()
	u.mu.Lock()
	defer u.mu.Unlock()
	u.stopSpells()
	u.dropUnsaved()
	u.saving.closed = true
	return err
}

// use loads the user's guard and keeps it in memory until done is called, so that a service with
// many accounts holds only the profiles of those who are logged in.
func (u *User) use() (done func()) {
	u.mu.Lock()
	u.uses++
	load := u.agreed && u.guard == nil
	u.mu.Unlock()
	if load {
		u.load()
	}
	return func() {
		u.mu.Lock()
		u.uses--
		last := u.uses == 0
		if last {
			u.endThatWasMe()
		}
		u.mu.Unlock()
		if last && u.save() == nil && u.d.Service() {
			u.unload()
		}
	}
}

func (u *User) unload() {
	u.disk.Lock() // so that no write is under way, which might fail and need the guard again
	defer u.disk.Unlock()
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.uses == 0 && u.saving.timer == nil {
		u.guard = nil
	}
}

// load makes the guard from the store. A profile that cannot be read stays there untouched.
func (u *User) load() {
	u.disk.Lock()
	defer u.disk.Unlock()
	text, err := u.d.store.State(u.key)
	var guard *engine.Guard
	if err == nil {
		guard, err = u.newGuard(text)
	}
	u.change(func() {
		switch {
		case !u.agreed || u.guard != nil:
		case err == nil:
			u.setGuard(guard)
		case u.profileFault == nil:
			u.profileFault = &api.Problem{
				Cause: "your profile cannot be read: " + err.Error(),
				Cure:  `"stillme enroll --replace" learns a new one`,
			}
			u.emitBlind(*u.profileFault, nil)
		}
	})
}

func (u *User) setGuard(guard *engine.Guard) {
	u.guard, u.engine, u.profileFault, u.wouldLockSaid = guard, guard.Status(), nil, false
	u.saving.progress = u.engine.Progress
	u.tune()
}

func decodeState(text []byte) (state engine.State, err error) {
	if len(text) > 0 {
		if err = json.Unmarshal(text, &state); err != nil {
			err = fmt.Errorf("decoding the profile: %w", err)
		}
	}
	return state, err
}

func (u *User) newGuard(text []byte) (*engine.Guard, error) {
	state, err := decodeState(text)
	if err != nil {
		return nil, err
	}
	return engine.NewGuard(state, engine.Config{
		Sensitivity: sensitivities[u.Status().Sensitivity], Encoder: u.d.encoder(), Stored: u.d.store.Encoder,
	})
}

func (d *Daemon) encoder() *encoder.Model {
	if d.config.Encoder != nil {
		return d.config.Encoder
	}
	return encoder.Default()
}

// storable pairs a state with the weights that made it, which a later release will lack.
func (d *Daemon) storable(state engine.State) (*store.Profile, error) {
	text, err := json.Marshal(state)
	if err != nil {
		return nil, err
	}
	p := &store.Profile{State: text, Encoders: map[string][]byte{}}
	for _, id := range state.Encoders() {
		p.Encoders[id] = nil
		if m := d.encoder(); id == m.ID() {
			p.Encoders[id] = m.File()
		}
	}
	return p, nil
}
