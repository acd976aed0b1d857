package db

import (
	"context"
	"fmt"
	"strings"

	"github.com/stillme/stillme/daemon/console/roster"
	"github.com/stillme/stillme/daemon/console/secret"
	"github.com/stillme/stillme/daemon/console/wire"
)

// A Student is one person's place in one class.
type Student struct {
	ID    string `json:"id"`
	Class string `json:"class"`
	roster.Entry
	Registered    wire.Time `json:"registered"`
	Reopened      wire.Time `json:"-"`
	Encoder       string    `json:"-"`
	Verified      string    `json:"verified"` // neither, id or supervised
	Accommodation string    `json:"accommodation"`
	Hand          string    `json:"hand"` // both, left or right
	Client        Client    `json:"client"`
}

// A Client is what a student's or a machine's daemon last reported.
type Client struct {
	Seen     wire.Time `json:"seen"` // zero if there is none
	State    string    `json:"state"`
	Cause    string    `json:"cause"`
	KeysSeen bool      `json:"keys_seen"`
}

const (
	studentColumns = `s.id, s.class_id, s.name, s.number, s.email, s.registered, s.reopened, s.encoder, s.verified, s.accommodation, s.hand,
		COALESCE(d.seen, 0), COALESCE(d.state, ''), COALESCE(d.cause, ''), COALESCE(d.keys_seen, FALSE)`
	selectStudents = `SELECT ` + studentColumns + ` FROM students s LEFT JOIN devices d ON d.student_id = s.id `
)

func (s *Student) columns() []any {
	return []any{&s.ID, &s.Class, &s.Name, &s.Number, &s.Email, &s.Registered, &s.Reopened, &s.Encoder, &s.Verified, &s.Accommodation, &s.Hand,
		&s.Client.Seen, &s.Client.State, &s.Client.Cause, &s.Client.KeysSeen}
}

// Students lists a class by name.
func (d *DB) Students(ctx context.Context, class string) ([]Student, error) {
	return readAll(ctx, d, (*Student).columns, selectStudents+`WHERE s.class_id = $1 ORDER BY s.name, s.id`, class)
}

// Student finds a student by ID.
func (d *DB) Student(ctx context.Context, id string) (Student, error) {
	return readOne(ctx, d, (*Student).columns, selectStudents+`WHERE s.id = $1`, id)
}

// StudentWithCode finds a student by the canonical spelling of their code.
func (d *DB) StudentWithCode(ctx context.Context, code string) (Student, error) {
	return readOne(ctx, d, (*Student).columns, selectStudents+`WHERE s.code = $1`, secret.Hash(code))
}

// A Slip is a code at the only moment when the console knows it.
type Slip struct {
	ID string `json:"id"`
	roster.Entry
	Code string `json:"code"`
}

// Import adds the people who are not yet in the class, so that importing a
// longer copy of a roster leaves the earlier students and their codes alone.
func (d *DB) Import(ctx context.Context, by Account, class string, entries []roster.Entry) (added []Slip, err error) {
	err = d.write(ctx, func(t *tx) {
		t.revise(class, 0, 0, 0)
		into := func(e *roster.Entry) []any { return []any{&e.Name, &e.Number, &e.Email} }
		present := txAll(t, into, `SELECT name, number, email FROM students WHERE class_id = $1`, class)
		entries := roster.Missing(present, entries)
		t.require(len(present)+len(entries) <= roster.MaxStudents,
			Refusal(fmt.Sprintf("A class holds at most %d students. Split this one into sections.", roster.MaxStudents)))
		added = make([]Slip, len(entries))
		for i, e := range entries {
			added[i] = Slip{secret.ID(), e, secret.Code()}
			t.exec(`INSERT INTO students (id, class_id, name, number, email, code) VALUES ($1, $2, $3, $4, $5, $6)`,
				added[i].ID, class, e.Name, e.Number, e.Email, secret.Hash(added[i].Code))
			t.record(added[i].ID, by, "Added to the roster")
		}
	})
	return added, err
}

// ReplaceCodes gives students new codes, and ends what their old ones opened. Registrations stay.
func (d *DB) ReplaceCodes(ctx context.Context, by Account, students ...Student) ([]Slip, error) {
	slips := make([]Slip, len(students))
	return slips, d.write(ctx, func(t *tx) {
		for i, s := range students {
			slips[i] = Slip{s.ID, s.Entry, secret.Code()}
			t.exec(`UPDATE students SET code = $2 WHERE id = $1`, s.ID, secret.Hash(slips[i].Code))
			t.exec(`DELETE FROM devices WHERE student_id = $1`, s.ID)
			t.exec(`DELETE FROM tokens WHERE student_id = $1`, s.ID)
			t.record(s.ID, by, "Code replaced")
		}
	})
}

// Register stores a student's profile, once. reopened must be the student's
// present value, which keeps an old upload from answering a newer request.
func (d *DB) Register(ctx context.Context, s Student, reopened wire.Time, encoder string, profile []byte) error {
	return d.write(ctx, func(t *tx) {
		t.revise(s.Class, 0, 1, 0)
		t.require(!t.examRunning(s.Class), Refusal("A profile cannot be registered during an exam. It will be sent again afterwards."))
		open := t.exec(`UPDATE students SET registered = $2, encoder = $3 WHERE id = $1 AND registered = 0 AND reopened = $4`,
			s.ID, wire.Now(), encoder, reopened)
		t.require(open == 1, Refusal("A profile is already registered. Only your proctor can replace it."))
		t.exec(`INSERT INTO profiles (student_id, profile) VALUES ($1, $2)`, s.ID, profile)
		t.record(s.ID, Account{}, "Profile registered")
	})
}

// Reopen discards a student's profile, and has their client make one from new typing.
func (d *DB) Reopen(ctx context.Context, by Account, s Student) error {
	return d.write(ctx, func(t *tx) {
		t.revise(s.Class, 1, 1, 0)
		t.require(!t.examRunning(s.Class), Refusal("A profile cannot be replaced during an exam."))
		t.exec(`UPDATE students SET registered = 0, reopened = $2, encoder = '', verified = 'neither' WHERE id = $1`, s.ID, wire.Now())
		t.exec(`DELETE FROM profiles WHERE student_id = $1`, s.ID)
		t.record(s.ID, by, "Profile discarded, and a new one asked for")
	})
}

// Verify records how the proctor knows that registrations are the students' own.
func (d *DB) Verify(ctx context.Context, by Account, how, words string, students ...Student) error {
	return d.write(ctx, func(t *tx) {
		for _, s := range students {
			if t.exec(`UPDATE students SET verified = $2 WHERE id = $1 AND verified <> $2`, s.ID, how) == 1 {
				t.record(s.ID, by, "Registration marked: "+words)
			}
		}
	})
}

// Accommodate notes an accommodation.
func (d *DB) Accommodate(ctx context.Context, by Account, s Student, note, hand string) error {
	return d.write(ctx, func(t *tx) {
		t.revise(s.Class, 1, 0, 0)
		if t.exec(`UPDATE students SET accommodation = $2, hand = $3 WHERE id = $1 AND (accommodation <> $2 OR hand <> $3)`, s.ID, note, hand) == 1 {
			t.record(s.ID, by, "Accommodation changed (hands: "+hand+")")
		}
	})
}

// A Profile is a registration as it was uploaded.
type Profile struct {
	Student, Encoder string
	JSON             []byte
}

// Profiles lists a class's registrations.
func (d *DB) Profiles(ctx context.Context, class string) ([]Profile, error) {
	return readAll(ctx, d, func(p *Profile) []any { return []any{&p.Student, &p.Encoder, &p.JSON} },
		`SELECT s.id, s.encoder, p.profile FROM students s JOIN profiles p ON p.student_id = s.id WHERE s.class_id = $1 ORDER BY s.id`, class)
}

// KeepEncoder stores a weight file, so that profiles made with it outlive an upgrade.
func (d *DB) KeepEncoder(ctx context.Context, id string, file []byte) error {
	return d.write(ctx, func(t *tx) {
		t.exec(`INSERT INTO encoders (id, file) VALUES ($1, $2) ON CONFLICT DO NOTHING`, id, file)
	})
}

// Encoder returns a weight file.
func (d *DB) Encoder(ctx context.Context, id string) ([]byte, error) {
	return readOne(ctx, d, scalar[[]byte], `SELECT file FROM encoders WHERE id = $1`, id)
}

// A Change is a line of a student's history.
type Change struct {
	At   wire.Time `json:"at"`
	What string    `json:"what"`
	By   string    `json:"by,omitempty"`
}

func (t *tx) record(student string, by Account, what string) {
	t.exec(`INSERT INTO history (student_id, happened, what, account_id) VALUES ($1, $2, $3, $4)`, student, wire.Now(), what, null(by.ID))
}

// History lists what was done to a student's registration, oldest first.
func (d *DB) History(ctx context.Context, student string) ([]Change, error) {
	return readAll(ctx, d, func(c *Change) []any { return []any{&c.At, &c.What, &c.By} }, `SELECT h.happened, h.what, COALESCE(a.name, '')
		FROM history h LEFT JOIN accounts a ON a.id = h.account_id WHERE h.student_id = $1 ORDER BY h.happened`, student)
}

// A Match is a student found by FindStudents.
type Match struct {
	Student
	ClassName string `json:"class_name"`
}

// FindStudents searches every class for part of a name, number or address.
func (d *DB) FindStudents(ctx context.Context, part string) ([]Match, error) {
	all, err := readAll(ctx, d, func(m *Match) []any { return append(m.columns(), &m.ClassName) }, `SELECT `+studentColumns+`, c.name
		FROM students s JOIN classes c ON c.id = s.class_id LEFT JOIN devices d ON d.student_id = s.id ORDER BY s.name, c.name`)
	// SQLite's LOWER knows only ASCII, and a missed match is a person not erased.
	found := []Match{}
	for _, m := range all {
		if strings.Contains(strings.ToLower(m.Name+"\n"+m.Number+"\n"+m.Email), strings.ToLower(part)) {
			found = append(found, m)
		}
	}
	return found, err
}
