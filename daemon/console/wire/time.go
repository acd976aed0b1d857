package wire

import "time"

// A Time is Unix milliseconds. Zero means never.
type Time int64

// Now returns the present by this machine's clock.
func Now() Time { return TimeOf(time.Now()) }

// TimeOf converts t.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// Add returns the time d after t.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Sub returns how long after u it is.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t-u) * time.Millisecond }

// String formats t as RFC 3339 in UTC. It is empty for zero.
func (t Time) String() string {
	if t == 0 {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

// UTC converts t.
func (t Time) UTC() time.Time { return time.UnixMilli(int64(t)).UTC() }
