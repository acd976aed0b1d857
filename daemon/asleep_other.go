//go:build !linux

package daemon

import "time"

// asleep is zero where Go's monotonic clock is the only one that we read.
func asleep() time.Duration { return 0 }
