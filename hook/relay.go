//go:build windows || darwin

package hook

// A relay carries events from the system's callback to a Sink. The system cuts
// off a callback that is slow, and on Windows the user's keys wait for it, so a
// relay never blocks: if the Sink stalls, events are dropped and the Sink is
// told that releases were lost. One thread owns a relay.
type relay struct {
	queue chan notice
	done  chan struct{}
	held  Held
	fault *Fault
	owed  bool // the Sink has yet to hear of fault
}

type notice struct {
	event  Event
	health bool
	fault  *Fault
}

// relayRoom holds about a minute of fast typing.
const relayRoom = 1024

func newRelay(sink Sink) *relay {
	r := &relay{queue: make(chan notice, relayRoom), done: make(chan struct{})}
	go func() {
		defer close(r.done)
		for n := range r.queue {
			if n.health {
				sink.Health(n.fault)
			} else {
				sink.Key(n.event)
			}
		}
	}()
	return r
}

func (r *relay) key(e Event) {
	if r.owed {
		r.health(r.fault)
	}
	if e.Key != 0 && !r.owed && r.held.Change(e.Key, e.Down) {
		r.send(notice{event: e})
	}
}

// health reports fault, or nil for none, and forgets the keys that are held.
func (r *relay) health(fault *Fault) {
	r.held, r.fault = Held{}, fault
	r.send(notice{health: true, fault: fault})
}

func (r *relay) send(n notice) {
	select {
	case r.queue <- n:
		r.owed = false
	default:
		r.owed = true
	}
}

// close returns once the Sink has been called for the last time.
func (r *relay) close() {
	close(r.queue)
	<-r.done
}
