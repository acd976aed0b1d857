package db

import (
	"context"

	"github.com/stillme/stillme/daemon/console/secret"
	"github.com/stillme/stillme/daemon/console/wire"
)

// A Class is a roster with its proctors and exams.
type Class struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Passage string `json:"passage"`
	// These rise with each change to the registered profiles and check-in typings.
	ProfilesRev int64 `json:"-"`
	PassagesRev int64 `json:"-"`
}

const classColumns = `c.id, c.name, c.passage, c.profiles_rev, c.passages_rev`

func (c *Class) columns() []any {
	return []any{&c.ID, &c.Name, &c.Passage, &c.ProfilesRev, &c.PassagesRev}
}

// visibleTo limits the classes c to those of account $1, unless $2 says that it is an admin.
const visibleTo = ` ($2 OR EXISTS (SELECT 1 FROM proctors p WHERE p.account_id = $1 AND p.class_id = c.id)) `

// A ClassSummary is a line of the list of classes.
type ClassSummary struct {
	Class
	Students   int    `json:"students"`
	Registered int    `json:"registered"`
	Running    string `json:"running_exam,omitempty"`
}

// Classes lists the classes that an account may see.
func (d *DB) Classes(ctx context.Context, a Account) ([]ClassSummary, error) {
	into := func(c *ClassSummary) []any { return append(c.columns(), &c.Students, &c.Registered, &c.Running) }
	return readAll(ctx, d, into, `SELECT `+classColumns+`,
		(SELECT COUNT(*) FROM students s WHERE s.class_id = c.id),
		(SELECT COUNT(*) FROM students s WHERE s.class_id = c.id AND s.registered > 0),
		COALESCE((SELECT MIN(e.id) FROM exams e WHERE e.class_id = c.id AND e.starts <= $3 AND e.ends > $3), '')
		FROM classes c WHERE`+visibleTo+`ORDER BY c.name`, a.ID, a.Role == Admin, wire.Now())
}

// ClassFor finds a class, if the account may see it.
func (d *DB) ClassFor(ctx context.Context, a Account, id string) (Class, error) {
	return readOne(ctx, d, (*Class).columns, `SELECT `+classColumns+` FROM classes c WHERE`+visibleTo+`AND c.id = $3`, a.ID, a.Role == Admin, id)
}

// Class finds a class.
func (d *DB) Class(ctx context.Context, id string) (Class, error) {
	return readOne(ctx, d, (*Class).columns, `SELECT `+classColumns+` FROM classes c WHERE c.id = $1`, id)
}

// AddClass makes a class with one proctor.
func (d *DB) AddClass(ctx context.Context, proctor Account, name, passage string) (Class, error) {
	c := Class{secret.ID(), name, passage, 1, 1}
	return c, d.write(ctx, func(t *tx) {
		t.exec(`INSERT INTO classes (id, name, passage) VALUES ($1, $2, $3)`, c.ID, name, passage)
		t.exec(`INSERT INTO proctors (class_id, account_id) VALUES ($1, $2)`, c.ID, proctor.ID)
	})
}

// DeleteClass erases a class with its students and exams.
func (d *DB) DeleteClass(ctx context.Context, id string) error {
	return d.erase(ctx, func(t *tx) {
		t.revise(id, 1, 1, 1)
		t.exec(`DELETE FROM devices WHERE student_id IN (SELECT id FROM students WHERE class_id = $1)`, id) // first, as in EraseStudent
		t.exec(`DELETE FROM classes WHERE id = $1`, id)
	})
}

// Proctors lists a class's proctors.
func (d *DB) Proctors(ctx context.Context, class string) ([]Account, error) {
	return readAll(ctx, d, (*Account).columns,
		`SELECT `+accountColumns+` FROM accounts a JOIN proctors p ON p.account_id = a.id WHERE p.class_id = $1 ORDER BY a.name`, class)
}

// AddProctor lets an account see a class.
func (d *DB) AddProctor(ctx context.Context, class, account string) error {
	return d.write(ctx, func(t *tx) {
		t.exec(`INSERT INTO proctors (class_id, account_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, class, account)
	})
}

// RemoveProctor undoes AddProctor.
func (d *DB) RemoveProctor(ctx context.Context, class, account string) error {
	return d.change(ctx, `DELETE FROM proctors WHERE class_id = $1 AND account_id = $2`, class, account)
}

// A Revision rises whenever a class's clients have something new to learn.
type Revision struct {
	Class  string
	Orders int64
}

// Revisions lists every class's.
func (d *DB) Revisions(ctx context.Context) ([]Revision, error) {
	return readAll(ctx, d, func(r *Revision) []any { return []any{&r.Class, &r.Orders} }, `SELECT id, orders_rev FROM classes`)
}

// revise raises a class's revisions. It also locks the class's row, so changes
// that begin with it happen in turn.
func (t *tx) revise(class string, orders, profiles, passages int) {
	found := t.exec(`UPDATE classes SET orders_rev = orders_rev + $2, profiles_rev = profiles_rev + $3, passages_rev = passages_rev + $4
		WHERE id = $1`, class, orders, profiles, passages)
	t.require(found == 1, ErrNotFound)
}
