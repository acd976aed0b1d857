package live

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/exam"
	"github.com/stillme/stillme/daemon/console/wire"
	"github.com/stillme/stillme/engine/profile"
)

// An Invalid error is the fault of the request, and says how.
type Invalid string

func (e Invalid) Error() string { return string(e) }

const (
	// grace is how long after an exam a queued window is still taken.
	grace = 7 * 24 * time.Hour
	// slack allows for a client's clock drifting, and for its learning late that an exam ended.
	slack = 2 * time.Second
	// examsSent is how many running and coming exams a client is told of.
	examsSent = 5
)

var states = []string{"off", "learning", "protecting", "suspicious", "paused", "blind", "locked"}

// Register stores a student's profile.
func (h *Hub) Register(ctx context.Context, v db.Device, r wire.Register) error {
	if v.Student.ID == "" {
		return Invalid("A fleet machine has no profile to register.")
	}
	m, err := h.encoder(ctx, wire.Clean(r.Encoder))
	if errors.Is(err, db.ErrNotFound) {
		return db.Refusal("This console does not know the encoder of this version of stillme. Install the version that the console runs.")
	} else if err != nil {
		return err
	}
	if _, err := exam.ReadPerson(v.Student.ID, m, r.Profile); err != nil {
		return Invalid("The profile is unusable: " + err.Error() + ".")
	}
	return h.db.Register(ctx, v.Student, r.Reopened, m.ID(), r.Profile)
}

// A scored item is ready to go into a sitting.
type scored struct {
	wire.Item
	score float64
}

// Sync stores a client's state and items, exactly once, and returns its orders
// and how many windows it stored. Scoring is done first, outside the transaction.
func (h *Hub) Sync(ctx context.Context, v db.Device, s wire.Sync) (o wire.Orders, windows int, err error) {
	now := wire.Now()
	last, err := tidy(&s, now)
	if err != nil {
		return o, 0, err
	}
	exams, err := h.classExams(ctx, v)
	if err != nil {
		return o, 0, err
	}
	type sitting struct {
		exam     wire.Exam
		items    []scored
		suspects []profile.Sample
	}
	var sittings []*sitting
	for _, e := range exams {
		if now < e.Starts || now.Sub(e.Ends) > grace {
			continue
		}
		items, err := h.score(ctx, v, e.Exam, s.Items)
		if err != nil {
			return o, 0, err
		}
		if len(items) > 0 || e.Running(now) {
			sittings = append(sittings, &sitting{exam: e.Exam, items: items})
		}
	}
	client := db.Client{Seen: now, State: s.State, Cause: s.Cause, KeysSeen: s.KeysSeen}
	acked, err := h.db.Deliver(ctx, v, client, last, func(d db.Delivery) {
		for _, item := range s.Items {
			if v.Student.ID == "" && item.Seq > d.Acked && item.Event != "" {
				d.Event(item)
			}
		}
		for _, sit := range sittings {
			d.Sit(sit.exam.ID, func(stored []byte) (_ []byte, counted []db.Window, err error) {
				t, err := exam.ReadTally(stored)
				if err != nil {
					return nil, nil, err
				}
				t.Hear(sit.exam, now, s.State)
				for _, item := range sit.items {
					switch {
					case item.Seq <= d.Acked:
					case item.Sample == nil:
						t.Inject(item.At)
					default:
						if t.Add(sit.exam, item.At, *item.Sample, item.score) {
							sit.suspects = t.Suspects
						}
						counted = append(counted, db.Window{Seq: item.Seq, Typed: item.At, Received: now,
							View: int(item.Sample.View), Score: item.score, Suspicion: t.Suspicion})
					}
				}
				windows += len(counted)
				stored, err = json.Marshal(t)
				return stored, counted, err
			})
		}
	})
	if err != nil {
		return o, 0, err
	}
	for _, sit := range sittings {
		if err := h.name(ctx, v, sit.exam, sit.suspects); err != nil {
			h.log.Error("naming who typed", "error", err) // the windows are safe, so they are acknowledged
		}
	}
	return orders(v, exams, acked), windows, nil
}

// tidy checks a request, moves its times to the console's clock, and returns its last item's number.
func tidy(s *wire.Sync, now wire.Time) (last int64, err error) {
	if !slices.Contains(states, s.State) {
		return 0, Invalid("The state is not one that this console knows.")
	}
	if len(s.Items) > wire.MaxItems {
		return 0, Invalid("There are too many items in one request.")
	}
	s.Cause = wire.Clean(s.Cause)
	for i := range s.Items {
		item := &s.Items[i]
		if item.Seq <= last {
			return 0, Invalid("Items must be numbered in rising order, from 1.")
		}
		last = item.Seq
		item.At = min(item.At+(now-s.Now), now)
		item.Event, item.Detail = wire.Clean(item.Event), wire.Clean(item.Detail)
	}
	return last, nil
}

// score picks out the items that belong to an exam. One that cannot be scored
// is dropped, since refusing it would block the client's queue for good.
func (h *Hub) score(ctx context.Context, v db.Device, e wire.Exam, items []wire.Item) (out []scored, err error) {
	for _, item := range items {
		// A client's clock may have been changed since it queued the item, so only a late one is left out.
		if item.Seq <= v.Acked || item.Exam != e.ID || item.At > e.Ends.Add(slack) {
			continue
		}
		item.At = min(max(item.At, e.Starts), e.Ends)
		if item.Sample == nil {
			if item.Event == wire.Injection {
				out = append(out, scored{Item: item})
			}
			continue
		}
		judge, err := h.Judge(ctx, v.Student.Class, v.ProfilesRev)
		if err != nil {
			return nil, err
		}
		if score, ok := judge.Score(v.Student.ID, v.Student.Hand, *item.Sample); ok && v.Student.Registered <= e.Starts {
			out = append(out, scored{item, score})
		}
	}
	return out, nil
}

func (h *Hub) name(ctx context.Context, v db.Device, e wire.Exam, suspects []profile.Sample) error {
	if len(suspects) == 0 {
		return nil
	}
	judge, err := h.Judge(ctx, v.Student.Class, v.ProfilesRev)
	if err != nil {
		return err
	}
	return h.db.Name(ctx, e.ID, v.Student.ID, judge.Name(v.Student.ID, suspects))
}

func (h *Hub) classExams(ctx context.Context, v db.Device) ([]db.Exam, error) {
	if v.Student.ID == "" {
		return nil, nil
	}
	return h.exams.get(v.Student.Class, v.OrdersRev, func() ([]db.Exam, error) { return h.db.Exams(ctx, v.Student.Class) })
}

func orders(v db.Device, exams []db.Exam, acked int64) wire.Orders {
	o := wire.Orders{Now: wire.Now(), Acked: acked, Revision: v.OrdersRev,
		Registered: v.Student.Registered, Reopened: v.Student.Reopened, Encoder: v.Student.Encoder, View: exam.View(v.Student.Hand)}
	for _, e := range exams {
		if e.Ends > o.Now && len(o.Exams) < examsSent {
			o.Exams = append(o.Exams, e.Exam)
		}
	}
	return o
}
