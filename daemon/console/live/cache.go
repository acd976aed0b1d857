package live

import (
	"sync"
	"time"
)

// A cache holds one value per class, valid for one of the class's revisions.
// Revisions come from the database with each request, so no replica serves stale data.
type cache[T any] struct {
	mu      sync.Mutex
	entries map[string]*entry[T]
}

type entry[T any] struct {
	used time.Time // guarded by the cache

	mu       sync.Mutex
	revision int64
	value    T
}

// get returns a value at least as new as revision. Callers wait for one load.
func (c *cache[T]) get(class string, revision int64, load func() (T, error)) (T, error) {
	c.mu.Lock()
	e := c.entries[class]
	if e == nil {
		if c.entries == nil {
			c.entries = map[string]*entry[T]{}
		}
		e = new(entry[T])
		c.entries[class] = e
	}
	e.used = time.Now()
	c.mu.Unlock()

	e.mu.Lock()
	defer e.mu.Unlock()
	if e.revision < revision {
		value, err := load()
		if err != nil {
			return value, err
		}
		e.value, e.revision = value, revision
	}
	return e.value, nil
}

// evict drops what has not been used since a time.
func (c *cache[T]) evict(since time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for class, e := range c.entries {
		if e.used.Before(since) {
			delete(c.entries, class)
		}
	}
}
