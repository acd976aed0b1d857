//go:build linux || darwin

package daemon

import (
	"time"

	"golang.org/x/sys/unix"
)

// asleep is how long the machine has been suspended, which Go's monotonic clock leaves out.
func asleep() time.Duration {
	var awake, total unix.Timespec
	if unix.ClockGettime(awakeClock, &awake) != nil || unix.ClockGettime(totalClock, &total) != nil {
		return 0
	}
	return time.Duration(total.Nano() - awake.Nano())
}
