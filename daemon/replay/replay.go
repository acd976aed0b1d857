// Package replay plays recorded or synthetic typing through the engine, as the daemon would under
// the default policy, but changes nothing and locks nothing.
package replay

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/stillme/stillme/daemon/api"
	"github.com/stillme/stillme/engine"
	"github.com/stillme/stillme/engine/recording"
)

// An Event is a verdict, and the keystroke that brought it about, counted from 1.
type Event struct {
	Name      string `json:"event"`
	Keystroke int    `json:"keystroke"`
}

var verdicts = []struct {
	signal engine.Signals
	name   string
}{
	{engine.Enrolled, api.EventEnrolled},
	{engine.Injection, api.EventInjection},
	{engine.Alert, api.EventAlert},
	{engine.Lock, api.EventLock},
	{engine.Cleared, api.EventCleared},
}

func names(signals engine.Signals) (names []string) {
	for _, v := range verdicts {
		if signals.Has(v.signal) {
			names = append(names, v.name)
		}
	}
	return names
}

// Play scores a recording against a profile, calling each with every row's events, which are
// mostly none. After a lock it goes on as after an unlock.
func Play(ctx context.Context, p api.Profile, r *recording.Recording, each func([]Event)) error {
	var state engine.State
	if err := json.Unmarshal(p.State, &state); err != nil {
		return fmt.Errorf("decoding the profile: %w", err)
	}
	guard, err := engine.NewGuard(state, engine.Config{Stored: func(id string) ([]byte, error) {
		if file := p.Encoders[id]; file != nil {
			return file, nil
		}
		return nil, fmt.Errorf("the running stillme has another encoder (%s); restart it to finish the upgrade", id)
	}})
	if err != nil {
		return err
	}
	guard.Freeze(true)
	guard.Unlocked()
	for _, session := range r.Sessions() {
		guard.Interrupt()
		for i, k := range session.Keystrokes {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			signals := guard.Keystroke(k)
			var events []Event
			for _, name := range names(signals) {
				events = append(events, Event{name, int(session.Rows[i])})
			}
			each(events)
			if signals.Has(engine.Lock) {
				guard.Unlocked()
			}
		}
	}
	return nil
}
