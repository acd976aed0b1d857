// Package footprint keeps a process that runs all day small in memory.
package footprint

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// gcPercent trades time for space. Scoring allocates nothing, so collections are rare anyway.
	gcPercent = 10
	// settle lets the tray, the store and a locker finish what an event has started.
	settle = time.Second
	// burst is the allocation, in bytes, that is worth tidying up after.
	burst = 512 << 10
)

// Shrink gives back what the process has needed so far and may not need again.
func Shrink() {
	debug.SetGCPercent(gcPercent)
	refuseHugePages()
	debug.FreeOSMemory()
	releaseProgram()
}

// AfterStartUp is Keep for a process with no activity to tell of. It returns when ctx ends.
func AfterStartUp(ctx context.Context) { Keep(ctx.Done()) }

// Keep calls Shrink shortly after start-up, after activity, and after a burst of allocation such
// as the first window's, until the channel closes. It does nothing while all is quiet.
func Keep[T any](activity <-chan T) {
	var due <-chan time.Time
	var collected <-chan struct{}
	var shrunkAt uint64
	for busy := true; ; {
		if busy && due == nil {
			due = time.After(settle)
		}
		select {
		case <-due:
			Shrink()
			busy, due, shrunkAt, collected = false, nil, allocated(), nextCollection()
		case <-collected:
			busy, collected = allocated()-shrunkAt > burst, nextCollection()
		case _, busy = <-activity:
			if !busy {
				return
			}
		}
	}
}

// nextCollection returns a channel that closes after the next garbage collection.
func nextCollection() <-chan struct{} {
	done := make(chan struct{})
	runtime.AddCleanup(new(*byte), func(done chan struct{}) { close(done) }, done)
	return done
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
