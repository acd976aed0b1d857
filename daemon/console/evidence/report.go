package evidence

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/stillme/stillme/daemon/console/db"
	"github.com/stillme/stillme/daemon/console/exam"
	"github.com/stillme/stillme/daemon/console/roster"
	"github.com/stillme/stillme/daemon/console/wire"
)

// A Report is all the evidence on one sitting.
type Report struct {
	Class db.Class  `json:"class"`
	Exam  db.Exam   `json:"exam"`
	Now   wire.Time `json:"now"`
	*Row
	Windows []db.Window `json:"windows"`
	History []db.Change `json:"history"`
	Caution string      `json:"caution"`
	Rates   Rates       `json:"error_rates"`
}

// Report reads one student's evidence.
func (s Source) Report(ctx context.Context, e db.Exam, student string) (*Report, error) {
	b, err := s.board(ctx, e, student)
	if err != nil {
		return nil, err
	}
	if len(b.Rows) == 0 {
		return nil, db.ErrNotFound
	}
	r := &Report{Class: b.Class, Exam: e, Now: b.Now, Row: b.Rows[0], Caution: Caution, Rates: Measured()}
	if r.Windows, err = s.DB.Windows(ctx, e.ID, student); err != nil {
		return nil, err
	}
	r.History, err = s.DB.History(ctx, student)
	return r, err
}

// Late counts the windows that were queued on the student's computer and delivered afterwards.
func (r *Report) Late() (n int) {
	for _, w := range r.Windows {
		if w.Received.Sub(w.Typed) > exam.Silence {
			n++
		}
	}
	return n
}

// Spans lists the mismatches, injections and gaps in order of time.
func (r *Report) Spans() []exam.Span {
	spans := slices.Concat(r.Mismatches, r.Injections, r.Gaps)
	slices.SortFunc(spans, func(a, b exam.Span) int { return cmp.Compare(a.From, b.From) })
	return spans
}

// CSV gives a line for each student. Each carries the caution and the error
// rates, so that no line can be passed on without them.
func (b *Board) CSV() []byte {
	lines := [][]string{{"name", "id", "email", "exam", "status", "findings", "keystrokes", "flagged_at", "mismatches", "resembles",
		"injections", "gaps", "gap_seconds", "check_in", "registered_at", "registration", "similar_profile", "accommodation", "reply",
		"error_rates", "caution"}}
	rates, n := Measured().Summary(), strconv.Itoa
	for _, r := range b.Rows {
		var findings, replies []string
		for _, f := range r.Findings {
			findings = append(findings, strings.TrimSpace(f.Text+" "+f.At.String()))
		}
		for _, reply := range r.Replies {
			replies = append(replies, reply.Text)
		}
		s := r.Student
		lines = append(lines, []string{s.Name, s.Number, s.Email, b.Exam.Name, r.Status.Label(), strings.Join(findings, " | "),
			n(r.Keystrokes), r.Flagged.String(), n(len(r.Mismatches)), r.Named, n(len(r.Injections)), n(len(r.Gaps)),
			n(int(r.Unseen().Seconds())), string(r.Door()), s.Registered.String(), Verifications[s.Verified], r.Twin,
			Accommodation(s), strings.Join(replies, " | "), rates, Caution})
	}
	return roster.CSV(lines)
}

// Accommodation gives a student's accommodation in words, or nothing.
func Accommodation(s db.Student) string {
	if s.Hand == "both" {
		return s.Accommodation
	}
	return strings.TrimSpace("Types with the " + s.Hand + " hand only. " + s.Accommodation)
}
