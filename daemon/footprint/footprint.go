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
	// startUp is when the tray, the store and the first profile have all been loaded.
	startUp = 2 * time.Second
)

// Shrink gives back what the process has needed so far and may not need again.
func Shrink() {
	debug.SetGCPercent(gcPercent)
	refuseHugePages()
	debug.FreeOSMemory()
	releaseProgram()
}

// AfterStartUp calls Shrink once the process has settled, unless ctx ends first.
func AfterStartUp(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(startUp):
		Shrink()
	}
}
