package tray

import "github.com/stillme/stillme/daemon/api"

// A notification with no title is not shown.
type notification struct {
	Title, Body string
	Urgent      bool
}

const thatWasMeHint = `If it is you, on another keyboard or with one hand, choose "That was me" in stillme's menu, or run "stillme that-was-me".`

// statusNotification invites a user who has not agreed, and tells one who logs in to a fault.
func statusNotification(before, now api.Status) notification {
	switch first := before.State == ""; {
	case first && now.Service && !now.Agreed:
		return notification{
			Title: "stillme is installed, but off",
			Body:  `It can lock the screen when someone else types. Turn it on in its menu, or with "stillme enroll".`,
		}
	case first && now.State == api.Blind && !now.Starting() && now.Problem != nil:
		return blindNotification(*now.Problem)
	case now.OfferThatWasMe && !now.ScreenLocked && (before.ScreenLocked || !before.OfferThatWasMe):
		return notification{Title: "Locked twice in ten minutes", Body: thatWasMeHint, Urgent: true}
	}
	return notification{}
}

func blindNotification(p api.Problem) notification {
	return notification{Title: "stillme is not protecting you", Body: sentence(p.Cause) + " " + sentence(p.Cure), Urgent: true}
}

func eventNotification(e api.Event, s api.Status) notification {
	body := sentence(e.Message)
	switch e.Name {
	case api.EventBlind, api.EventLockFailed:
		return blindNotification(api.Problem{Cause: e.Fields["cause"], Cure: e.Fields["cure"]})
	case api.EventRecovered:
		return notification{Title: "stillme", Body: body} // takes the warning's place
	case api.EventLearning:
		return notification{Title: "stillme is learning your typing", Body: "Type as usual. It takes about 1,500 keystrokes."}
	case api.EventStoreFailed:
		return notification{Title: "stillme cannot save", Body: body}
	case api.EventEnrolled:
		return notification{Title: "stillme knows your typing", Body: sentence(s.Summary())}
	case api.EventThatWasMe, api.EventThatWasMeEnded:
		return notification{Title: "That was me", Body: body}
	case api.EventSecondTypist:
		return notification{Title: "Two people typed while stillme was learning", Body: body}
	}
	if s.Mode == "monitor" {
		return notification{}
	}
	switch e.Name {
	case api.EventAlert:
		if s.LocksHeld == "" {
			body += " If it goes on, the screen will lock."
		}
		return notification{Title: "Is this still you?", Body: body, Urgent: true}
	case api.EventWouldLock:
		if s.LocksHeld == api.HeldByThatWasMe || s.LocksHeld == api.HeldByExam {
			break
		}
		if s.AllowThatWasMe {
			body += " " + thatWasMeHint
		}
		return notification{Title: "Someone else seems to be typing", Body: body, Urgent: true}
	case api.EventInjection:
		return notification{Title: "A machine seems to be typing", Body: body, Urgent: true}
	case api.EventTypingWhileLocked, api.EventLockFlapping:
		return notification{Title: "Something is odd about the screen lock", Body: body, Urgent: true}
	case api.EventLock:
		return notification{Title: "stillme", Body: body}
	case api.EventCleared:
		return notification{Title: "It is still you", Body: body} // takes the alert's place
	case api.EventProbationOver:
		return notification{Title: "stillme is now sure of your typing", Body: sentence(s.Summary())}
	}
	return notification{}
}
