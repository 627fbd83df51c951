package db

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// ErrNoRows is what [One] returns when nothing matches.
var ErrNoRows = sql.ErrNoRows

// Querier is a *DB or a *Tx.
type Querier interface {
	session() session
}

type session struct {
	link
	dialect Dialect
}

// bind turns a query and its arguments into what the driver takes.
func (s session) bind(query string, args []any) (string, []any, error) {
	bound := make([]any, len(args))
	for i, arg := range args {
		bound[i] = arg
		switch arg := arg.(type) {
		case time.Time:
			bound[i] = micros(arg)
		case reason.Reason:
			bound[i] = arg.Stored()
		case []byte:
		default:
			if s.dialect == SQLite && reflect.ValueOf(arg).Kind() == reflect.Slice {
				list, err := json.Marshal(arg)
				if err != nil {
					return "", nil, fmt.Errorf("encode argument %d: %w", i+1, err)
				}
				bound[i] = string(list)
			}
		}
	}
	if s.dialect == SQLite {
		query = forSQLite(query)
	}
	return query, bound, nil
}

// Each calls fn with every row of a query, holding one in memory at a time.
// T is a struct whose fields match the columns by name, or the type of a single column.
// Inside a transaction, fn must not run another query.
func Each[T any](ctx context.Context, q Querier, fn func(T) error, query string, args ...any) error {
	s := q.session()
	query, args, err := s.bind(query, args)
	if err != nil {
		return err
	}
	tellWatcher(ctx, query, args)
	return s.query(ctx, query, args, scanInto(fn))
}

type watchKey struct{}

// Watch returns a context in which [Each], [EachSharded], [All] and [One] tell of each query as the driver gets it.
// It is for looking at plans.
func Watch(ctx context.Context, watch func(query string, args []any)) context.Context {
	return context.WithValue(ctx, watchKey{}, watch)
}

func tellWatcher(ctx context.Context, query string, args []any) {
	if watch, ok := ctx.Value(watchKey{}).(func(string, []any)); ok {
		watch(query, args)
	}
}

// ByShard is ids, by the shard key that they are under.
type ByShard map[int64][]int64

// Add adds an id.
func (s ByShard) Add(shardKey, id int64) { s[shardKey] = append(s[shardKey], id) }

// EachSharded runs a query for each shard key in order, with that as $1 and its ids as $2, and in a
// writing transaction all in one round trip. Citus locks rows only in a query that is about one key.
func EachSharded[T any, ID int64 | string](ctx context.Context, q Querier, fn func(T) error, query string, ids map[int64][]ID) error {
	s := q.session()
	for i, key := range slices.Sorted(maps.Keys(ids)) {
		run := s.sendQuery
		if i == len(ids)-1 {
			run = s.query
		}
		bound, args, err := s.bind(query, []any{key, ids[key]})
		if err != nil {
			return err
		}
		tellWatcher(ctx, bound, args)
		if err := run(ctx, bound, args, scanInto(fn)); err != nil {
			return err
		}
	}
	return nil
}

// All returns every row of a query.
func All[T any](ctx context.Context, q Querier, query string, args ...any) ([]T, error) {
	all := []T{}
	err := Each(ctx, q, collect(&all), query, args...)
	return all, err
}

// One returns the row of a query, or ErrNoRows.
func One[T any](ctx context.Context, q Querier, query string, args ...any) (T, error) {
	var zero T
	all, err := All[T](ctx, q, query, args...)
	if err != nil {
		return zero, err
	}
	if len(all) == 0 {
		return zero, ErrNoRows
	}
	return all[0], nil
}

// OrMissing replaces ErrNoRows with the caller's own error.
func OrMissing(err, missing error) error {
	if errors.Is(err, ErrNoRows) {
		return missing
	}
	return err
}

func collect[T any](all *[]T) func(T) error {
	return func(row T) error {
		*all = append(*all, row)
		return nil
	}
}

func scanInto[T any](fn func(T) error) reader {
	return func(columns []string, rows resultRows) error {
		var row, blank T
		targets, err := scanTargets(reflect.ValueOf(&row).Elem(), columns)
		if err != nil {
			return err
		}
		for rows.Next() {
			row = blank
			if err := rows.Scan(targets...); err != nil {
				return fmt.Errorf("scan a row into %T: %w", row, err)
			}
			if err := fn(row); err != nil {
				return err
			}
		}
		return nil
	}
}
