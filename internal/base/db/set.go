package db

import (
	"context"
	"fmt"
	"reflect"
	"strings"
)

// Insert adds records to a table.
func Insert[T any](ctx context.Context, tx *Tx, table string, rows ...T) error {
	names := recordOf(reflect.TypeFor[T]()).names()
	return ExecSet(ctx, tx, "INSERT INTO "+table+" ("+names+") SELECT "+names+" FROM {set}", rows)
}

// InsertNew is like Insert, but skips records whose unique key is there already.
func InsertNew[T any](ctx context.Context, tx *Tx, table string, rows ...T) error {
	names := recordOf(reflect.TypeFor[T]()).names()
	return ExecSet(ctx, tx, "INSERT INTO "+table+" ("+names+") SELECT "+names+" FROM {set} WHERE true ON CONFLICT DO NOTHING", rows)
}

// ExecSet runs a statement in which {set} stands for a table named "given" that
// holds the records in set. The statement has no other parameters.
//
// On PostgreSQL it is sent with the transaction's next query or its commit. That later
// call returns its error, and a lock that it takes is not held until then.
func ExecSet[T any](ctx context.Context, tx *Tx, query string, set []T) error {
	return bindSet(tx.dialect, query, set, func(query string, args []any) error { return tx.link.send(ctx, query, args, nil) })
}

// AllSet is like ExecSet for a statement that returns rows, and runs at once.
func AllSet[R, T any](ctx context.Context, q Querier, query string, set []T) (all []R, err error) {
	s := q.session()
	err = bindSet(s.dialect, query, set, func(query string, args []any) error {
		return s.query(ctx, query, args, scanInto(collect(&all)))
	})
	return all, err
}

// bindSet calls run with the statements that it takes to cover the set.
func bindSet[T any](dialect Dialect, query string, set []T, run func(query string, args []any) error) error {
	if len(set) == 0 {
		return nil
	}
	r, rows := recordOf(reflect.TypeFor[T]()), reflect.ValueOf(set)
	if dialect == Postgres {
		return r.bindArrays(query, rows, run)
	}
	return r.bindValues(query, rows, run)
}

// bindArrays gives PostgreSQL the whole set, as one array for each column.
func (r record) bindArrays(query string, rows reflect.Value, run func(string, []any) error) (err error) {
	arrays := make([]any, len(r.stored))
	for i, c := range r.stored {
		switch c.form {
		case asInteger, asTime:
			arrays[i], err = arrayOf[int64](c, rows)
		case asBoolean:
			arrays[i], err = arrayOf[bool](c, rows)
		case asBytes:
			arrays[i], err = arrayOf[[]byte](c, rows)
		case asText, asJSON:
			arrays[i], err = arrayOf[string](c, rows)
		}
		if err != nil {
			return err
		}
	}
	parameters := r.list(func(position int, c column) string { return fmt.Sprintf("$%d::%s[]", position, c.form) })
	return run(strings.Replace(query, "{set}", "unnest("+parameters+") AS given("+r.names()+")", 1), arrays)
}

// arrayOf is typed because the driver would plan each element of a []any anew.
func arrayOf[V any](c column, rows reflect.Value) ([]V, error) {
	array := make([]V, rows.Len())
	for i := range array {
		value, err := c.value(rows.Index(i))
		if err != nil {
			return nil, err
		}
		array[i] = value.(V)
	}
	return array, nil
}
