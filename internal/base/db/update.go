package db

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Update saves a record over the row that has the same values in the key's columns.
// On PostgreSQL it is sent later, as [ExecSet] is.
func Update[T any](ctx context.Context, tx *Tx, table string, row T, key ...string) error {
	u := rowUpdate{table: table}
	value := reflect.ValueOf(row)
	for _, c := range recordOf(value.Type()).stored {
		if err := u.add(c, value, slices.Contains(key, c.name)); err != nil {
			return err
		}
	}
	return u.send(ctx, tx, nil)
}

// rowUpdate is an UPDATE of one row. Its key is in plain parameters, from which Citus finds the one shard.
type rowUpdate struct {
	table                   string
	assignments, conditions []string
	args                    []any
}

func (u *rowUpdate) add(c column, row reflect.Value, isKey bool) error {
	arg, err := c.value(row)
	if err != nil {
		return err
	}
	if isKey {
		u.conditions = append(u.conditions, u.equal(c.name, arg))
	} else {
		u.assignments = append(u.assignments, u.equal(c.name, arg))
	}
	return nil
}

func (u *rowUpdate) equal(name string, arg any) string {
	u.args = append(u.args, arg)
	return name + " = $" + strconv.Itoa(len(u.args))
}

func (u *rowUpdate) send(ctx context.Context, tx *Tx, check rowCountCheck) error {
	if len(u.assignments) == 0 {
		return nil
	}
	query := fmt.Sprintf("UPDATE %s SET %s WHERE %s", u.table, strings.Join(u.assignments, ", "), strings.Join(u.conditions, " AND "))
	if tx.dialect == SQLite {
		query = forSQLite(query)
	}
	return tx.link.send(ctx, query, u.args, check)
}
