package api

import (
	"maps"
	"time"
)

// The names of events. docs/events.md gives their fields.
const (
	EventStarted           = "started"
	EventStopped           = "stopped"
	EventAgreed            = "agreed"
	EventLearning          = "learning"
	EventSecondTypist      = "second_typist"
	EventEnrolled          = "enrolled"
	EventProbationOver     = "probation_over"
	EventUpgraded          = "upgraded"
	EventAlert             = "alert"
	EventCleared           = "cleared"
	EventInjection         = "injection"
	EventLock              = "lock"
	EventWouldLock         = "would_lock"
	EventLockFailed        = "lock_failed"
	EventUnlock            = "unlock"
	EventLockFlapping      = "lock_flapping"
	EventTypingWhileLocked = "typing_while_locked"
	EventBlind             = "blind"
	EventRecovered         = "recovered"
	EventPause             = "pause"
	EventResume            = "resume"
	EventThatWasMe         = "that_was_me"
	EventThatWasMeEnded    = "that_was_me_ended"
	EventThatWasMeUndone   = "that_was_me_undone"
	EventHold              = "hold"
	EventHoldEnded         = "hold_ended"
	EventSettings          = "settings"
	EventExport            = "export"
	EventForget            = "forget"
	EventDenied            = "denied"
	EventPolicyReloaded    = "policy_reloaded"
	EventPolicyRejected    = "policy_rejected"
	EventStoreFailed       = "store_failed"
)

// A Severity ranks an event for the system log.
type Severity string

// The severities.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
	Error   Severity = "error"
)

// SeverityOf ranks the event of that name.
func SeverityOf(name string) Severity {
	switch name {
	case EventLockFailed, EventBlind, EventStoreFailed, EventPolicyRejected:
		return Error
	case EventAlert, EventInjection, EventLock, EventWouldLock, EventLockFlapping, EventTypingWhileLocked,
		EventSecondTypist, EventDenied, EventPause, EventThatWasMe, EventForget:
		return Warning
	}
	return Info
}

// An Event is something that happened to one user, or to the daemon if User is empty.
type Event struct {
	Name     string            `json:"event"`
	Time     time.Time         `json:"time"`
	Severity Severity          `json:"severity"`
	User     string            `json:"user,omitempty"`
	UserID   string            `json:"user_id,omitempty"`
	Message  string            `json:"message"`
	Fields   map[string]string `json:"fields,omitempty"`
}

// Attrs flattens the event for a system log, which supplies the time and takes Message apart.
func (e Event) Attrs() map[string]string {
	attrs := map[string]string{}
	maps.Copy(attrs, e.Fields)
	attrs["event"], attrs["severity"] = e.Name, string(e.Severity)
	if e.UserID != "" {
		attrs["user"], attrs["user_id"] = e.User, e.UserID
	}
	return attrs
}
