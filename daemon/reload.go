package daemon

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/policy"
)

// lastGoodPolicy names the service's stored copy of the policy in force.
const lastGoodPolicy = "policy"

// policyState is the policy in force, and why the files were refused if they were.
type policyState struct {
	policy.Policy
	refused string
}

// Policy is the policy in force.
func (d *Daemon) Policy() policy.Policy { return d.policy.Load().Policy }

// loadPolicy reads the first policy. A user at a terminal is told of a mistake and can mend it.
// The service must come up all the same, so it goes back to the last good policy.
func (d *Daemon) loadPolicy() error {
	p, err := policy.Load(d.config.PolicyFiles...)
	if err == nil {
		d.usePolicy(p)
		return nil
	}
	if !d.Service() {
		return err
	}
	p = policy.Default()
	saved, err := d.Machine().Load(lastGoodPolicy)
	if saved != nil {
		err = json.Unmarshal(saved, &p)
	}
	d.policy.Store(&policyState{Policy: p}) // followPolicy reports the mistake
	return err
}

func (d *Daemon) usePolicy(p policy.Policy) {
	d.policy.Store(&policyState{Policy: p})
	if !d.Service() {
		return
	}
	text, _ := json.Marshal(p) // a Policy holds nothing that can fail
	if err := d.Machine().Save(lastGoodPolicy, text); err != nil {
		d.Log().Warn("no copy of the policy was kept", "error", err)
	}
}

func (d *Daemon) followPolicy(ctx context.Context) {
	if err := policy.Watch(ctx, d.config.PolicyFiles, d.reloadPolicy); err != nil {
		d.Log().Error("changes to the policy will need a restart", "error", err)
		d.reloadPolicy()
	}
}

func (d *Daemon) reloadPolicy() {
	old := d.policy.Load()
	p, err := policy.Load(d.config.PolicyFiles...)
	switch {
	case err != nil && err.Error() != old.refused:
		d.policy.Store(&policyState{Policy: old.Policy, refused: err.Error()})
		d.emit(api.EventPolicyRejected, "The last good policy stays in force: "+err.Error(), map[string]string{"cause": err.Error()})
	case err == nil && (old.refused != "" || !reflect.DeepEqual(p, old.Policy)):
		d.usePolicy(p)
		d.emit(api.EventPolicyReloaded, "The policy was reloaded", nil)
	default:
		return
	}
	for _, u := range d.Users() {
		u.change(func() { u.policyChanged(old.Policy) })
	}
}

// policyChanged ends what the new policy no longer allows.
func (u *User) policyChanged(old policy.Policy) {
	p := u.d.Policy()
	if u.pause.active() && u.pause.length > maxPause(p) {
		u.resume("policy")
	}
	if !p.AllowThatWasMe {
		u.endThatWasMe()
	}
	if !reflect.DeepEqual(p.LockCommand, old.LockCommand) {
		u.lockFault = nil
	}
	u.tune()
}
