package stroke

import "time"

const (
	// burstLength machine-like keystrokes in a row make a burst. People roll two
	// or three keys that fast, and those are scored like any others.
	burstLength = 6
	// machineGap is faster than anybody sustains, and above the default pace of
	// password managers and security keys.
	machineGap = 40 * time.Millisecond
	// A slower machine, up to steadyGap, shows by repeating its hold and its gap.
	steadyGap    = 200 * time.Millisecond
	steadyJitter = 3 * time.Millisecond

	// InjectionLength is the number of machine-made keystrokes that count as an
	// attack. It is twice the longest password that managers commonly generate.
	InjectionLength = 256
	// Bursts add up. Each keystroke of scored text takes one off the count, and
	// so does each forgiveEvery, so that a day of logins by mouse never gets there.
	forgiveEvery = 10 * time.Second
)

// bursts separates machine-made runs of keystrokes from human ones.
type bursts struct {
	run     [burstLength]Keystroke
	length  int // of the current run, which may outgrow run
	last    Keystroke
	lastGap time.Duration
	debt    float64
}

// held is how many keystrokes of the run could still turn out human.
func (b *bursts) held() int {
	if b.length >= burstLength {
		return 0
	}
	return b.length
}

func (b *bursts) push(human []Keystroke, k Keystroke) (_ []Keystroke, injection bool) {
	gap := k.Press - b.last.Press
	if b.length > 0 {
		b.debt = max(0, b.debt-float64(max(gap, 0))/float64(forgiveEvery))
		steady := gap < steadyGap && (k.Hold()-b.last.Hold()).Abs() <= steadyJitter &&
			(b.length == 1 || (gap-b.lastGap).Abs() <= steadyJitter)
		if gap < 0 || gap >= machineGap && !steady {
			human = append(human, b.run[:b.held()]...)
			b.run, b.length = [burstLength]Keystroke{}, 0
		}
	}
	b.last, b.lastGap = k, gap
	b.length++
	switch {
	case b.length < burstLength:
		b.run[b.length-1] = k
	case b.length == burstLength:
		b.run = [burstLength]Keystroke{}
		b.debt += burstLength
	default:
		b.debt++
	}
	if b.debt >= InjectionLength {
		b.debt, injection = 0, true
	}
	return human, injection
}

func (b *bursts) repay(keystrokes int) { b.debt = max(0, b.debt-float64(keystrokes)) }
