// Package live takes in what clients send, and scores it. It keeps only caches:
// every fact is in the database, so any replica can serve any request.
package live

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/stillme/stillme/daemon/console/checkin"
	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/exam"
	"github.com/stillme/stillme/daemon/console/wire"
	"github.com/stillme/stillme/engine/encoder"
)

const (
	watchEvery = 500 * time.Millisecond
	// A class's models are built this long before its exam, and dropped after idling this long.
	warmAhead = 30 * time.Minute
	idle      = 15 * time.Minute
)

// A Hub is safe for concurrent use.
type Hub struct {
	db  *db.DB
	log *slog.Logger

	encoders cache[*encoder.Model] // by ID
	judges   cache[*exam.Judge]
	doors    cache[*checkin.Door]
	exams    cache[[]db.Exam]

	mu      sync.Mutex
	waiting map[string]*waiters // by class
	stopped chan struct{}
}

// waiters are the clients of one class whose orders are at one revision.
type waiters struct {
	revision int64
	changed  chan struct{}
}

// New returns a Hub. Run it too.
func New(ctx context.Context, store *db.DB, log *slog.Logger) (*Hub, error) {
	h := &Hub{db: store, log: log, waiting: map[string]*waiters{}, stopped: make(chan struct{})}
	m := encoder.Default()
	return h, store.KeepEncoder(ctx, m.ID(), m.File())
}

// Run wakes waiting clients when any replica changes their orders, and gets
// models ready ahead of exams, until ctx ends.
func (h *Hub) Run(ctx context.Context) {
	defer close(h.stopped)
	var wg sync.WaitGroup
	wg.Go(func() { h.Every(ctx, watchEvery, "watching for new orders", h.wake) })
	wg.Go(func() { h.Every(ctx, time.Second, "preparing for exams", h.warm) })
	wg.Wait()
}

// Every does a chore now and then at each interval until ctx ends, logging when it starts to fail.
func (h *Hub) Every(ctx context.Context, interval time.Duration, name string, chore func(context.Context) error) {
	tick := time.NewTicker(interval)
	defer tick.Stop()
	for failing := false; ; {
		err := chore(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			h.log.Error(name, "error", err)
		}
		failing = err != nil
		select {
		case <-tick.C:
		case <-ctx.Done():
			return
		}
	}
}

func (h *Hub) wake(ctx context.Context) error {
	h.mu.Lock()
	nobody := len(h.waiting) == 0
	h.mu.Unlock()
	if nobody {
		return nil
	}
	revisions, err := h.db.Revisions(ctx)
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, r := range revisions {
		if w := h.waiting[r.Class]; w != nil && w.revision < r.Orders {
			close(w.changed)
			delete(h.waiting, r.Class)
		}
	}
	return err
}

// Await returns when a class's orders may have passed revision, or after wire.Beat.
func (h *Hub) Await(ctx context.Context, class string, revision int64) {
	h.mu.Lock()
	w := h.waiting[class]
	if w == nil {
		w = &waiters{revision, make(chan struct{})}
		h.waiting[class] = w
	}
	stale := revision < w.revision
	h.mu.Unlock()
	if stale {
		return
	}
	select {
	case <-w.changed:
	case <-time.After(wire.Beat):
	case <-h.stopped:
	case <-ctx.Done():
	}
}

func (h *Hub) warm(ctx context.Context) error {
	since := time.Now().Add(-idle)
	h.judges.evict(since)
	h.doors.evict(since)
	h.exams.evict(since)
	now := wire.Now()
	exams, err := h.db.ExamsBetween(ctx, now, now.Add(warmAhead))
	if err != nil {
		return err
	}
	for _, e := range exams {
		class, err := h.db.Class(ctx, e.Class)
		if err != nil {
			return err
		}
		judge, err := h.Judge(ctx, class.ID, class.ProfilesRev)
		if err != nil {
			return err
		}
		judge.Prepare(ctx)
		if _, err := h.door(ctx, class); err != nil {
			return err
		}
	}
	return nil
}

// Judge returns the models of a class's registered students.
func (h *Hub) Judge(ctx context.Context, class string, profilesRev int64) (*exam.Judge, error) {
	return h.judges.get(class, profilesRev, func() (*exam.Judge, error) {
		ctx := context.WithoutCancel(ctx) // others are waiting for this load
		stored, err := h.db.Profiles(ctx, class)
		if err != nil {
			return nil, err
		}
		people := make([]exam.Person, len(stored))
		for i, p := range stored {
			m, err := h.encoder(ctx, p.Encoder)
			if err == nil {
				people[i], err = exam.ReadPerson(p.Student, m, p.JSON)
			}
			if err != nil {
				return nil, fmt.Errorf("the profile of student %s: %w", p.Student, err)
			}
		}
		return exam.NewJudge(people), nil
	})
}

func (h *Hub) encoder(ctx context.Context, id string) (*encoder.Model, error) {
	if m := encoder.Default(); id == m.ID() {
		return m, nil
	}
	file, err := h.db.Encoder(ctx, id) // first, so that unknown IDs take no room in the cache
	if err != nil {
		return nil, err
	}
	return h.encoders.get(id, 1, func() (*encoder.Model, error) { return encoder.Load(file) })
}
