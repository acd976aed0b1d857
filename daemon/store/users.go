package store

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/stillme/stillme/daemon/api"
)

// maxEvents bounds each user's history, whatever its age.
const maxEvents = 10_000

// An Account is a user who has agreed.
type Account struct {
	User       api.User
	Consent    api.Consent
	Settings   api.Settings
	Keystrokes int64
}

// A Profile is an engine's state with the weight files that give it meaning.
type Profile struct {
	State []byte
	// Encoders holds the files by ID. One that is stored already may be nil.
	Encoders map[string][]byte
}

// Accounts lists everyone who has agreed.
func (s *Store) Accounts() ([]Account, error) {
	return query(s, func(rows *sql.Rows, a *Account) error {
		var agreed int64
		err := rows.Scan(&a.User.ID, &a.User.Name, &agreed, &a.Consent.Notice, &a.Settings.Mode, &a.Settings.Sensitivity, &a.Keystrokes)
		a.Consent.Time = time.UnixMilli(agreed).UTC()
		return err
	}, `SELECT id, name, agreed_ms, notice, mode, sensitivity, keystrokes FROM users`)
}

// Save writes an account, its profile unless that is nil, and new events: all of them or none.
func (s *Store) Save(a Account, p *Profile, events []api.Event) error {
	stored, err := query(s, column[string], `SELECT id FROM encoders`)
	if err != nil {
		return err
	}
	id := a.User.ID
	return s.explain(s.transact(func(tx *transaction) {
		tx.exec(`REPLACE INTO users VALUES (?, ?, ?, ?, ?, ?, ?)`,
			id, a.User.Name, a.Consent.Time.UnixMilli(), a.Consent.Notice, a.Settings.Mode, a.Settings.Sensitivity, a.Keystrokes)
		if p != nil {
			tx.exec(`REPLACE INTO profiles VALUES (?, ?, ?)`, id, crc32.ChecksumIEEE(p.State), p.State)
			tx.exec(`DELETE FROM profile_encoders WHERE user = ?`, id)
			for encoder, file := range p.Encoders {
				if !slices.Contains(stored, encoder) {
					tx.exec(`INSERT INTO encoders VALUES (?, ?)`, encoder, file)
				}
				tx.exec(`INSERT INTO profile_encoders VALUES (?, ?)`, id, encoder)
			}
			tx.dropUnusedEncoders()
		}
		for _, e := range events {
			text, _ := json.Marshal(e) // an Event holds nothing that can fail
			tx.exec(`INSERT INTO events (user, time_ms, event) VALUES (?, ?, ?)`, id, e.Time.UnixMilli(), string(text))
		}
		if len(events) > 0 {
			tx.exec(`DELETE FROM events WHERE user = ?1 AND seq <=
				(SELECT seq FROM events WHERE user = ?1 ORDER BY seq DESC LIMIT 1 OFFSET ?2)`, id, maxEvents)
		}
	}))
}

func (tx *transaction) dropUnusedEncoders() {
	tx.exec(`DELETE FROM encoders WHERE id NOT IN (SELECT encoder FROM profile_encoders)`)
}

// State returns a user's engine state, or nil if there is none.
func (s *Store) State(user string) ([]byte, error) {
	// SQLite checks its own structure, but not what a value holds.
	return first(query(s, func(rows *sql.Rows, state *[]byte) error {
		var crc uint32
		if err := rows.Scan(&crc, state); err != nil {
			return err
		}
		if crc != crc32.ChecksumIEEE(*state) {
			return fmt.Errorf("%w: a profile fails its checksum", errDamaged)
		}
		return nil
	}, `SELECT crc, state FROM profiles WHERE user = ?`, user))
}

// Encoder returns the weight file of that ID.
func (s *Store) Encoder(id string) ([]byte, error) {
	file, err := first(query(s, column[[]byte], `SELECT file FROM encoders WHERE id = ?`, id))
	if file == nil && err == nil {
		return nil, fmt.Errorf("the store has no encoder %q", id)
	}
	return file, err
}

// Events returns a user's newest events in the order they were saved, or all if limit is zero.
func (s *Store) Events(user string, limit int) ([]api.Event, error) {
	if limit <= 0 {
		limit = maxEvents
	}
	events, err := query(s, func(rows *sql.Rows, e *api.Event) error {
		var text []byte
		if err := rows.Scan(&text); err != nil {
			return err
		}
		return json.Unmarshal(text, e)
	}, `SELECT event FROM events WHERE user = ? ORDER BY seq DESC LIMIT ?`, user, limit)
	slices.Reverse(events)
	return events, err
}

// Expire deletes everyone's events from before a time.
func (s *Store) Expire(before time.Time) error {
	_, err := s.db.Exec(`DELETE FROM events WHERE time_ms < ?`, before.UnixMilli())
	return s.explain(err)
}

// Item returns a named value, or nil if there is none.
func (s *Store) Item(user, name string) ([]byte, error) {
	return first(query(s, column[[]byte], `SELECT value FROM items WHERE user = ? AND name = ?`, user, name))
}

// SetItem stores a named value, or deletes it if the value is empty.
func (s *Store) SetItem(user, name string, value []byte) (err error) {
	if len(value) == 0 {
		_, err = s.db.Exec(`DELETE FROM items WHERE user = ? AND name = ?`, user, name)
	} else {
		_, err = s.db.Exec(`REPLACE INTO items VALUES (?, ?, ?)`, user, name, value)
	}
	return s.explain(err)
}

// ItemNames lists in order the names that start with prefix.
func (s *Store) ItemNames(user, prefix string) ([]string, error) {
	return query(s, column[string], `SELECT name FROM items WHERE user = ?1 AND substr(name, 1, length(?2)) = ?2 ORDER BY name`, user, prefix)
}

// Forget erases all that is held about a user.
func (s *Store) Forget(user string) error {
	err := s.transact(func(tx *transaction) {
		tx.exec(`DELETE FROM users WHERE id = ?`, user)
		for _, table := range []string{"profiles", "profile_encoders", "events", "items"} {
			tx.exec(`DELETE FROM `+table+` WHERE user = ?`, user)
		}
		tx.dropUnusedEncoders()
	})
	if err == nil {
		// Rewriting the file also drops any stale copy of a row in the unused part of a live page.
		_, err = s.db.Exec(`VACUUM`)
	}
	return s.explain(err)
}

func first(values [][]byte, err error) ([]byte, error) {
	if len(values) == 0 {
		return nil, err
	}
	return values[0], err
}
