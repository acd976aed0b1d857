package live

import (
	"context"
	"time"

	"github.com/stillme/stillme/daemon/console/checkin"
	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/wire"
)

// A student gets this many tries at the door in an hour, which bounds an impostor's luck.
const triesPerHour = 5

// Patterns counts the typings that register a student.
func Patterns(typings []db.Typing) (n int) {
	for _, y := range typings {
		if y.Outcome == db.Pattern {
			n++
		}
	}
	return n
}

// Type takes one typing of the class's passage: a pattern while the student is
// registering, and after that a check-in. It also returns how many patterns they have.
func (h *Hub) Type(ctx context.Context, class db.Class, s db.Student, presses []checkin.Press) (y db.Typing, patterns int, err error) {
	typed, err := checkin.Read(class.Passage, presses)
	if err != nil {
		return y, 0, Invalid(err.Error())
	}
	earlier, err := h.db.Typings(ctx, s.ID)
	if err != nil {
		return y, 0, err
	}
	y = db.Typing{Student: s.ID, At: wire.Now(), Keystrokes: typed.Encode()}
	tries := 0
	for _, before := range earlier {
		other, err := checkin.Decode(before.Keystrokes)
		if err != nil {
			return y, 0, err
		}
		if checkin.Replays(typed, other) {
			y.Outcome = db.Replayed
		}
		if before.Outcome != db.Pattern && before.Outcome != db.Retired && y.At.Sub(before.At) < time.Hour {
			tries++
		}
	}
	patterns = Patterns(earlier)
	switch {
	case tries >= triesPerHour:
		return y, 0, db.Refusal("You have used your tries for this hour. Please see your proctor.")
	case y.Outcome == db.Replayed:
	case patterns < checkin.Patterns:
		y.Outcome = db.Pattern
		patterns++
	default:
		door, err := h.door(ctx, class)
		if err != nil {
			return y, 0, err
		}
		verdict, ok := door.Verify(s.ID, typed)
		if !ok {
			return y, 0, db.Refusal("Your registration has just changed. Please type the passage again.")
		}
		y.Outcome, y.Lost, y.Rivals = db.Mismatch, verdict.Lost, verdict.Rivals
		if verdict.Accepted {
			y.Outcome = db.Verified
		}
	}
	return y, patterns, h.db.AddTyping(ctx, s, y, len(earlier), y.Outcome == db.Pattern && patterns == checkin.Patterns)
}

func (h *Hub) door(ctx context.Context, class db.Class) (*checkin.Door, error) {
	return h.doors.get(class.ID, class.PassagesRev, func() (*checkin.Door, error) {
		stored, err := h.db.Patterns(ctx, class.ID)
		if err != nil {
			return nil, err
		}
		people := map[string][]checkin.Typing{}
		for _, y := range stored {
			typing, err := checkin.Decode(y.Keystrokes)
			if err != nil {
				return nil, err
			}
			people[y.Student] = append(people[y.Student], typing)
		}
		return checkin.NewDoor(checkin.Fused, people), nil
	})
}
