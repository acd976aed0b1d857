package api

import (
	"fmt"
	"time"
)

// A State is what protection is doing for one user.
type State string

// The states.
const (
	Off        State = "off"
	Learning   State = "learning"
	Protecting State = "protecting"
	Suspicious State = "suspicious"
	Paused     State = "paused"
	Blind      State = "blind"
)

// A Problem is a fault and what to do about it.
type Problem struct {
	Cause string `json:"cause"`
	Cure  string `json:"cure"`
}

// Error lets a Problem travel as an error.
func (p Problem) Error() string { return p.Cause + "; " + p.Cure }

// Reasons why a stranger's typing would not lock the screen.
const (
	HeldByMode      = "mode"
	HeldByProbation = "probation"
	HeldByThatWasMe = "that_was_me"
	HeldByExam      = "exam"
)

// Status describes one user's protection.
type Status struct {
	State    State     `json:"state"`
	Problem  *Problem  `json:"problem,omitempty"`  // why the state is blind or off
	Warnings []Problem `json:"warnings,omitempty"` // faults that protection carries on through
	User     User      `json:"user"`
	Service  bool      `json:"service"`
	Sessions int       `json:"sessions"` // the user's logins that the daemon looks after

	Agreed     bool    `json:"agreed"`
	Enrolled   bool    `json:"enrolled"`
	Progress   float64 `json:"progress"` // of learning, from 0 to 1
	Trust      float64 `json:"trust"`    // from 1 down to 0, where it locks
	Probation  bool    `json:"probation"`
	Conditions int     `json:"conditions"` // known ways of typing, the first included

	Mode           string    `json:"mode"`
	Sensitivity    string    `json:"sensitivity"`
	LocksHeld      string    `json:"locks_held,omitempty"` // one of the HeldBy reasons
	ScreenLocked   bool      `json:"screen_locked"`
	PausedUntil    time.Time `json:"paused_until,omitzero"`
	MaxPauseMins   int       `json:"max_pause_minutes"`
	AllowThatWasMe bool      `json:"allow_that_was_me"`
	OfferThatWasMe bool      `json:"offer_that_was_me"`
	ThatWasMeUntil time.Time `json:"that_was_me_until,omitzero"`
}

// CaptureStarting is the problem of a session in the moment before its first key can be seen.
var CaptureStarting = Problem{Cause: "capture has not started", Cure: `wait a moment, or run "stillme doctor"`}

// Starting reports a state that is about to pass, and is not worth a word to the user. If it does
// not pass, a blind event follows.
func (s Status) Starting() bool {
	return s.State == Off && s.Agreed && !s.Service || s.Problem != nil && *s.Problem == CaptureStarting
}

// Summary says in a few words what the state means now.
func (s Status) Summary() string {
	switch {
	case s.State == Learning:
		return fmt.Sprintf("Learning your typing: %d%%", int(100*s.Progress))
	case s.State == Suspicious:
		return "Suspicious: this typing does not look like yours"
	case s.State == Paused:
		return "Paused until " + s.PausedUntil.Local().Format("15:04")
	case s.State == Blind && s.Problem != nil:
		return "Blind: " + s.Problem.Cause
	case s.State == Off && s.Problem != nil:
		return "Off: " + s.Problem.Cause
	case s.State != Protecting:
		return string(s.State)
	}
	switch s.LocksHeld {
	case HeldByMode:
		return "Protecting in " + s.Mode + " mode, which never locks"
	case HeldByProbation:
		return "Protecting, with alerts only while the new profile is on probation"
	case HeldByThatWasMe:
		return "Protecting, with alerts only until " + s.ThatWasMeUntil.Local().Format("15:04")
	case HeldByExam:
		return "Protecting, with no locks during the exam"
	}
	return "Protecting"
}

// An Update is a new status or an event.
type Update struct {
	User   User    `json:"user"`
	Status *Status `json:"status,omitempty"`
	Event  *Event  `json:"event,omitempty"`
}
