package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/ebitengine/purego/objc"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/hook/quartz"
)

// deviceOwner is LAPolicyDeviceOwnerAuthentication: Touch ID or the password.
// It also takes a paired Apple Watch.
const deviceOwner = 2

// Authorize has LocalAuthentication ask the caller to prove who they are. Only
// the agent's own successful exit approves; killing it refuses.
func Authorize(ctx context.Context, caller api.Caller, action api.Action) error {
	logins, err := quartz.Logins()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(logins, func(l quartz.Login) bool { return strconv.Itoa(l.UID) == caller.User.ID && !l.Locked })
	if i < 0 {
		return errors.New("there is no desktop of yours to ask for the password on: run this on your own desktop, or with sudo")
	}
	ctx, cancel := context.WithTimeout(ctx, promptPatience)
	defer cancel()
	return Session(logins[i].UID).Agent(ctx, io.Discard, jobPrompt, string(action), caller.User.ID)
}

// prompt returns nil if the user with that uid authenticates.
func prompt(action api.Action, uid string) error {
	if err := become(uid); err != nil {
		return fmt.Errorf("becoming user %s: %w", uid, err)
	}
	a, err := quartz.Load()
	if err != nil {
		return err
	}
	if err := quartz.Bind(quartz.Framework("LocalAuthentication"), nil); err != nil {
		return err
	}
	authentication := objc.ID(objc.GetClass("LAContext")).Send(objc.RegisterName("new"))
	sentence := action.Prompt()
	if authentication == 0 || sentence == "" {
		return errors.New("macOS cannot ask for the password")
	}
	// The dialog reads "stillme is trying to …". A CFString is an NSString.
	reason := a.NewString(strings.ToLower(sentence[:1]) + sentence[1:])
	verdict := make(chan bool, 1)
	reply := objc.NewBlock(func(_ objc.Block, success bool, _ objc.ID) { verdict <- success })
	authentication.Send(objc.RegisterName("evaluatePolicy:localizedReason:reply:"), deviceOwner, reason, reply)
	if !<-verdict {
		return errors.New("the prompt was cancelled, or the password was not accepted")
	}
	return nil
}

// become gives up root, because LocalAuthentication asks for the password of
// whoever calls it. The kernel lets only root debug a process that has changed
// its user, so the user cannot forge the verdict.
func become(uid string) error {
	account, err := user.LookupId(uid)
	if err != nil {
		return err
	}
	u, uErr := strconv.Atoi(account.Uid)
	g, gErr := strconv.Atoi(account.Gid)
	if err := errors.Join(uErr, gErr); err != nil {
		return err
	}
	return errors.Join(syscall.Setgroups([]int{g}), syscall.Setgid(g), syscall.Setuid(u))
}
