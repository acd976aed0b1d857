package limit

import (
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestOnlyWrongGuessesCount(t *testing.T) {
	l := New(5, time.Hour)
	for range 50 {
		if !l.Guess("a", func() bool { return false }) {
			t.Fatal("a right guess was refused")
		}
	}
	var ran atomic.Int32
	var wg sync.WaitGroup
	for range 50 {
		wg.Go(func() { l.Guess("a", func() bool { ran.Add(1); time.Sleep(time.Millisecond); return true }) })
	}
	wg.Wait()
	if ran.Load() != 5 {
		t.Errorf("%d wrong guesses ran, want 5", ran.Load())
	}
	if !l.Allow("b", 5) || l.Allow("b", 1) {
		t.Error("another key should have its own five")
	}
}

func TestMemoryIsBoundedButABusyKeyIsRemembered(t *testing.T) {
	l := New(1, time.Hour)
	l.Allow("busy", 1)
	for i := range 3 * generation {
		l.Allow(strconv.Itoa(i), 1)
		if i%1000 == 0 && l.Allow("busy", 1) {
			t.Fatal("the busy key was forgotten")
		}
	}
	if n := len(l.recent) + len(l.old); n > 2*generation {
		t.Errorf("%d buckets held", n)
	}
}
