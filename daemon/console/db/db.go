// Package db stores the console's data in SQLite or PostgreSQL. Every query is
// written once, in the SQL that both share; only opening and committing differ.
package db

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib" // the "pgx" driver
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

//go:embed migrations
var migrations embed.FS

// ErrNotFound is returned for a row that does not exist.
var ErrNotFound = errors.New("not found")

// A Refusal says, in words for the user, why a change was not allowed.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// A DB is safe for concurrent use, and on PostgreSQL by several processes.
type DB struct{ backend }

type backend interface {
	querier
	// transact runs fn atomically, and returns once its changes are durable.
	transact(ctx context.Context, fn func(querier) error) error
	// scrub removes the remains of deleted rows from disk, as far as the backend can.
	scrub(ctx context.Context) error
	Close() error
}

type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Open opens a postgres:// URL, or a SQLite file named by its path or a
// sqlite: URL, and brings the schema up to date.
func Open(ctx context.Context, url string) (*DB, error) {
	var b backend
	var err error
	switch scheme, _, isURL := strings.Cut(url, "://"); {
	case isURL && (scheme == "postgres" || scheme == "postgresql"):
		b, err = openPostgres(ctx, url)
	case isURL && scheme != "sqlite":
		err = fmt.Errorf("%s:// is not supported: give a postgres:// URL or the path of a SQLite file", scheme)
	default:
		b, err = openSQLite(ctx, strings.TrimPrefix(strings.TrimPrefix(url, "sqlite:"), "//"))
	}
	if err != nil {
		return nil, fmt.Errorf("opening the console's database: %w", err)
	}
	return &DB{b}, nil
}

// Ping checks that the database answers.
func (d *DB) Ping(ctx context.Context) error {
	_, err := readOne(ctx, d, scalar[int], `SELECT 1`)
	return err
}

func migrate(ctx context.Context, dialect goose.Dialect, pool *sql.DB, options ...goose.ProviderOption) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, pool, files, append(options, goose.WithTableName("console_version"))...)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err == nil && current > known {
		return fmt.Errorf("a newer stillme wrote it (schema %d; this one knows %d): upgrade this console", current, known)
	}
	return err
}

type postgres struct{ *sql.DB }

// postgresConnections lets five replicas share PostgreSQL's default limit of 100.
const postgresConnections = 16

func openPostgres(ctx context.Context, url string) (backend, error) {
	pool, err := sql.Open("pgx", url)
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(postgresConnections)
	pool.SetMaxIdleConns(postgresConnections)
	// Replicas that start together migrate in turn.
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err == nil {
		err = migrate(ctx, goose.DialectPostgres, pool, goose.WithSessionLocker(locker))
	}
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return postgres{pool}, nil
}

func (p postgres) transact(ctx context.Context, fn func(querier) error) error {
	t, err := p.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := fn(t); err != nil {
		_ = t.Rollback() // err is the news; a failed rollback discards the connection
		return err
	}
	return t.Commit()
}

// scrub is left to autovacuum: VACUUM FULL would stop a running exam.
func (postgres) scrub(context.Context) error { return nil }
