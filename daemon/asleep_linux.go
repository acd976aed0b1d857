package daemon

import (
	"time"

	"golang.org/x/sys/unix"
)

// asleep is how long the machine has been suspended, which Go's monotonic clock leaves out.
func asleep() time.Duration {
	var awake, total unix.Timespec
	if unix.ClockGettime(unix.CLOCK_MONOTONIC, &awake) != nil || unix.ClockGettime(unix.CLOCK_BOOTTIME, &total) != nil {
		return 0
	}
	return time.Duration(total.Nano() - awake.Nano())
}
