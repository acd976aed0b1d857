// Package store keeps consent, profiles and events in one SQLite file that only its owner can read.
//
// It uses a rollback journal, not a write-ahead log, and overwrites what it deletes, so that
// between transactions no file holds an old copy of anything.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// FileName is the database's name in its folder.
const FileName = "stillme.db"

// busyWait lets a one-off command on the same store finish.
const busyWait = 3 * time.Second

// ErrInUse means that another process holds the store.
var ErrInUse = errors.New("another stillme is already using the store")

var errDamaged = errors.New("damaged")

// migrations[i] takes the schema from version i to i+1. A released step never changes.
var migrations = []string{`
	CREATE TABLE users (
		id          TEXT PRIMARY KEY,
		name        TEXT NOT NULL,
		agreed_ms   INTEGER NOT NULL,
		notice      INTEGER NOT NULL,
		mode        TEXT NOT NULL,
		sensitivity TEXT NOT NULL,
		keystrokes  INTEGER NOT NULL
	) STRICT;
	CREATE TABLE profiles (user TEXT PRIMARY KEY, crc INTEGER NOT NULL, state BLOB NOT NULL) STRICT;
	CREATE TABLE encoders (id TEXT PRIMARY KEY, file BLOB NOT NULL) STRICT;
	CREATE TABLE profile_encoders (user TEXT NOT NULL, encoder TEXT NOT NULL, PRIMARY KEY (user, encoder)) STRICT;
	CREATE TABLE events (seq INTEGER PRIMARY KEY, user TEXT NOT NULL, time_ms INTEGER NOT NULL, event TEXT NOT NULL) STRICT;
	CREATE INDEX events_by_user ON events (user, seq);
	CREATE TABLE items (user TEXT NOT NULL, name TEXT NOT NULL, value BLOB NOT NULL, PRIMARY KEY (user, name)) STRICT;
`}

// A Store is an open database. It is safe for concurrent use.
type Store struct {
	db   *sql.DB
	path string
	lock *flock.Flock
}

// Open opens the store in dir, making it if need be, and holds it against other processes.
func Open(dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		err = makePrivate(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("preparing the store's folder: %w", err)
	}
	s := &Store{path: filepath.Join(dir, FileName), lock: flock.New(filepath.Join(dir, "stillme.lock"))}
	ctx, cancel := context.WithTimeout(context.Background(), busyWait)
	defer cancel()
	if _, err := s.lock.TryLockContext(ctx, 20*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("%w in %s", ErrInUse, dir)
	} else if err != nil {
		return nil, s.explain(err)
	}
	if err := s.open(); err != nil {
		s.Close()
		return nil, s.explain(err)
	}
	return s, nil
}

func (s *Store) open() error {
	// SQLite would make the file readable by all. Its journal copies the file's permissions.
	f, err := os.OpenFile(s.path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	f.Close()
	dsn := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(s.path), "/"), RawQuery: url.Values{
		"_pragma": {"busy_timeout(3000)", "secure_delete(on)", "synchronous(full)", "temp_store(memory)", "cache_size(-128)"},
	}.Encode()}
	if s.db, err = sql.Open("sqlite", dsn.String()); err != nil {
		return err
	}
	s.db.SetMaxOpenConns(1)
	var verdict string
	if err := s.db.QueryRow(`PRAGMA quick_check(1)`).Scan(&verdict); err != nil {
		return err
	}
	if verdict != "ok" {
		return fmt.Errorf("%w: %s", errDamaged, strings.Join(strings.Fields(verdict), " "))
	}
	return s.migrate(migrations)
}

func (s *Store) migrate(steps []string) error {
	var version int
	if err := s.db.QueryRow(`PRAGMA user_version`).Scan(&version); err != nil {
		return err
	}
	if version < 0 || version > len(steps) {
		return fmt.Errorf("a newer stillme wrote it (schema %d, and this one knows %d); upgrade stillme", version, len(steps))
	}
	for ; version < len(steps); version++ {
		err := s.transact(func(tx *transaction) {
			tx.exec(steps[version])
			tx.exec(fmt.Sprintf(`PRAGMA user_version = %d`, version+1))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Close lets go of the store.
func (s *Store) Close() error {
	var err error
	if s.db != nil {
		err = s.db.Close()
	}
	return errors.Join(err, s.lock.Unlock())
}

// A transaction skips every statement after the first that fails.
type transaction struct {
	*sql.Tx
	err error
}

func (tx *transaction) exec(query string, args ...any) {
	if tx.err == nil {
		_, tx.err = tx.Exec(query, args...)
	}
}

func (s *Store) transact(f func(*transaction)) error {
	raw, err := s.db.Begin()
	if err != nil {
		return err
	}
	tx := &transaction{Tx: raw}
	if f(tx); tx.err != nil {
		_ = raw.Rollback() // SQLite has rolled back already after some errors
		return tx.err
	}
	return raw.Commit()
}

// query scans each row of a result with scan.
func query[T any](s *Store, scan func(*sql.Rows, *T) error, text string, args ...any) ([]T, error) {
	rows, err := s.db.Query(text, args...)
	if err != nil {
		return nil, s.explain(err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var v T
		if err := scan(rows, &v); err != nil {
			return nil, s.explain(err)
		}
		all = append(all, v)
	}
	return all, s.explain(rows.Err())
}

// column is the scan function for a result of one column.
func column[T any](rows *sql.Rows, v *T) error { return rows.Scan(v) }

// explain names the file, and the cure for the faults that have one.
func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	code := 0
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		code = e.Code() & 0xff // without the extended part
	}
	switch {
	case code == sqlite3.SQLITE_FULL:
		return fmt.Errorf("cannot write to %s because the disk is full; free some space", s.path)
	case code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB || errors.Is(err, errDamaged):
		return fmt.Errorf("the store %s is damaged and was left as it is (%w); restore it from a backup, or move it away to start again", s.path, err)
	}
	return fmt.Errorf("store %s: %w", s.path, err)
}
