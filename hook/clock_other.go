//go:build !windows

package hook

import "time"

var started = time.Now()

// Now reads the system's monotonic clock, from which keys get their times. Its
// origin is not theirs.
func Now() time.Duration { return time.Since(started) }
