// Package wire is the JSON protocol between a daemon and the console. None of
// its messages has room for a key.
package wire

import (
	"encoding/json"
	"time"

	"github.com/stillme/stillme/daemon/console/roster"
	"github.com/stillme/stillme/engine/encoder"
	"github.com/stillme/stillme/engine/profile"
)

// Every request is a POST. All but the first carry its token as a bearer.
const (
	JoinPath     = "/api/v1/device/join"     // Join → Joined
	RegisterPath = "/api/v1/device/register" // Register
	SyncPath     = "/api/v1/device/sync"     // Sync → Orders
	WaitPath     = "/api/v1/device/wait"     // Wait → Wait
	LeavePath    = "/api/v1/device/leave"
)

const (
	// ExamBeat is the longest that a client stays quiet during an exam, and Beat outside one.
	ExamBeat = 15 * time.Second
	Beat     = 50 * time.Second
	// LongestExam bounds how long one exam can keep a screen from locking.
	LongestExam = 12 * time.Hour
	// MaxItems is the most that one Sync carries.
	MaxItems = 200
	maxText  = 500
)

// Clean makes text from the other end fit to store, and to show on one line.
func Clean(s string) string {
	text := []rune(roster.OneLine(s))
	return string(text[:min(len(text), maxText)])
}

// Join presents a student's code or the fleet token from a policy.
type Join struct {
	Code       string `json:"code,omitempty"`
	FleetToken string `json:"fleet_token,omitempty"`
	Host       string `json:"host,omitempty"` // sent by fleet machines only
	Login      string `json:"login,omitempty"`
	OS         string `json:"os,omitempty"`
}

// Joined answers Join.
type Joined struct {
	Token     string `json:"token,omitempty"`
	StudentID string `json:"student_id,omitempty"`
	Student   string `json:"student,omitempty"`
	Class     string `json:"class,omitempty"`
}

// Register offers the profile that a student's exams are scored against.
type Register struct {
	Encoder  string          `json:"encoder"`
	Profile  json.RawMessage `json:"profile"`
	Reopened Time            `json:"reopened"` // from Orders: which request for a profile this answers
}

// Sync reports a client's state and delivers its queue.
type Sync struct {
	Now      Time   `json:"now"` // by the same clock as the items, which lets the console correct them
	State    string `json:"state"`
	Cause    string `json:"cause,omitempty"`
	KeysSeen bool   `json:"keys_seen,omitempty"` // capture has delivered a key since the daemon started
	Items    []Item `json:"items,omitempty"`
}

// An Item is a window or an event. A client numbers its items in order and
// resends each until it is acknowledged; the console ignores numbers it has seen.
type Item struct {
	Seq    int64           `json:"seq"`
	At     Time            `json:"at"`
	Exam   string          `json:"exam,omitempty"`
	Sample *profile.Sample `json:"sample,omitempty"`
	Event  string          `json:"event,omitempty"`
	Detail string          `json:"detail,omitempty"`
}

// Injection is the event for typing at a machine's speed, the only one that a student sends.
const Injection = "injection"

// Orders answer Sync.
type Orders struct {
	Now        Time   `json:"now"`
	Acked      int64  `json:"acked"` // every item up to this one is durable
	Revision   int64  `json:"revision"`
	Registered Time   `json:"registered,omitempty"`
	Reopened   Time   `json:"reopened,omitempty"` // when the proctor asked for a profile from new typing
	Encoder    string `json:"encoder,omitempty"`  // of the registered profile
	// View is the one part of the keyboard whose windows the console wants.
	View  encoder.View `json:"view,omitempty"`
	Exams []Exam       `json:"exams,omitempty"` // running and coming, soonest first
}

// Wait is answered when the orders are no longer at Revision, or after Beat. A
// client so learns at once that an exam has begun or ended, without polling.
type Wait struct {
	Revision int64 `json:"revision"`
}

// An Exam is a stretch of time by the console's clock.
type Exam struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Starts Time   `json:"starts"`
	Ends   Time   `json:"ends"`
}

// Running reports whether the exam is on at now.
func (e Exam) Running(now Time) bool { return e.Starts <= now && now < e.Ends }

// Problem is the body of every reply that is not a success.
type Problem struct {
	Error string `json:"error"`
}
