package evdev

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/stillme/stillme/hook"
)

// Whatever a remapper does, and however the reads fall, each key counts once.
func TestRemappedKeysCountOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		real, copied := &keyboard{name: "real"}, &keyboard{name: "remapper", virtual: true}
		grabs := rapid.Bool().Draw(t, "grabs")
		shift := rapid.Uint16Range(0, 3).Draw(t, "remapping")
		lag := time.Duration(rapid.IntRange(1, 200_000).Draw(t, "lag")) * time.Microsecond

		var raw []rawKey
		var want, got []hook.Event
		var down [8]bool
		now := time.Hour
		for _, key := range rapid.SliceOfN(rapid.Uint16Range(0, 7), 1, 60).Draw(t, "keys") {
			now += time.Duration(rapid.IntRange(1, 900).Draw(t, "gap")) * time.Millisecond
			down[key] = !down[key]
			raw = append(raw, rawKey{copied, key + shift, down[key], now + lag})
			if grabs {
				want = append(want, hook.Event{Key: key + shift, Down: down[key], Time: now + lag, Device: "remapper", Injected: true})
			} else {
				raw = append(raw, rawKey{real, key, down[key], now})
				want = append(want, hook.Event{Key: key, Down: down[key], Time: now, Device: "real"})
			}
		}
		slices.SortStableFunc(raw, func(a, b rawKey) int { return int(a.time - b.time) })
		var m merger
		for batch := range slices.Chunk(raw, rapid.IntRange(1, 9).Draw(t, "batch")) {
			slices.Reverse(batch)
			m.merge(batch, hook.Funcs{OnKey: func(e hook.Event) { got = append(got, e) }})
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got  %v\nwant %v", got, want)
		}
	})
}

func TestLostReleaseDoesNotStickTheKey(t *testing.T) {
	gone, replugged := &keyboard{}, &keyboard{}
	var m merger
	var got []time.Duration
	m.merge([]rawKey{{gone, 30, true, 1}, {replugged, 31, false, 2}, {replugged, 30, true, 3}, {replugged, 30, false, 4}},
		hook.Funcs{OnKey: func(e hook.Event) { got = append(got, e.Time) }})
	if want := []time.Duration{1, 3, 4}; !slices.Equal(got, want) {
		t.Errorf("got events %v, want %v", got, want)
	}
}
