package db

import "context"

// A tx is a transaction that remembers its first error and then does nothing,
// so that a change reads as a list of steps.
type tx struct {
	ctx context.Context
	q   querier
	err error
}

func (d *DB) write(ctx context.Context, change func(*tx)) error {
	return d.transact(ctx, func(q querier) error {
		t := tx{ctx: ctx, q: q}
		change(&t)
		return t.err
	})
}

// exec runs a statement and returns how many rows it changed.
func (t *tx) exec(query string, args ...any) (rows int64) {
	if t.err != nil {
		return 0
	}
	result, err := t.q.ExecContext(t.ctx, query, args...)
	if err == nil {
		rows, err = result.RowsAffected()
	}
	t.err = err
	return rows
}

// require fails the transaction with err unless ok.
func (t *tx) require(ok bool, err error) {
	if t.err == nil && !ok {
		t.err = err
	}
}

// change runs one statement that must find its row.
func (d *DB) change(ctx context.Context, query string, args ...any) error {
	return d.write(ctx, func(t *tx) { t.require(t.exec(query, args...) > 0, ErrNotFound) })
}

// A columns function lists where a row's columns go.
type columns[T any] func(*T) []any

func scalar[T any](v *T) []any { return []any{v} }

func readAll[T any](ctx context.Context, q querier, into columns[T], query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		all = append(all, *new(T))
		if err := rows.Scan(into(&all[len(all)-1])...); err != nil {
			return nil, err
		}
	}
	return all, rows.Err()
}

func readOne[T any](ctx context.Context, q querier, into columns[T], query string, args ...any) (row T, err error) {
	all, err := readAll(ctx, q, into, query, args...)
	if err != nil {
		return row, err
	}
	if len(all) == 0 {
		return row, ErrNotFound
	}
	return all[0], nil
}

func txAll[T any](t *tx, into columns[T], query string, args ...any) (rows []T) {
	if t.err == nil {
		rows, t.err = readAll(t.ctx, t.q, into, query, args...)
	}
	return rows
}

func txOne[T any](t *tx, into columns[T], query string, args ...any) (row T) {
	if t.err == nil {
		row, t.err = readOne(t.ctx, t.q, into, query, args...)
	}
	return row
}

// null stores an empty reference as NULL.
func null(id string) any {
	if id == "" {
		return nil
	}
	return id
}
