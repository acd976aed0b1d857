package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/engine"
)

// exportFormat rises when api.Export changes in a way that a reader must know of.
const exportFormat = 1

// Agree records the user's agreement to api.Notice, if it is not on record, and starts learning.
func (u *User) Agree() error {
	defer u.use()()
	return u.enroll(api.EnrollParams{})
}

// enrollAndSettle gives capture a moment to start, so that the caller is not told of a blindness
// that is about to pass.
func (u *User) enrollAndSettle(p api.EnrollParams) error {
	if err := u.enroll(p); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), blindGrace)
	defer cancel()
	updates := u.subscribe(ctx)
	for open := true; open; _, open = <-updates {
		if s := u.Status(); s.State != api.Blind || !s.Starting() {
			break
		}
	}
	return nil
}

// enroll writes the store before it changes anything in memory, so nothing is learned without a
// record of consent, and a failure leaves the old profile in force.
func (u *User) enroll(p api.EnrollParams) error {
	_ = u.save() // if the disk is failing, the write below says so
	u.disk.Lock()
	defer u.disk.Unlock()
	u.mu.Lock()
	agreed, account, exam := u.agreed, u.roundedAccount(), len(u.holds) > 0
	precious := u.enrolled() || u.profileFault != nil
	u.mu.Unlock()
	switch {
	case agreed && !p.Replace && p.State == nil:
		return nil
	case precious && !p.Replace:
		return errors.New("there is a profile already; add --replace to discard it")
	case exam:
		return errors.New("the profile cannot change during an exam")
	}
	guard, err := u.newGuard(p.State)
	if err != nil {
		return err
	}
	profile, err := u.d.storable(guard.State())
	if err != nil {
		return err
	}
	if !agreed {
		account.Consent = api.Consent{Time: time.Now().UTC().Truncate(time.Second), Notice: api.NoticeVersion}
	}
	account.Keystrokes = 0
	if err := u.d.store.Save(account, profile, nil); err != nil {
		return err
	}
	u.change(func() {
		u.thatWasMe.stop()
		u.offer.stop()
		u.account = account
		u.setGuard(guard)
		if !agreed {
			u.setAgreed(true)
			u.emit(api.EventAgreed, "Agreed to stillme's notice", map[string]string{"notice": strconv.Itoa(api.NoticeVersion)})
		}
		if u.engine.Learning {
			u.emit(api.EventLearning, "Learning from everyday typing", nil)
		} else {
			u.emit(api.EventEnrolled, "Built a profile from a recording", nil)
		}
	})
	return nil
}

func (u *User) setAgreed(agreed bool) {
	u.agreed = agreed
	close(u.consented)
	u.consented = make(chan struct{})
}

// forget withdraws consent and erases everything. Capture stops even if the disk then fails, and
// the call can be repeated.
func (u *User) forget() error {
	u.disk.Lock()
	defer u.disk.Unlock()
	u.change(func() {
		u.stopSpells()
		u.dropUnsaved()
		u.interrupt()
		u.guard, u.engine, u.taps, u.locks = nil, engine.Status{}, nil, nil
		u.profileFault, u.lockFault = nil, nil
		u.account.Consent, u.account.Settings, u.account.Keystrokes = api.Consent{}, api.Settings{}, 0
		u.setAgreed(false)
	})
	err := u.d.store.Forget(u.key)
	message := "Consent was withdrawn, and the profile and events were erased"
	if err != nil {
		message = "Consent was withdrawn, but erasing failed: " + err.Error()
	}
	u.Emit(api.EventForget, message, nil)
	return err
}

// profile returns the live state and the weight files that it needs.
func (u *User) profile() (api.Profile, error) {
	var p api.Profile
	var ids []string
	err := u.try(func() (err error) {
		if u.profileFault != nil {
			return u.profileFault
		}
		if !u.enrolled() {
			return errNoProfile
		}
		state := u.guard.State()
		ids = state.Encoders()
		p.State, err = json.Marshal(state)
		u.revealed(api.ActionReplay)
		return err
	})
	p.Encoders = map[string][]byte{}
	for _, id := range ids {
		if err == nil && id != u.d.encoder().ID() {
			p.Encoders[id], err = u.d.store.Encoder(id)
		}
	}
	return p, err
}

// revealed records that the profile has left the service. A private store's owner can read its
// file anyway, and reading should not change it.
func (u *User) revealed(action api.Action) {
	if u.d.Service() {
		u.emit(api.EventExport, "The profile was read for "+string(action), map[string]string{"action": string(action)})
	}
}

// events returns the newest events, including any that a failing disk has yet to take.
func (u *User) events(limit int) ([]api.Event, error) {
	u.d.expire()
	u.disk.Lock()
	defer u.disk.Unlock()
	events, err := u.d.store.Events(u.key, limit)
	u.mu.Lock()
	defer u.mu.Unlock()
	events = append(append([]api.Event{}, events...), u.saving.events...)
	if limit > 0 && len(events) > limit {
		events = events[len(events)-limit:]
	}
	return events, err
}

func (u *User) report() (api.Report, error) {
	events, err := u.events(0)
	r := api.Report{WouldLock: []api.Event{}}
	u.change(func() { r.Keystrokes = u.roundedAccount().Keystrokes })
	for _, e := range events {
		switch e.Name {
		case api.EventAlert:
			r.Alerts++
		case api.EventLock:
			r.Locks++
		case api.EventInjection:
			r.Injections++
		case api.EventWouldLock:
			r.WouldLock = append(r.WouldLock, e)
		}
	}
	return r, err
}

// export reads the store rather than memory, so that it shows what is really held.
func (u *User) export() (api.Export, error) {
	x := api.Export{Format: exportFormat, User: u.who, Other: map[string]json.RawMessage{}}
	u.change(func() {
		if u.agreed {
			a := u.roundedAccount()
			x.Consent, x.Settings, x.Keystrokes = &a.Consent, a.Settings, a.Keystrokes
			u.revealed(api.ActionExport)
		}
	})
	_ = u.save() // a full disk is no reason to refuse
	var err error
	if x.Events, err = u.events(0); err != nil {
		return x, err
	}
	if x.State, err = u.d.store.State(u.key); err != nil {
		return x, err
	}
	state, err := decodeState(x.State)
	if err != nil {
		return x, err
	}
	x.Encoders = state.Encoders()
	names, err := u.Names("")
	if err != nil {
		return x, err
	}
	for _, name := range names {
		value, err := u.Load(name)
		switch {
		case err != nil:
			return x, err
		case strings.HasPrefix(name, secretPrefix):
			value = []byte(`"withheld: a credential"`)
		case !json.Valid(value):
			value, _ = json.Marshal(value) // as base64
		}
		x.Other[name] = value
	}
	return x, nil
}
