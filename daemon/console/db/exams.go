package db

import (
	"context"

	"github.com/stillme/stillme/daemon/console/secret"
	"github.com/stillme/stillme/daemon/console/wire"
)

// An Exam belongs to a class, whose exams never overlap.
type Exam struct {
	wire.Exam
	Class string `json:"class"`
}

const selectExams = `SELECT id, name, starts, ends, class_id FROM exams `

func (e *Exam) columns() []any { return []any{&e.ID, &e.Name, &e.Starts, &e.Ends, &e.Class} }

// Exam finds an exam.
func (d *DB) Exam(ctx context.Context, id string) (Exam, error) {
	return readOne(ctx, d, (*Exam).columns, selectExams+`WHERE id = $1`, id)
}

// Exams lists a class's exams in order of time.
func (d *DB) Exams(ctx context.Context, class string) ([]Exam, error) {
	return readAll(ctx, d, (*Exam).columns, selectExams+`WHERE class_id = $1 ORDER BY starts`, class)
}

// ExamsBetween lists every class's exams that are on at some time from from to to.
func (d *DB) ExamsBetween(ctx context.Context, from, to wire.Time) ([]Exam, error) {
	return readAll(ctx, d, (*Exam).columns, selectExams+`WHERE ends > $1 AND starts <= $2 ORDER BY starts`, from, to)
}

func (t *tx) examRunning(class string) bool {
	return txOne(t, scalar[int], `SELECT COUNT(*) FROM exams WHERE class_id = $1 AND starts <= $2 AND ends > $2`, class, wire.Now()) > 0
}

// SaveExam adds an exam, giving it an ID, or moves the end of one that has an ID.
func (d *DB) SaveExam(ctx context.Context, e Exam) (Exam, error) {
	if e.ID == "" {
		e.ID = secret.ID()
	}
	return e, d.write(ctx, func(t *tx) {
		t.revise(e.Class, 1, 0, 0)
		clashes := txOne(t, scalar[int], `SELECT COUNT(*) FROM exams WHERE class_id = $1 AND id <> $2 AND ends > $3 AND starts < $4`,
			e.Class, e.ID, e.Starts, e.Ends)
		t.require(clashes == 0, Refusal("This class already has an exam at that time."))
		t.exec(`INSERT INTO exams (id, class_id, name, starts, ends) VALUES ($1, $2, $3, $4, $5) ON CONFLICT (id) DO UPDATE SET ends = $5`,
			e.ID, e.Class, e.Name, e.Starts, e.Ends)
	})
}

// DeleteExam erases an exam with its evidence.
func (d *DB) DeleteExam(ctx context.Context, e Exam) error {
	return d.erase(ctx, func(t *tx) {
		t.revise(e.Class, 1, 0, 0)
		t.exec(`DELETE FROM exams WHERE id = $1`, e.ID)
	})
}

// A Sitting is what is known of one student in one exam.
type Sitting struct {
	Student string
	Tally   []byte
	Named   string // the classmate who seems to have typed
}

const selectSittings = `SELECT student_id, tally, COALESCE(named, '') FROM sittings WHERE exam_id = $1 `

func (s *Sitting) columns() []any { return []any{&s.Student, &s.Tally, &s.Named} }

// Sittings lists the students who have been heard from in an exam, or just the one named.
func (d *DB) Sittings(ctx context.Context, exam, student string) ([]Sitting, error) {
	if student != "" {
		return readAll(ctx, d, (*Sitting).columns, selectSittings+`AND student_id = $2`, exam, student)
	}
	return readAll(ctx, d, (*Sitting).columns, selectSittings, exam)
}

// Name records which classmate seems to have typed for a student, or with "" that none does.
func (d *DB) Name(ctx context.Context, exam, student, named string) error {
	return d.write(ctx, func(t *tx) {
		t.exec(`UPDATE sittings SET named = (SELECT id FROM students WHERE id = $3) WHERE exam_id = $1 AND student_id = $2`, exam, student, named)
	})
}

// A Window is the score of 50 keystrokes.
type Window struct {
	Seq       int64     `json:"seq"`
	Typed     wire.Time `json:"typed"`
	Received  wire.Time `json:"received"`
	View      int       `json:"view"`
	Score     float64   `json:"score"`
	Suspicion float64   `json:"suspicion"` // after this window
}

// Sit passes the student's tally in an exam, empty at first, through update, and stores the result.
func (v Delivery) Sit(exam string, update func(tally []byte) ([]byte, []Window, error)) {
	t, student := v.t, v.device.Student.ID
	stored := txAll(t, scalar[[]byte], `SELECT tally FROM sittings WHERE exam_id = $1 AND student_id = $2`, exam, student)
	if len(stored) == 0 {
		if t.exec(`INSERT INTO sittings (exam_id, student_id) SELECT id, $2 FROM exams WHERE id = $1`, exam, student) == 0 {
			return // the exam was deleted a moment ago
		}
		stored = append(stored, nil)
	}
	tally, windows, err := update(stored[0])
	t.require(err == nil, err)
	t.exec(`UPDATE sittings SET tally = $3 WHERE exam_id = $1 AND student_id = $2`, exam, student, tally)
	for _, w := range windows {
		t.exec(`INSERT INTO windows (exam_id, student_id, device_id, seq, typed, received, keyset, score, suspicion)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`, exam, student, v.device.ID, w.Seq, w.Typed, w.Received, w.View, w.Score, w.Suspicion)
	}
}

// Windows lists a sitting's windows in the order they were counted.
func (d *DB) Windows(ctx context.Context, exam, student string) ([]Window, error) {
	into := func(w *Window) []any { return []any{&w.Seq, &w.Typed, &w.Received, &w.View, &w.Score, &w.Suspicion} }
	return readAll(ctx, d, into, `SELECT seq, typed, received, keyset, score, suspicion FROM windows
		WHERE exam_id = $1 AND student_id = $2 ORDER BY received, seq`, exam, student)
}

// A Reply is a student's comment on their report. It cannot be changed afterwards.
type Reply struct {
	Student string    `json:"-"`
	At      wire.Time `json:"at"`
	Text    string    `json:"text"`
}

const maxReplies = 20

// AddReply adds to a student's report.
func (d *DB) AddReply(ctx context.Context, exam, student, text string) error {
	return d.write(ctx, func(t *tx) {
		n := txOne(t, scalar[int], `SELECT COUNT(*) FROM replies WHERE exam_id = $1 AND student_id = $2`, exam, student)
		t.require(n < maxReplies, Refusal("This report holds as many replies as it can. Please write to your proctor."))
		t.exec(`INSERT INTO replies (exam_id, student_id, written, body) VALUES ($1, $2, $3, $4)`, exam, student, wire.Now(), text)
	})
}

// Replies lists all of an exam's, oldest first.
func (d *DB) Replies(ctx context.Context, exam string) ([]Reply, error) {
	return readAll(ctx, d, func(r *Reply) []any { return []any{&r.Student, &r.At, &r.Text} },
		`SELECT student_id, written, body FROM replies WHERE exam_id = $1 ORDER BY written`, exam)
}
