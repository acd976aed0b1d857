// Package limit keeps a token bucket for each of many callers.
package limit

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// generation is how many callers are remembered at least, and half as many as at most.
const generation = 100_000

// A Limiter allows each key a burst of actions and then one per interval.
type Limiter struct {
	every time.Duration
	burst int

	mu          sync.Mutex
	recent, old map[string]*bucket
}

type bucket struct {
	*rate.Limiter
	trying sync.Mutex
}

// New returns a Limiter whose buckets start full.
func New(burst int, every time.Duration) *Limiter {
	return &Limiter{every: every, burst: burst, recent: map[string]*bucket{}}
}

func (l *Limiter) bucket(key string) *bucket {
	l.mu.Lock()
	defer l.mu.Unlock()
	b := l.recent[key]
	if b != nil {
		return b
	}
	if b = l.old[key]; b == nil {
		b = &bucket{Limiter: rate.NewLimiter(rate.Every(l.every), l.burst)}
	}
	if len(l.recent) == generation {
		l.old, l.recent = l.recent, map[string]*bucket{}
	}
	l.recent[key] = b
	return b
}

// Allow spends n of key's actions, if it has that many left.
func (l *Limiter) Allow(key string, n int) bool {
	return l.bucket(key).AllowN(time.Now(), n)
}

// Guess runs try unless key has used up its wrong guesses, and reports whether
// it ran. A right guess is free, so a class can share one address. One key's
// guesses run in turn, so sending many at once gains nothing.
func (l *Limiter) Guess(key string, try func() (wrong bool)) bool {
	b := l.bucket(key)
	b.trying.Lock()
	defer b.trying.Unlock()
	if b.Tokens() < 1 {
		return false
	}
	if try() {
		b.Allow()
	}
	return true
}
