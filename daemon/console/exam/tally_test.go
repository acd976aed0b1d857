package exam

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/stillme/stillme/daemon/console/wire"
	"github.com/stillme/stillme/engine/profile"
)

var hour = wire.Exam{Starts: 1_000_000, Ends: 1_000_000 + 3_600_000}

func second(n int) wire.Time { return hour.Starts.Add(time.Duration(n) * time.Second) }

func TestGaps(t *testing.T) {
	tally, _ := ReadTally(nil)
	for _, report := range []struct {
		at    int
		state string
	}{{100, "protecting"}, {115, "blind"}, {130, "blind"}, {140, "learning"}, {155, "paused"}, {160, "protecting"}, {3000, "protecting"}} {
		tally.Hear(hour, second(report.at), report.state)
	}
	if tally.Close(hour, second(3010)) {
		t.Error("silent after ten seconds")
	}
	tally.Close(hour, second(9000))
	want := []Span{{Offline, second(0), second(100)}, {"blind", second(115), second(140)}, {"paused", second(155), second(160)}, {Offline, second(160), hour.Ends}}
	if !slices.Equal(tally.Gaps, want) {
		t.Errorf("got %v\nwant %v", tally.Gaps, want)
	}
}

func TestAFlagOutlastsTheStudentsReturn(t *testing.T) {
	tally, _ := ReadTally(nil)
	for i, score := range slices.Concat(slices.Repeat([]float64{50}, 100), slices.Repeat([]float64{-50}, 6), slices.Repeat([]float64{50}, 10)) {
		tally.Add(hour, second(10*i), profile.Sample{}, score)
	}
	if tally.Flagged <= second(1000) || tally.Suspicion != 0 || tally.Suspects != nil {
		t.Errorf("flagged %v, suspicion %v, %d suspects", tally.Flagged, tally.Suspicion, len(tally.Suspects))
	}
	if want := []Span{{Mismatch, second(1000), second(1050)}}; !slices.Equal(tally.Mismatches, want) {
		t.Errorf("mismatches %v, want %v", tally.Mismatches, want)
	}
	if slices.Min(tally.Timeline) != 1 || tally.Timeline[0] != 101 {
		t.Errorf("the timeline lost the dip: %v", tally.Timeline)
	}
}

func TestATallyStaysSmall(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tally, _ := ReadTally(nil)
		day, now := wire.Exam{Starts: 1, Ends: wire.Time(1).Add(wire.LongestExam)}, wire.Time(1)
		for range rapid.IntRange(0, 600).Draw(t, "steps") {
			now = now.Add(time.Duration(rapid.IntRange(0, 70).Draw(t, "seconds")) * time.Second)
			tally.Hear(day, now, rapid.SampledFrom([]string{"protecting", "blind", "off"}).Draw(t, "state"))
			tally.Add(day, now, profile.Sample{Vector: make([]byte, 96)}, rapid.Float64Range(-20, 20).Draw(t, "score"))
			tally.Inject(now)
		}
		stored, err := json.Marshal(tally)
		if err != nil || len(stored) > 12<<10 || len(tally.Timeline) > maxSlots {
			t.Fatalf("%d bytes, %d slots, %v", len(stored), len(tally.Timeline), err)
		}
		if again, err := ReadTally(stored); err != nil || again.Suspicion != tally.Suspicion {
			t.Fatalf("read back: %v", err)
		}
	})
}
