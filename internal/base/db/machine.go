package db

import (
	"context"
	"fmt"
	"reflect"
	"slices"
)

// Machine is the table of transitions of one kind of record: each status, and
// those that may follow it. A status with no entry is final.
type Machine[S ~string] map[S][]S

// Allows reports whether a record may move from one status to another.
func (m Machine[S]) Allows(from, to S) bool { return slices.Contains(m[from], to) }

// Final reports whether nothing follows a status.
func (m Machine[S]) Final(status S) bool { return len(m[status]) == 0 }

// Advance saves a record, which has id and status columns, provided that its
// stored status is still from and m allows the step. Staying put is allowed.
// Callers lock the row and decide first, so a failure here is a bug, not a refusal.
// On PostgreSQL it is sent later, as [ExecSet] is.
func Advance[T any, S ~string](ctx context.Context, tx *Tx, table string, m Machine[S], from S, row T) error {
	return advance(ctx, tx, table, m, from, reflect.ValueOf(row), func(column) bool { return true })
}

// Amend is Advance for a caller who has the record as it is stored. It writes only what
// differs, which spares the other columns' indexes. The two must share nothing that was changed in place.
func Amend[T any, S ~string](ctx context.Context, tx *Tx, table string, m Machine[S], stored, row T) error {
	before, after := reflect.ValueOf(stored), reflect.ValueOf(row)
	from := S(before.FieldByIndex(recordOf(before.Type()).byName["status"].index).String())
	return advance(ctx, tx, table, m, from, after, func(c column) bool {
		was, is := before.FieldByIndex(c.index), after.FieldByIndex(c.index)
		if c.form == asJSON || c.form == asBytes {
			return !reflect.DeepEqual(was.Interface(), is.Interface())
		}
		return !was.Equal(is)
	})
}

func advance[S ~string](ctx context.Context, tx *Tx, table string, m Machine[S], from S, row reflect.Value, changed func(column) bool) error {
	r := recordOf(row.Type())
	id := row.FieldByIndex(r.byName["id"].index).Int()
	to := S(row.FieldByIndex(r.byName["status"].index).String())
	if from != to && !m.Allows(from, to) {
		return fmt.Errorf("%s %d cannot go from %s to %s", table, id, from, to)
	}
	u := rowUpdate{table: table}
	u.conditions = []string{u.equal("id", id), u.equal("status", string(from))}
	for _, c := range r.stored {
		// The leader never changes, and is part of a sharded table's key.
		isKey := c.name == "leader_id"
		isWritten := c.name != "id" && changed(c)
		if !isKey && !isWritten {
			continue
		}
		if err := u.add(c, row, isKey); err != nil {
			return err
		}
	}
	return u.send(ctx, tx, func(rows int64) error {
		if rows != 1 {
			return fmt.Errorf("%s %d is no longer %s", table, id, from)
		}
		return nil
	})
}
