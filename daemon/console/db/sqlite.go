package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the "sqlite" driver
)

// sqlite reads through a pool and writes through one goroutine, which commits
// all the transactions that are waiting with a single fsync.
type sqlite struct {
	*prepared
	writer *prepared
	jobs   chan *job
	stop   chan struct{}
	done   chan struct{}
}

type job struct {
	fn    func(querier) error
	alone bool // outside any transaction
	err   error
	done  chan struct{}
}

const (
	sqliteReaders = 4
	largestGroup  = 256
)

func openSQLite(ctx context.Context, path string) (backend, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// SQLite gives its journal the permissions of the main file. Closing a file
	// drops the process's locks on it, so one that exists is not opened here.
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		f.Close()
	} else if !os.IsExist(err) {
		return nil, err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_busy_timeout=10000&_journal_mode=WAL&_synchronous=FULL&_foreign_keys=1" +
			"&_pragma=secure_delete(1)&_pragma=temp_store(memory)&_pragma=cache_size(-16000)"}
	open := func(connections int) (*prepared, error) {
		pool, err := sql.Open("sqlite", uri.String())
		if err != nil {
			return nil, err
		}
		pool.SetMaxOpenConns(connections)
		pool.SetMaxIdleConns(connections)
		return &prepared{pool: pool}, nil
	}
	s := &sqlite{jobs: make(chan *job), stop: make(chan struct{}), done: make(chan struct{})}
	if s.prepared, err = open(sqliteReaders); err != nil {
		return nil, err
	}
	if s.writer, err = open(1); err != nil {
		return nil, errors.Join(err, s.pool.Close())
	}
	go s.serve()
	if err := migrate(ctx, goose.DialectSQLite3, s.pool); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), s.Close())
	}
	return s, nil
}

func (s *sqlite) transact(ctx context.Context, fn func(querier) error) error {
	return s.submit(ctx, &job{fn: fn})
}

func (s *sqlite) scrub(ctx context.Context) error {
	return s.submit(ctx, &job{alone: true, fn: func(querier) error { return s.run("PRAGMA wal_checkpoint(TRUNCATE)") }})
}

func (s *sqlite) submit(ctx context.Context, j *job) error {
	j.done = make(chan struct{})
	select {
	case s.jobs <- j:
		<-j.done
		return j.err
	case <-s.stop:
		return sql.ErrConnDone
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *sqlite) serve() {
	defer close(s.done)
	var next *job
	for {
		if next == nil {
			select {
			case next = <-s.jobs:
			case <-s.stop:
				return
			}
		}
		if next.alone {
			next.err = next.fn(s.writer)
			close(next.done)
			next = nil
		} else {
			next = s.commitGroup(next)
		}
	}
}

// commitGroup runs j and the jobs queued behind it in one transaction, each
// under a savepoint. It returns a job that it took but could not include.
func (s *sqlite) commitGroup(j *job) (left *job) {
	var group []*job
	err := s.run("BEGIN IMMEDIATE")
	for j != nil && !j.alone {
		group = append(group, j)
		if err == nil {
			err = s.run("SAVEPOINT job")
		}
		if err == nil {
			if j.err = j.fn(s.writer); j.err != nil {
				err = s.run("ROLLBACK TO job")
			}
			err = errors.Join(err, s.run("RELEASE job"))
		}
		j = nil
		if err == nil && len(group) < largestGroup {
			select {
			case j = <-s.jobs:
			default:
			}
		}
	}
	if err == nil {
		err = s.run("COMMIT")
	}
	if err != nil {
		_ = s.run("ROLLBACK") // fails if SQLite already rolled back, as on a full disk
	}
	for _, member := range group {
		if member.err == nil {
			member.err = err
		}
		close(member.done)
	}
	return j
}

func (s *sqlite) run(statement string) error {
	_, err := s.writer.ExecContext(context.Background(), statement)
	return err
}

func (s *sqlite) Close() error {
	close(s.stop)
	<-s.done
	return errors.Join(s.pool.Close(), s.writer.pool.Close())
}

// prepared parses each query once. It ignores cancellation, because
// interrupting one statement would abort the whole group's transaction.
type prepared struct {
	pool       *sql.DB
	statements sync.Map // query → *sql.Stmt
}

func (p *prepared) statement(query string) (*sql.Stmt, error) {
	if s, ok := p.statements.Load(query); ok {
		return s.(*sql.Stmt), nil
	}
	s, err := p.pool.Prepare(query)
	if err == nil {
		p.statements.Store(query, s)
	}
	return s, err
}

func (p *prepared) ExecContext(_ context.Context, query string, args ...any) (sql.Result, error) {
	s, err := p.statement(query)
	if err != nil {
		return nil, err
	}
	return s.Exec(args...)
}

func (p *prepared) QueryContext(_ context.Context, query string, args ...any) (*sql.Rows, error) {
	s, err := p.statement(query)
	if err != nil {
		return nil, err
	}
	return s.Query(args...)
}
