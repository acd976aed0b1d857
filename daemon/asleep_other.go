//go:build !linux && !darwin

package daemon

import "time"

// asleep is zero on Windows, where Go's monotonic clock runs on through sleep.
func asleep() time.Duration { return 0 }
