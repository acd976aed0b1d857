// Package polkit asks a user to authenticate before they weaken their own
// protection, since whoever sits at their unlocked desktop can run any command.
package polkit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"

	"github.com/godbus/dbus/v5"

	"github.com/stillme/stillme/daemon/api"
)

const (
	// Prefix begins the polkit name of every action.
	Prefix = "io.github.stillme."

	busName   = "org.freedesktop.PolicyKit1"
	path      = "/org/freedesktop/PolicyKit1/Authority"
	authority = busName + ".Authority"
)

// An Authorizer approves actions through the system's polkit.
type Authorizer struct{}

// Authorize shows the caller a prompt that names the action, and waits for it.
func (Authorizer) Authorize(ctx context.Context, caller api.Caller, action api.Action) error {
	approved, unprompted, err := check(ctx, caller, action, true)
	switch {
	case err != nil:
		return fmt.Errorf("polkit cannot ask for your password (%w): install polkitd, or ask an administrator", err)
	case approved:
		return nil
	case unprompted:
		return errors.New("this needs your password, and nothing is there to ask for it: run the command in a terminal, or start your desktop's polkit agent")
	}
	return errors.New("this needs your password, and it was not given")
}

// Guarded reports, without a prompt, whether an action would need a password.
func Guarded(ctx context.Context, caller api.Caller, action api.Action) (bool, error) {
	approved, _, err := check(ctx, caller, action, false)
	return !approved, err
}

func check(ctx context.Context, caller api.Caller, action api.Action, prompt bool) (approved, unprompted bool, err error) {
	uid, err := strconv.ParseUint(caller.User.ID, 10, 32)
	if err != nil {
		return false, false, err
	}
	bus, err := dbus.SystemBus()
	if err != nil {
		return false, false, err
	}
	// The uid is the socket's. Left out, polkit would look it up by the pid,
	// which the caller could meanwhile have turned into a setuid program.
	subject := struct {
		Kind    string
		Details map[string]any
	}{"unix-process", map[string]any{"pid": uint32(caller.PID), "start-time": uint64(0), "uid": int32(uid)}}
	var flags uint32
	if prompt {
		flags = 1 // AllowUserInteraction
	}
	var result struct {
		Authorized, Challenge bool
		Details               map[string]string
	}
	polkit, id := bus.Object(busName, path), rand.Text()
	err = polkit.CallWithContext(ctx, authority+".CheckAuthorization", 0, subject, Prefix+string(action), map[string]string{}, flags, id).Store(&result)
	if ctx.Err() != nil {
		// Take the prompt down, so that the returning owner does not answer it.
		polkit.Go(authority+".CancelCheckAuthorization", dbus.FlagNoReplyExpected, nil, id)
	}
	return result.Authorized, result.Challenge, err
}
