package lock

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"
)

type fakeScreen struct {
	Screen
	ways   []Way
	locked bool
}

func (s *fakeScreen) Ways([]string) []Way         { return s.ways }
func (s *fakeScreen) Locked(context.Context) bool { return s.locked }

func TestOnlyAConfirmedLockCounts(t *testing.T) {
	s := &fakeScreen{ways: []Way{
		{Name: "refuses", Request: func(context.Context) error { return errors.New("no") }},
		{Name: "pretends", Patience: time.Millisecond, Request: func(context.Context) error { return nil }},
	}}
	const failures = "refuses: no; pretends: the screen did not lock"
	if r, err := Lock(t.Context(), s, nil); err == nil || !strings.Contains(err.Error(), failures) || r.Way != "" {
		t.Fatalf("got %+v, %v", r, err)
	}
	s.ways = append(s.ways,
		Way{Name: "works", LastResort: true, Request: func(context.Context) error { s.locked = true; return nil }},
		Way{Name: "spare", Request: func(context.Context) error { t.Error("locked twice"); return nil }})
	if r, err := Lock(t.Context(), s, nil); err != nil || r.Way != "works" || !r.LastResort || r.Failures() != failures {
		t.Fatalf("got %+v, %v", r, err)
	}
}
