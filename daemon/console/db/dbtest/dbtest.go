// Package dbtest gives tests throw-away databases of both kinds.
package dbtest

import (
	"path/filepath"
	"testing"
)

// Each runs test on a new SQLite file and on a new PostgreSQL server, passing the database's URL.
func Each(t *testing.T, test func(t *testing.T, url string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// SQLite returns the path for a new database.
func SQLite(t testing.TB) string { return filepath.Join(t.TempDir(), "console.db") }
