package daemon

import (
	"context"
	"sync"

	"github.com/stillme/stillme/daemon/api"
)

// Queue lengths, far above what a day's events come to.
const (
	sinkQueue  = 1024
	watchQueue = 64
)

// A feed hands updates to subscribers without ever waiting for one.
type feed struct {
	mu          sync.Mutex
	subscribers map[chan api.Update]func(api.Update) bool
}

// Subscribe returns every user's statuses and events. The channel closes when ctx ends. A reader
// that falls 1,024 updates behind loses the oldest.
func (d *Daemon) Subscribe(ctx context.Context) <-chan api.Update {
	return d.feed.subscribe(ctx, sinkQueue, func(api.Update) bool { return true })
}

// subscribe returns the user's own updates, and no one else's.
func (u *User) subscribe(ctx context.Context) <-chan api.Update {
	return u.d.feed.subscribe(ctx, watchQueue, func(update api.Update) bool { return update.User.ID == u.who.ID })
}

func (f *feed) subscribe(ctx context.Context, queue int, wants func(api.Update) bool) <-chan api.Update {
	updates := make(chan api.Update, queue)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.subscribers == nil {
		f.subscribers = map[chan api.Update]func(api.Update) bool{}
	}
	f.subscribers[updates] = wants
	context.AfterFunc(ctx, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.subscribers, updates)
		close(updates)
	})
	return updates
}

func (f *feed) send(u api.Update) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for updates, wants := range f.subscribers {
		if !wants(u) {
			continue
		}
		if len(updates) == cap(updates) {
			select {
			case <-updates:
			default:
			}
		}
		updates <- u // has room, since only this function sends
	}
}
