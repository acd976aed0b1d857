package db

import (
	"context"

	"github.com/stillme/stillme/daemon/console/wire"
)

// An Outcome is what became of one typing of the check-in passage.
type Outcome string

const (
	Pattern  Outcome = "pattern" // one of the five that register a student
	Retired  Outcome = "retired" // a pattern that the proctor discarded, kept to recognise a replay
	Verified Outcome = "verified"
	Mismatch Outcome = "mismatch"
	Replayed Outcome = "replay"
)

// A Typing is one typing of the check-in passage.
type Typing struct {
	Student    string    `json:"-"`
	At         wire.Time `json:"at"`
	Outcome    Outcome   `json:"outcome"`
	Lost       int       `json:"lost"` // pairwise decisions, out of Rivals
	Rivals     int       `json:"rivals"`
	Keystrokes []byte    `json:"-"`
}

const typingColumns = `y.student_id, y.typed, y.outcome, y.lost, y.rivals`

func (y *Typing) summary() []any { return []any{&y.Student, &y.At, &y.Outcome, &y.Lost, &y.Rivals} }
func (y *Typing) columns() []any { return append(y.summary(), &y.Keystrokes) }

// Typings lists all of a student's, oldest first.
func (d *DB) Typings(ctx context.Context, student string) ([]Typing, error) {
	return readAll(ctx, d, (*Typing).columns, `SELECT `+typingColumns+`, y.keystrokes FROM typings y WHERE y.student_id = $1 ORDER BY y.n`, student)
}

const classTypings = ` FROM typings y JOIN students s ON s.id = y.student_id WHERE s.class_id = $1 `

// Patterns lists a class's registered typings, student by student.
func (d *DB) Patterns(ctx context.Context, class string) ([]Typing, error) {
	return readAll(ctx, d, (*Typing).columns, `SELECT `+typingColumns+`, y.keystrokes`+classTypings+`AND y.outcome = $2 ORDER BY y.student_id, y.n`, class, Pattern)
}

// PatternCounts says how many patterns each of a class's students has.
func (d *DB) PatternCounts(ctx context.Context, class string) (map[string]int, error) {
	students, err := readAll(ctx, d, scalar[string], `SELECT y.student_id`+classTypings+`AND y.outcome = $2`, class, Pattern)
	counts := map[string]int{}
	for _, student := range students {
		counts[student]++
	}
	return counts, err
}

// CheckIns lists a class's tries at the door between two times, oldest first, without their keystrokes.
func (d *DB) CheckIns(ctx context.Context, class string, from, to wire.Time) ([]Typing, error) {
	return readAll(ctx, d, (*Typing).summary, `SELECT `+typingColumns+classTypings+`AND y.outcome IN ($4, $5, $6)
		AND y.typed BETWEEN $2 AND $3 ORDER BY y.typed`, class, from, to, Verified, Mismatch, Replayed)
}

// AddTyping stores y if the student still has exactly the earlier typings that
// it was judged against. completes says that it is the last pattern.
func (d *DB) AddTyping(ctx context.Context, s Student, y Typing, earlier int, completes bool) error {
	return d.write(ctx, func(t *tx) {
		t.revise(s.Class, 0, 0, 0)
		if y.Outcome == Pattern {
			t.require(!t.examRunning(s.Class), Refusal("You cannot register during an exam. Please see your proctor."))
		}
		n := txOne(t, scalar[int], `SELECT COUNT(*) FROM typings WHERE student_id = $1`, s.ID)
		t.require(n == earlier, Refusal("Another typing arrived at the same moment. Please type the passage again."))
		t.exec(`INSERT INTO typings (student_id, n, typed, outcome, lost, rivals, keystrokes)
			SELECT $1, COALESCE(MAX(n), 0) + 1, $2, $3, $4, $5, $6 FROM typings WHERE student_id = $1`,
			s.ID, y.At, y.Outcome, y.Lost, y.Rivals, y.Keystrokes)
		if completes {
			t.revise(s.Class, 0, 0, 1)
			t.record(s.ID, Account{}, "Check-in passage registered")
		}
	})
}

// RetirePatterns lets a student register the passage again.
func (d *DB) RetirePatterns(ctx context.Context, by Account, s Student) error {
	return d.write(ctx, func(t *tx) {
		t.revise(s.Class, 0, 0, 1)
		t.exec(`UPDATE typings SET outcome = $2 WHERE student_id = $1 AND outcome = $3`, s.ID, Retired, Pattern)
		t.exec(`UPDATE students SET verified = 'neither' WHERE id = $1`, s.ID)
		t.record(s.ID, by, "Check-in passage discarded")
	})
}
