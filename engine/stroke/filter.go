package stroke

import "time"

// A Filter passes the keystrokes of a person writing text. It sets aside other
// keys, shortcuts, machine-made bursts and games. It never sets text aside for
// being slow or broken up, so neither is a way to go unscored. The zero value is
// ready to use.
type Filter struct {
	shortcutUntil time.Duration
	shortcutSeen  bool
	bursts        bursts
	play          play
	out           [burstLength + playLength]Keystroke
}

// Push takes keystrokes in press order and gives those now known to be text,
// which last until the next call. Injection reports sustained machine typing.
func (f *Filter) Push(k Keystroke) (text []Keystroke, injection bool) {
	clear(f.out[:])
	if k.Key.MakesShortcut() {
		if !f.shortcutSeen || k.Release > f.shortcutUntil {
			f.shortcutUntil, f.shortcutSeen = k.Release, true
		}
		return nil, false
	}
	if !k.Key.IsText() || f.shortcutSeen && k.Press < f.shortcutUntil {
		return nil, false
	}
	var room [burstLength]Keystroke
	human, injection := f.bursts.push(room[:0], k)
	text = f.out[:0]
	for _, k := range human {
		text = f.play.push(text, k)
	}
	f.bursts.repay(len(text))
	return text, injection
}

// Flush gives the keystrokes that were waiting for what came next, at the end
// of a recording, and forgets every key.
func (f *Filter) Flush() []Keystroke {
	var text []Keystroke
	for _, k := range f.bursts.run[:f.bursts.held()] {
		text = f.play.push(text, k)
	}
	if !f.play.playing {
		text = f.play.release(text, 0)
	}
	f.Forget()
	return text
}

// Forget drops every key in memory, but not the count of machine-made ones.
func (f *Filter) Forget() { *f = Filter{bursts: bursts{debt: f.bursts.debt}} }
