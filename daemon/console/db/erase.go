package db

import (
	"context"

	"github.com/stillme/stillme/daemon/console/wire"
)

// erase is write for deletions that must leave nothing on disk.
func (d *DB) erase(ctx context.Context, change func(*tx)) error {
	if err := d.write(ctx, change); err != nil {
		return err
	}
	return d.scrub(context.WithoutCancel(ctx))
}

// EraseStudent removes all that is held about a student, including their name on others' reports.
func (d *DB) EraseStudent(ctx context.Context, s Student) error {
	return d.erase(ctx, func(t *tx) {
		t.revise(s.Class, 1, 1, 1)
		t.exec(`DELETE FROM devices WHERE student_id = $1`, s.ID) // first, in the order that Deliver locks
		t.exec(`DELETE FROM students WHERE id = $1`, s.ID)
	})
}

// Expire deletes dead tokens, the fleet's events and silent machines from
// before events, and exams and check-ins from before exams. A class in which
// nothing has happened since exams loses its students, and with them their profiles.
func (d *DB) Expire(ctx context.Context, events, exams wire.Time) error {
	old, err := readAll(ctx, d, (*Exam).columns, selectExams+`WHERE ends < $1`, exams)
	if err != nil {
		return err
	}
	for _, e := range old { // one at a time, so that running exams are not held up
		if err := d.DeleteExam(ctx, e); err != nil {
			return err
		}
	}
	return d.erase(ctx, func(t *tx) {
		t.exec(`DELETE FROM tokens WHERE expires < $1`, wire.Now())
		t.exec(`DELETE FROM events WHERE happened < $1`, events)
		t.exec(`DELETE FROM devices WHERE student_id IS NULL AND seen < $1`, events)
		t.exec(`DELETE FROM typings WHERE outcome <> $1 AND typed < $2`, Pattern, exams)
		for _, class := range txAll(t, scalar[string], `SELECT s.class_id FROM students s JOIN history h ON h.student_id = s.id
			WHERE NOT EXISTS (SELECT 1 FROM exams e WHERE e.class_id = s.class_id)
			AND NOT EXISTS (SELECT 1 FROM typings y JOIN students o ON o.id = y.student_id WHERE o.class_id = s.class_id AND y.typed >= $1)
			GROUP BY s.class_id HAVING MAX(h.happened) < $1`, exams) {
			t.revise(class, 1, 1, 1)
			t.exec(`DELETE FROM students WHERE class_id = $1`, class)
		}
	})
}
