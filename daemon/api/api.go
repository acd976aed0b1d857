// Package api is the daemon's local API: its messages, its transport and its client.
//
// A call is one connection. The client writes a Request as a line of JSON and then only reads; the
// daemon answers with Reply lines. Nothing reads and writes at once, so a synchronous Windows pipe
// can carry it. No message has a place for a key.
package api

import (
	"encoding/json"
	"errors"
	"io"
	"time"
)

// ErrNotRunning means that nothing listens at an address.
var ErrNotRunning = errors.New("stillme is not running")

// A User is an account of the operating system.
type User struct {
	ID   string `json:"id"` // a uid or SID, as in os/user
	Name string `json:"name"`
}

// A Caller is the process at the other end of a connection, as the operating system reports it.
type Caller struct {
	User  User
	PID   int
	Admin bool // root, or an elevated administrator
}

// A Listener accepts calls. Closing it, or one of its connections, unblocks whoever waits on that.
type Listener interface {
	Accept() (io.ReadWriteCloser, Caller, error)
	Close() error
}

// A Request is the one line that a client sends.
type Request struct {
	Method string          `json:"method"`
	User   string          `json:"user,omitempty"` // an administrator may act for this account
	Params json.RawMessage `json:"params,omitempty"`
}

// A Reply is a line from the daemon.
type Reply struct {
	Result json.RawMessage `json:"result,omitempty"`
	Error  string          `json:"error,omitempty"`
}

// The methods, with their parameters and results.
const (
	MethodStatus    = "status"           // → Status
	MethodWatch     = "watch"            // → an Update a line, starting with the status
	MethodEvents    = "events"           // EventsParams → []Event, oldest first
	MethodReport    = "report"           // → Report
	MethodDoctor    = "doctor"           // → []Check
	MethodEnroll    = "enroll"           // EnrollParams → Status
	MethodPause     = "pause"            // PauseParams → Status
	MethodResume    = "resume"           // → Status
	MethodSettings  = "settings"         // Settings → Status
	MethodThatWasMe = "that-was-me"      // → Status
	MethodUndo      = "that-was-me.undo" // → Status
	MethodForget    = "forget"           // → Status
	MethodExport    = "export"           // → Export
	MethodProfile   = "profile"          // → Profile
)

// EventsParams selects the newest Limit events, or all of them if it is zero.
type EventsParams struct {
	Limit int `json:"limit,omitempty"`
}

// EnrollParams records the user's agreement to Notice and starts learning.
type EnrollParams struct {
	Replace bool            `json:"replace,omitempty"` // discard a profile that exists
	State   json.RawMessage `json:"state,omitempty"`   // an engine.State built from a recording
}

// DefaultPause is the length of a pause that names none, unless the policy allows less.
const DefaultPause = 15 * time.Minute

// PauseParams says how long a pause lasts.
type PauseParams struct {
	Duration time.Duration `json:"duration_ns"`
}

// Settings are a user's own choices. The policy overrides them; an empty one is left as it was.
type Settings struct {
	Mode        string `json:"mode,omitempty"`
	Sensitivity string `json:"sensitivity,omitempty"`
}

// Consent records when a user agreed, and to which version of Notice.
type Consent struct {
	Time   time.Time `json:"time"`
	Notice int       `json:"notice"`
}

// A Profile is what is needed to score against a user.
type Profile struct {
	State    json.RawMessage   `json:"state"`              // an engine.State
	Encoders map[string][]byte `json:"encoders,omitempty"` // weight files by ID
}

// An Export is all that is held about a user.
type Export struct {
	Format     int                        `json:"format"`
	User       User                       `json:"user"`
	Consent    *Consent                   `json:"consent"`
	Settings   Settings                   `json:"settings"`
	Keystrokes int64                      `json:"keystrokes"`
	State      json.RawMessage            `json:"state"`
	Encoders   []string                   `json:"encoders"` // IDs of the weight files kept for it, which hold nothing personal
	Events     []Event                    `json:"events"`
	Other      map[string]json.RawMessage `json:"other,omitempty"`
}

// A Report sums up the stored events, for a pilot in monitor mode.
type Report struct {
	Keystrokes int64   `json:"keystrokes"` // typed since enrolment ended, in whole hundreds
	Alerts     int     `json:"alerts"`
	Locks      int     `json:"locks"`
	Injections int     `json:"injections"`
	WouldLock  []Event `json:"would_lock"`
}

// A Check is one finding of the doctor command.
type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	Cure   string `json:"cure,omitempty"`
}
