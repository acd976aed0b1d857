// Package doctor checks what stillme needs of a machine, and names the cure for each fault.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/daemon/lock"
	"github.com/stillme/stillme/daemon/policy"
	"github.com/stillme/stillme/hook"
)

const (
	captureTimeout = 10 * time.Second
	// coarsestTimer is the tick of the coarsest recordings that accuracy is measured on.
	coarsestTimer = 16 * time.Millisecond
)

// Policy reports the outcome of loading the policy.
func Policy(err error) api.Check {
	if err != nil {
		return api.Check{Name: "policy", Detail: err.Error(), Cure: "mend the file"}
	}
	return api.Check{Name: "policy", OK: true, Detail: "has no mistakes"}
}

// Daemon reports a status, or the failure to get one.
func Daemon(s api.Status, err error) []api.Check {
	if err != nil {
		return []api.Check{{Name: "store", Detail: err.Error(), Cure: "do as the message says, and run this again"}}
	}
	checks := []api.Check{{Name: "state", OK: s.State != api.Blind, Detail: s.Summary()}}
	if s.Problem != nil {
		checks[0].Cure = s.Problem.Cure
	}
	for _, w := range s.Warnings {
		checks = append(checks, api.Check{Name: "state", Detail: w.Cause, Cure: w.Cure})
	}
	return checks
}

// TryCapture runs a source until it first reports its health, and keeps no key. The fault is one
// that may pass; the error is one that will not.
func TryCapture(ctx context.Context, source hook.Source) (*hook.Fault, error) {
	ctx, cancel := context.WithTimeout(ctx, captureTimeout)
	defer cancel()
	fault := &hook.Fault{Cause: "capture did not start in time", Cure: "check that the desktop responds"}
	err := source.Run(ctx, hook.Funcs{OnHealth: func(f *hook.Fault) {
		if ctx.Err() == nil {
			fault = f
		}
		cancel()
	}})
	return fault, err
}

// Capture tries this desktop's source, unless the service does the capturing.
func Capture(ctx context.Context, s api.Status, source hook.Source) api.Check {
	c := api.Check{Name: "capture"}
	if s.Service && s.Sessions > 0 {
		c.OK, c.Detail = true, "is the service's job here; the state above tells of any fault"
		return c
	}
	fault, err := TryCapture(ctx, source)
	if err != nil && !errors.As(err, &fault) {
		fault = &hook.Fault{Cause: err.Error(), Cure: "run this in a desktop session"}
	}
	if fault != nil {
		c.Detail, c.Cure = fault.Cause, fault.Cure
	} else {
		c.OK, c.Detail = true, "stillme can listen to this desktop's keyboard"
	}
	return c
}

// Timer measures the smallest step of the system's monotonic clock, from which keys get their times.
func Timer() api.Check {
	step := time.Hour
	for range 5 {
		start, passed := hook.Now(), time.Duration(0)
		for passed == 0 {
			passed = hook.Now() - start
		}
		step = min(step, passed)
	}
	c := api.Check{Name: "timer", OK: step <= coarsestTimer, Detail: fmt.Sprintf("the system clock moves in steps of %v or less", step)}
	if !c.OK {
		c.Cure = "give the machine a finer clock source; in a virtual machine, install its guest tools"
	}
	return c
}

// Locking lists the ways in which the screen could be locked, without trying any.
func Locking(screen lock.Screen, p policy.Policy) api.Check {
	var names []string
	for _, way := range screen.Ways(p.LockCommand) {
		if !way.LastResort {
			names = append(names, way.Name)
		}
	}
	if names == nil {
		return api.Check{Name: "locking", Detail: "no way of locking this screen was found", Cure: "install a screen locker, or set lock_command in the policy"}
	}
	return api.Check{Name: "locking", OK: true, Detail: "will try " + strings.Join(names, ", then ") + ", and confirm the lock"}
}
