package db

import (
	"context"

	"github.com/stillme/stillme/daemon/console/secret"
	"github.com/stillme/stillme/daemon/console/wire"
)

// A Device is a joined daemon: a student's, or one user's on a fleet machine.
type Device struct {
	ID          string
	Student     Student // only what syncing needs; ID is empty for a fleet machine
	Acked       int64
	OrdersRev   int64
	ProfilesRev int64
}

// Device finds the device that holds a token.
func (d *DB) Device(ctx context.Context, token string) (Device, error) {
	into := func(v *Device) []any {
		s := &v.Student
		return []any{&v.ID, &v.Acked, &s.ID, &s.Class, &s.Registered, &s.Reopened, &s.Encoder, &s.Hand, &v.OrdersRev, &v.ProfilesRev}
	}
	return readOne(ctx, d, into, `SELECT d.id, d.acked, COALESCE(s.id, ''), COALESCE(s.class_id, ''), COALESCE(s.registered, 0),
		COALESCE(s.reopened, 0), COALESCE(s.encoder, ''), COALESCE(s.hand, ''), COALESCE(c.orders_rev, 1), COALESCE(c.profiles_rev, 1)
		FROM devices d LEFT JOIN students s ON s.id = d.student_id LEFT JOIN classes c ON c.id = s.class_id WHERE d.token = $1`, secret.Hash(token))
}

const insertDevice = `INSERT INTO devices (id, token, student_id, fleet_token, host, login, os, seen) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`

// JoinStudent gives a student a device in place of any earlier one, and returns its token.
func (d *DB) JoinStudent(ctx context.Context, s Student, os string) (string, error) {
	token := secret.Token()
	return token, d.write(ctx, func(t *tx) {
		t.revise(s.Class, 0, 0, 0)
		what := "Joined"
		if t.exec(`DELETE FROM devices WHERE student_id = $1`, s.ID) > 0 {
			what = "Joined again, replacing the earlier computer"
		}
		if t.examRunning(s.Class) {
			what += ", during an exam"
		}
		t.exec(insertDevice, secret.ID(), secret.Hash(token), s.ID, "", "", "", os, wire.Now())
		t.record(s.ID, Account{}, what)
	})
}

// JoinMachine adds a device to the fleet and returns its token.
func (d *DB) JoinMachine(ctx context.Context, fleet Token, j wire.Join) (string, error) {
	token := secret.Token()
	return token, d.write(ctx, func(t *tx) {
		t.exec(insertDevice, secret.ID(), secret.Hash(token), nil, fleet.ID, j.Host, j.Login, j.OS, wire.Now())
	})
}

// Leave removes a student's device. The registration stays, or leaving would be a way to replace it.
func (d *DB) Leave(ctx context.Context, v Device) error {
	return d.write(ctx, func(t *tx) {
		t.require(t.exec(`DELETE FROM devices WHERE id = $1 AND student_id = $2`, v.ID, v.Student.ID) == 1,
			Refusal("A fleet machine is removed by an admin."))
		t.record(v.Student.ID, Account{}, "Left")
	})
}

// A Delivery is the inside of Deliver's transaction.
type Delivery struct {
	t      *tx
	device Device
	// Acked is the highest item that earlier deliveries stored.
	Acked int64
}

// Deliver records a client's state and acknowledges its items up to last, in
// one transaction with whatever store does. The device's row stays locked
// meanwhile, so a retry that reaches another replica waits and then finds the
// items already stored. It returns the highest item acknowledged.
func (d *DB) Deliver(ctx context.Context, v Device, c Client, last int64, store func(Delivery)) (acked int64, err error) {
	err = d.write(ctx, func(t *tx) {
		was := txOne(t, scalar[int64], `UPDATE devices SET seen = $2, state = $3, cause = $4, keys_seen = $5,
			was_acked = acked, acked = CASE WHEN acked < $6 THEN $6 ELSE acked END WHERE id = $1 RETURNING was_acked`,
			v.ID, c.Seen, c.State, c.Cause, c.KeysSeen, last)
		if acked = max(was, last); t.err == nil {
			store(Delivery{t, v, was})
		}
	})
	return acked, err
}

// Event stores a machine's event.
func (v Delivery) Event(item wire.Item) {
	v.t.exec(`INSERT INTO events (device_id, seq, happened, name, detail) VALUES ($1, $2, $3, $4, $5)`,
		v.device.ID, item.Seq, item.At, item.Event, item.Detail)
}

// A Machine is one user on one computer of the fleet.
type Machine struct {
	ID    string `json:"id"`
	Host  string `json:"host"`
	Login string `json:"login"`
	OS    string `json:"os"`
	Client
}

// Machines lists the fleet by host and login, the most recently heard first.
func (d *DB) Machines(ctx context.Context) ([]Machine, error) {
	into := func(m *Machine) []any {
		return []any{&m.ID, &m.Host, &m.Login, &m.OS, &m.Seen, &m.State, &m.Cause, &m.KeysSeen}
	}
	return readAll(ctx, d, into,
		`SELECT id, host, login, os, seen, state, cause, keys_seen FROM devices WHERE student_id IS NULL ORDER BY host, login, seen DESC`)
}

// An Event is something that a machine reported.
type Event struct {
	At     wire.Time `json:"at"`
	Host   string    `json:"host"`
	Login  string    `json:"login"`
	Name   string    `json:"event"`
	Detail string    `json:"detail"`
}

const selectEvents = `SELECT e.happened, d.host, d.login, e.name, e.detail FROM events e JOIN devices d ON d.id = e.device_id `

func (e *Event) columns() []any { return []any{&e.At, &e.Host, &e.Login, &e.Name, &e.Detail} }

// RecentLocks lists the fleet's newest locks and failures to lock.
func (d *DB) RecentLocks(ctx context.Context, limit int) ([]Event, error) {
	return readAll(ctx, d, (*Event).columns, selectEvents+`WHERE e.name IN ('lock', 'lock_failed') ORDER BY e.happened DESC LIMIT $1`, limit)
}

// sameMachine selects every device that has had the host and login of device $1.
const sameMachine = `(SELECT o.id FROM devices o JOIN devices m ON m.host = o.host AND m.login = o.login
	WHERE m.id = $1 AND m.student_id IS NULL AND o.student_id IS NULL)`

// Events lists a machine's newest events, including those from before it last joined.
func (d *DB) Events(ctx context.Context, machine string, limit int) ([]Event, error) {
	return readAll(ctx, d, (*Event).columns, selectEvents+`WHERE d.id IN `+sameMachine+` ORDER BY e.happened DESC, e.seq DESC LIMIT $2`, machine, limit)
}

// EraseMachine removes a machine with its events.
func (d *DB) EraseMachine(ctx context.Context, id string) error {
	return d.erase(ctx, func(t *tx) { t.require(t.exec(`DELETE FROM devices WHERE id IN `+sameMachine, id) > 0, ErrNotFound) })
}
