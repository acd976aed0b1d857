package trust

import "testing"

func TestSensitivityOrdersTheLock(t *testing.T) {
	windows := func(s Sensitivity, level Level) (n int) {
		for a := new(Accumulator); a.Level(s) < level; n++ {
			a.Add(2, 10)
		}
		return n
	}
	high, normal, low := windows(High, Lock), windows(Normal, Lock), windows(Low, Lock)
	if alert := windows(Normal, Alert); high >= normal || normal >= low || alert >= normal {
		t.Errorf("locks after %d, %d and %d windows, and the alert after %d", high, normal, low, alert)
	}
}

func TestTrustCannotBeBankedAndOneWindowCannotAlert(t *testing.T) {
	var a Accumulator
	for range 1000 {
		a.Add(20, 10)
	}
	if a.Suspicion != 0 {
		t.Errorf("suspicion %v after the owner's typing", a.Suspicion)
	}
	if a.Add(-100, 10); a.Suspicion == 0 || a.Level(High) != Calm {
		t.Errorf("suspicion %v after one dreadful window", a.Suspicion)
	}
}
