package link

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/stillme/stillme/daemon/console/wire"
)

const (
	formatVersion = 1
	// maxQueue holds a fast typist's longest exam. Past it, the oldest items go.
	maxQueue = 10_000
	// farewell bounds how long stopping waits to tell the console.
	farewell = 2 * time.Second
)

// A shelf is where the daemon's store keeps named values.
type shelf interface {
	Load(name string) ([]byte, error)
	Save(name string, value []byte) error
}

type envelope[T any] struct {
	Version int `json:"version"`
	Value   T   `json:"value"`
}

func save[T any](s shelf, name string, value T) error {
	text, err := json.Marshal(envelope[T]{formatVersion, value})
	if err != nil {
		return err
	}
	return s.Save(name, text)
}

// load gives the zero value for a name that is not stored.
func load[T any](s shelf, name string) (T, error) {
	e := envelope[T]{Version: formatVersion}
	text, err := s.Load(name)
	if err == nil && text != nil {
		err = json.Unmarshal(text, &e)
	}
	if err == nil && e.Version != formatVersion {
		err = fmt.Errorf("a newer stillme stored %s", name)
	}
	return e.Value, err
}

// An outbox keeps items, across restarts, until the console acknowledges them.
type outbox struct {
	shelf shelf
	name  string
	wake  chan struct{}

	mu    sync.Mutex
	queue queue
	dirty bool
	state wire.Sync // as last reported
}

type queue struct {
	Last  int64       `json:"last"`
	Items []wire.Item `json:"items"`
}

func openOutbox(s shelf, name string) (*outbox, error) {
	q, err := load[queue](s, name)
	return &outbox{shelf: s, name: name, wake: make(chan struct{}, 1), queue: q}, err
}

// add never blocks on the disk or the network.
func (o *outbox) add(item wire.Item) {
	o.mu.Lock()
	defer o.mu.Unlock()
	// Numbering by the clock keeps the numbers rising even if a full disk lost the count.
	o.queue.Last = max(o.queue.Last+1, int64(wire.Now()))
	item.Seq = o.queue.Last
	o.queue.Items = append(o.queue.Items[max(0, len(o.queue.Items)+1-maxQueue):], item)
	o.dirty = true
	o.kick()
}

// report asks for a sync if the state has changed. Most changes of status, such as of trust, are no news.
func (o *outbox) report(state wire.Sync) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if state.State != o.state.State || state.Cause != o.state.Cause {
		o.state = state
		o.kick()
	}
}

// kick asks for a sync soon.
func (o *outbox) kick() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

func (o *outbox) len() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.queue.Items)
}

// store writes the queue if it has changed. If the disk fails, it carries on from memory and tries again next time.
func (o *outbox) store() {
	o.mu.Lock()
	q, dirty := o.queue, o.dirty
	o.dirty = false
	o.mu.Unlock()
	if dirty && save(o.shelf, o.name, q) != nil {
		o.mu.Lock()
		o.dirty = true
		o.mu.Unlock()
	}
}

// deliver sends a state with the oldest items, and drops those that the console acknowledges.
func (o *outbox) deliver(ctx context.Context, c *wire.Client, token string, s wire.Sync) (orders wire.Orders, err error) {
	o.mu.Lock()
	s.Items, s.Now = o.queue.Items[:min(len(o.queue.Items), wire.MaxItems)], wire.Now()
	o.mu.Unlock()
	if err := c.Call(ctx, wire.SyncPath, token, s, &orders); err != nil {
		return orders, err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queue.Last = max(o.queue.Last, orders.Acked)
	if len(s.Items) == 0 {
		return orders, nil
	}
	if orders.Acked < s.Items[len(s.Items)-1].Seq {
		return orders, fmt.Errorf("%s did not acknowledge what it was sent", c.URL)
	}
	sent := s.Items[len(s.Items)-1].Seq
	o.queue.Items, o.dirty = slices.DeleteFunc(slices.Clone(o.queue.Items), func(item wire.Item) bool { return item.Seq <= sent }), true
	if len(o.queue.Items) > 0 {
		o.kick()
	}
	return orders, nil
}

// pump calls sync after each kick, and whenever the beat that it returned has
// passed, until ctx ends or the console revokes the token. After a failure it
// backs off, and meanwhile keeps what arrives on disk.
func (o *outbox) pump(ctx context.Context, sync func(context.Context) (beat time.Duration, err error)) {
	defer o.store()
	for failures := 0; ctx.Err() == nil; {
		o.store()
		wait, err := sync(ctx)
		o.store()
		switch {
		case wire.IsRevoked(err):
			return
		case err != nil:
			failures++
			wait = min(backoff(failures), wait)
		default:
			failures = 0
		}
		timer := time.NewTimer(wait)
		for waiting := true; waiting; {
			select {
			case <-o.wake:
				o.store()
				waiting = failures > 0
			case <-timer.C:
				waiting = false
			case <-ctx.Done():
				waiting = false
			}
		}
		timer.Stop()
	}
}

// backoff doubles up to a beat, with jitter so that a class does not return all at once.
func backoff(failures int) time.Duration {
	longest := min(250*time.Millisecond<<min(failures, 10), wire.Beat)
	return longest/2 + rand.N(longest/2)
}

// signOff tells the console, if it answers quickly, that the daemon is stopping.
func (o *outbox) signOff(c *wire.Client, token string) {
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	_, _ = o.deliver(ctx, c, token, wire.Sync{State: "off"}) // otherwise it learns from the silence
	o.store()
}
