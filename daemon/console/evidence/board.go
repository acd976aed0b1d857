// Package evidence puts what the console knows into the words, order and
// pictures that a proctor reads: the board, the reports and the class's CSV.
package evidence

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/exam"
	"github.com/stillme/stillme/daemon/console/wire"
)

// A Status is the most pressing thing about a student.
type Status string

// The statuses, most pressing first.
const (
	Flagged      Status = "flagged"
	Injected     Status = "injected"
	DoorFailed   Status = "door-failed"
	Unwatched    Status = "unwatched"
	Unregistered Status = "unregistered"
	Gaps         Status = "gaps"
	Little       Status = "little"
	Doubtful     Status = "doubtful"
	Waiting      Status = "waiting"
	DoorOnly     Status = "door-only"
	Consistent   Status = "consistent"
)

var statuses = []struct {
	status      Status
	label, tone string
}{
	{Flagged, "Flagged", "bad"},
	{Injected, "Injected typing", "bad"},
	{DoorFailed, "Check-in failed", "bad"},
	{Unwatched, "Not watched", "warn"},
	{Unregistered, "Not registered", "warn"},
	{Gaps, "Gaps", "warn"},
	{Little, "Too little typing", "warn"},
	{Doubtful, "Undecided", "idle"},
	{Waiting, "Waiting for typing", "idle"},
	{DoorOnly, "Checked in only", "idle"},
	{Consistent, "Consistent", "good"},
}

func (s Status) rank() int {
	for i := range statuses {
		if statuses[i].status == s {
			return i
		}
	}
	return len(statuses) - 1
}

// Label is the status in words.
func (s Status) Label() string { return statuses[s.rank()].label }

// Tone is bad, warn, idle or good.
func (s Status) Tone() string { return statuses[s.rank()].tone }

// NeedsAttention reports whether the proctor should look.
func (s Status) NeedsAttention() bool { return s.rank() < Doubtful.rank() }

const (
	// doorOpens is how long before an exam a check-in counts for it.
	doorOpens = 2 * time.Hour
	// Gaps that add up to less than this, such as a restart, are reported but need no attention.
	tolerableGaps = 30 * time.Second
	// thinking is how long into an exam it is normal to have typed little.
	thinking = 15 * time.Minute
)

// A Finding is one thing worth saying about a student.
type Finding struct {
	Status Status    `json:"status"`
	Text   string    `json:"text"`
	At     wire.Time `json:"at,omitempty"`
}

// A Row is one student's sitting.
type Row struct {
	Student    db.Student  `json:"student"`
	Status     Status      `json:"status"`
	Findings   []Finding   `json:"findings"`
	Keystrokes int         `json:"keystrokes"`
	Trust      float64     `json:"trust"`
	Flagged    wire.Time   `json:"flagged"`
	Mismatches []exam.Span `json:"mismatches"`
	Injections []exam.Span `json:"injections"`
	Gaps       []exam.Span `json:"gaps"`
	Named      string      `json:"named,omitempty"`
	Twin       string      `json:"twin,omitempty"`
	CheckIns   []db.Typing `json:"check_ins"`
	Replies    []db.Reply  `json:"replies"`

	tally  exam.Tally
	silent bool
}

// A Board is a class's sittings, the most pressing first.
type Board struct {
	Class db.Class  `json:"class"`
	Exam  db.Exam   `json:"exam"`
	Now   wire.Time `json:"now"`
	Rows  []*Row    `json:"students"`
}

// A Source is where evidence is read from.
type Source struct {
	DB    *db.DB
	Judge *exam.Judge
	Class db.Class
	// Anonymous leaves classmates' names out, for a student's own report.
	Anonymous bool
}

// Board reads the whole class's evidence.
func (s Source) Board(ctx context.Context, e db.Exam) (*Board, error) { return s.board(ctx, e, "") }

func (s Source) board(ctx context.Context, e db.Exam, only string) (*Board, error) {
	students, err := s.DB.Students(ctx, e.Class)
	if err != nil {
		return nil, err
	}
	sittings, err := s.DB.Sittings(ctx, e.ID, only)
	if err != nil {
		return nil, err
	}
	typings, err := s.DB.CheckIns(ctx, e.Class, e.Starts.Add(-doorOpens), e.Ends)
	if err != nil {
		return nil, err
	}
	replies, err := s.DB.Replies(ctx, e.ID)
	if err != nil {
		return nil, err
	}
	b := &Board{Class: s.Class, Exam: e, Now: wire.Now(), Rows: []*Row{}}
	rows, names := map[string]*Row{}, map[string]string{}
	for _, student := range students {
		if names[student.ID] = student.Name; s.Anonymous {
			names[student.ID] = "a classmate"
		}
		if only == "" || only == student.ID {
			rows[student.ID] = &Row{Student: student}
			b.Rows = append(b.Rows, rows[student.ID])
		}
	}
	for _, sitting := range sittings {
		if r := rows[sitting.Student]; r != nil {
			if r.tally, err = exam.ReadTally(sitting.Tally); err != nil {
				return nil, err
			}
			r.Named = names[sitting.Named]
		}
	}
	for _, y := range typings {
		if r := rows[y.Student]; r != nil {
			r.CheckIns = append(r.CheckIns, y)
		}
	}
	for _, reply := range replies {
		if r := rows[reply.Student]; r != nil {
			r.Replies = append(r.Replies, reply)
		}
	}
	twins := s.Judge.Twins()
	for _, r := range b.Rows {
		r.Twin = names[twins[r.Student.ID]]
		r.judge(e.Exam, b.Now)
	}
	slices.SortStableFunc(b.Rows, func(a, b *Row) int { return cmp.Compare(a.Status.rank(), b.Status.rank()) })
	return b, nil
}

func (r *Row) judge(e wire.Exam, now wire.Time) {
	t := &r.tally
	r.silent = t.Close(e, now)
	r.Keystrokes, r.Trust, r.Flagged = t.Keystrokes, exam.Trust(t.Suspicion), t.Flagged
	r.Mismatches, r.Injections, r.Gaps = t.Mismatches, t.Injections, t.Gaps
	find := func(s Status, at wire.Time, format string, args ...any) {
		r.Findings = append(r.Findings, Finding{s, fmt.Sprintf(format, args...), at})
	}
	if r.Flagged != 0 {
		find(Flagged, r.Flagged, "The typing was unlike the registered profile, and was flagged")
		if r.Named != "" {
			find(Flagged, 0, "The typing resembles that of %s", r.Named)
		}
	}
	if n := len(r.Injections); n > 0 {
		find(Injected, r.Injections[0].From, "Text arrived faster than a person can type, in %s, starting", Count(n, "burst"))
	}
	door := r.Door()
	if door == db.Mismatch || door == db.Replayed {
		find(DoorFailed, r.CheckIns[len(r.CheckIns)-1].At, "%s", OutcomeLabel(door))
	}
	unregistered := t.Keystrokes == 0 && (r.Student.Registered == 0 || r.Student.Registered > e.Starts)
	switch {
	case unregistered && door != "" && t.Heard == 0:
		find(DoorOnly, 0, "Used the browser check-in alone, so typing in the exam is not checked")
	case unregistered:
		find(Unregistered, 0, "No profile was registered before the exam")
	case now < e.Starts:
		if ready := Readiness(r.Student, now); !ready.Ready {
			find(Unwatched, 0, "%s", ready.Text)
		} else {
			find(Waiting, 0, "Ready")
		}
	default:
		r.judgeCoverage(e, now, find)
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Compare(a.Status.rank(), b.Status.rank()) })
	if r.Status = Consistent; len(r.Findings) > 0 {
		r.Status = r.Findings[0].Status
	}
}

// judgeCoverage says how much of the sitting the console could see.
func (r *Row) judgeCoverage(e wire.Exam, now wire.Time, find func(Status, wire.Time, string, ...any)) {
	t, running := &r.tally, e.Running(now)
	switch {
	case t.Heard == 0 && (r.silent || !running):
		find(Unwatched, 0, "Their computer was never heard from in this exam")
		return
	case running && r.silent:
		find(Unwatched, t.Heard, "Offline; last heard from")
	case running && t.Heard != 0 && !exam.Watching(t.State):
		find(Unwatched, 0, "%s", clientProblem(r.Student.Client))
	case r.Unseen() >= tolerableGaps:
		find(Gaps, 0, "Not watched for %s, in %s", Duration(r.Unseen()), Count(len(r.Gaps), "gap"))
	}
	switch {
	case r.Flagged != 0:
	case r.Keystrokes < exam.Enough && running && now.Sub(e.Starts) < thinking:
		find(Waiting, 0, "Not enough typing to judge yet")
	case r.Keystrokes < exam.Enough:
		find(Little, 0, "Too little typing to judge: %d of %d keystrokes", r.Keystrokes, exam.Enough)
	case r.Trust < 0.5:
		find(Doubtful, 0, "The latest typing is a little unlike the profile, but not enough to flag")
	}
}

// Door is the outcome of the student's last check-in, or empty.
func (r *Row) Door() db.Outcome {
	if len(r.CheckIns) == 0 {
		return ""
	}
	return r.CheckIns[len(r.CheckIns)-1].Outcome
}

// Unseen is the total length of the gaps.
func (r *Row) Unseen() (total time.Duration) {
	for _, gap := range r.Gaps {
		total += gap.Length()
	}
	return total
}

// Attention returns the rows that the proctor should look at.
func (b *Board) Attention() []*Row {
	n := 0
	for n < len(b.Rows) && b.Rows[n].Status.NeedsAttention() {
		n++
	}
	return b.Rows[:n]
}

// Others returns the remaining rows by name, so that they hold still.
func (b *Board) Others() []*Row {
	return slices.SortedStableFunc(slices.Values(b.Rows[len(b.Attention()):]), func(a, b *Row) int {
		return cmp.Or(cmp.Compare(a.Student.Name, b.Student.Name), cmp.Compare(a.Student.ID, b.Student.ID))
	})
}

// Count is the number of students whose status has a tone.
func (b *Board) Count(tone string) (n int) {
	for _, r := range b.Rows {
		if r.Status.Tone() == tone {
			n++
		}
	}
	return n
}
