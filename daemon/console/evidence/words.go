package evidence

import (
	"fmt"
	"time"

	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/exam"
	"github.com/stillme/stillme/daemon/console/wire"
)

// Caution goes on everything that shows a flag.
const Caution = "A flag is grounds for a conversation. It is no proof: stress, an injury or another keyboard can change how a person types."

// Silent is how long a client may go unheard outside an exam.
const Silent = 3 * wire.Beat

// Verifications are the ways a proctor may know that a registration is the student's own.
var Verifications = map[string]string{
	"neither":    "Neither supervised nor ID checked",
	"id":         "ID checked",
	"supervised": "Supervised",
}

// Ready says whether a student's computer is fit for an exam, and if not, why.
type Ready struct {
	Ready bool   `json:"ready"`
	Label string `json:"label"`
	Text  string `json:"text"`
}

// Readiness checks a student before an exam.
func Readiness(s db.Student, now wire.Time) Ready {
	switch c := s.Client; {
	case c.Seen == 0:
		return Ready{false, "Not joined", "No computer has joined with this student's code"}
	case now.Sub(c.Seen) > Silent:
		return Ready{false, "Offline", "Their computer was last heard from " + Duration(now.Sub(c.Seen)) + " ago"}
	case c.State == "blind":
		return Ready{false, "Capture fails", clientProblem(c)}
	case !exam.Watching(c.State):
		return Ready{false, "Not watching", clientProblem(c)}
	case s.Registered == 0 && c.Cause != "":
		return Ready{false, "Cannot register", c.Cause}
	case s.Registered == 0:
		return Ready{false, "Registering", "stillme needs about 1,500 keystrokes of their everyday typing"}
	case !c.KeysSeen:
		return Ready{false, "No keys seen yet", "Any key they type will show that capture works"}
	}
	return Ready{true, "Ready", "Capture works, and a profile is registered"}
}

func clientProblem(c db.Client) string {
	if c.Cause != "" {
		return GapLabel(c.State) + ": " + c.Cause
	}
	return GapLabel(c.State)
}

// GapLabel says why a stretch of time was not watched.
func GapLabel(kind string) string {
	switch kind {
	case exam.Offline:
		return "Offline"
	case "blind":
		return "stillme could not see the keyboard"
	case "paused":
		return "stillme was paused"
	case "locked":
		return "The screen was locked"
	}
	return "stillme was not running"
}

// OutcomeLabel says what became of a typing of the passage.
func OutcomeLabel(o db.Outcome) string {
	switch o {
	case db.Verified:
		return "Check-in verified"
	case db.Mismatch:
		return "Check-in did not match"
	case db.Replayed:
		return "Check-in refused as a copy of an earlier one"
	}
	return "No check-in"
}

// Count gives a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Duration gives a length of time to the precision that a person wants.
func Duration(d time.Duration) string {
	switch minutes := int(d.Round(time.Minute).Minutes()); {
	case d < 90*time.Second:
		return fmt.Sprintf("%d s", int(d.Seconds()))
	case minutes < 60:
		return fmt.Sprintf("%d min", minutes)
	case minutes >= 48*60:
		return fmt.Sprintf("%d days", minutes/(24*60))
	case minutes%60 == 0:
		return fmt.Sprintf("%d h", minutes/60)
	default:
		return fmt.Sprintf("%d h %d min", minutes/60, minutes%60)
	}
}
