// Package footprint keeps a process that runs all day small in memory.
package footprint

import (
	"context"
	"runtime/debug"
	"time"
)

const (
	// gcPercent trades time for space. Scoring allocates nothing, so collections are rare anyway.
	gcPercent = 20
	// settle lets the tray, the store and a locker finish what an event has started.
	settle = 2 * time.Second
)

// Shrink gives back what the process has needed so far and may not need again.
func Shrink() {
	debug.SetGCPercent(gcPercent)
	refuseHugePages()
	debug.FreeOSMemory()
	releaseProgram()
}

// AfterStartUp calls Shrink once the process has settled, and returns when ctx ends.
func AfterStartUp(ctx context.Context) { Keep(ctx.Done()) }

// Keep calls Shrink shortly after start-up and after each burst of activity, until the channel
// closes. It does nothing while all is quiet.
func Keep[T any](activity <-chan T) {
	for due := time.After(settle); ; {
		select {
		case <-due:
			Shrink()
			due = nil
		case _, open := <-activity:
			if !open {
				return
			}
			if due == nil {
				due = time.After(settle)
			}
		}
	}
}
