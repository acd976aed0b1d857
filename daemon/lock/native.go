//go:build windows || darwin

package lock

import (
	"context"
	"os/exec"
)

// commandWay is the way of the policy's lock_command, if there is one.
func commandWay(command []string, start func([]string) error) []Way {
	if len(command) == 0 {
		return nil
	}
	return []Way{{Name: "lock_command", Request: func(context.Context) error { return start(command) }}}
}

// Start starts cmd and leaves it to finish in its own time.
func Start(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // The screen's state is the verdict, not the exit status.
	return nil
}

// onlyChanges returns a function that reads the state, and passes it on the
// first time and whenever it differs.
func onlyChanges(locked func() bool, changed func(bool)) func() {
	var known, last bool
	return func() {
		if now := locked(); !known || now != last {
			known, last = true, now
			changed(now)
		}
	}
}
