package stroke

import "time"

const (
	// maxWaiting is how many keystrokes may wait behind a key that is still down
	// before its release counts as lost.
	maxWaiting = 24
	// maxRepeatDelay is longer than any keyboard's delay before auto-repeat.
	maxRepeatDelay = 2 * time.Second
)

// A Pairer matches presses with releases through rollover, and gives out
// keystrokes in the order of their presses. Auto-repeat becomes one long
// keystroke, and a press whose release was lost is dropped. The zero value is
// ready to use.
type Pairer struct {
	waiting  [maxWaiting]Keystroke
	down     [maxWaiting]bool
	n        int
	lastDown time.Duration
	out      [maxWaiting]Keystroke
}

// Push gives the keystrokes that e completes. They last until the next call.
func (p *Pairer) Push(e Event) []Keystroke {
	clear(p.out[:])
	at := p.n - 1
	for at >= 0 && (!p.down[at] || p.waiting[at].Key != e.Key) {
		at--
	}
	switch {
	case e.Down:
		p.press(e, at)
	case at >= 0:
		p.waiting[at].Release, p.down[at] = max(e.Time, p.waiting[at].Press), false
	}
	done := 0
	for ; p.n > 0 && !p.down[0]; done++ {
		p.out[done] = p.waiting[0]
		p.remove(0)
	}
	return p.out[:done]
}

// press handles a key going down, which may already be down at index at.
func (p *Pairer) press(e Event, at int) {
	// Only the newest key repeats, so any other second press follows a lost release.
	repeat := at >= 0 && at == p.n-1 && e.Time-p.lastDown < maxRepeatDelay
	p.lastDown = e.Time
	switch {
	case repeat:
		return
	case at >= 0:
		p.remove(at)
	case p.n == maxWaiting:
		p.remove(0)
	}
	p.waiting[p.n], p.down[p.n] = Keystroke{Key: e.Key, Press: e.Time}, true
	p.n++
}

func (p *Pairer) remove(at int) {
	copy(p.waiting[at:], p.waiting[at+1:p.n])
	copy(p.down[at:], p.down[at+1:p.n])
	p.n--
	p.waiting[p.n] = Keystroke{}
}
