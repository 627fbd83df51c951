package db

import (
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"strings"
	"sync"
)

const (
	// maxChunk is the most records that SQLite gets in one statement.
	maxChunk = 64
	// largeSet is the size from which it is worth preparing a statement for one set alone.
	largeSet = 16 * maxChunk
)

// bindValues gives SQLite the set in chunks. Their sizes are powers of two, so that few statements need preparing.
func (r record) bindValues(query string, rows reflect.Value, run func(string, []any) error) error {
	if rows.Len() >= largeSet {
		whole := rows.Len() - rows.Len()%maxChunk
		if err := r.bindLarge(query, rows.Slice(0, whole), run); err != nil {
			return err
		}
		rows = rows.Slice(whole, rows.Len())
	}
	for rows.Len() > 0 {
		size := min(maxChunk, 1<<(bits.Len(uint(rows.Len()))-1))
		args, err := appendValues(nil, r.stored, rows.Slice(0, size))
		if err != nil {
			return err
		}
		if err := run(r.withValues(chunk{query, rows.Type(), size}), args); err != nil {
			return err
		}
		rows = rows.Slice(size, rows.Len())
	}
	return nil
}

// bindLarge takes whole chunks. A column that is the same in every record is bound once
// for each chunk: half of a bulk load's columns are, and binding costs as much as inserting.
func (r record) bindLarge(query string, rows reflect.Value, run func(string, []any) error) error {
	var shared, varying []column
	for i, c := range r.stored {
		if i > 0 && c.sameIn(rows) { // VALUES needs one column at least
			shared = append(shared, c)
		} else {
			varying = append(varying, c)
		}
	}
	query = withTable(query, shared, varying, maxChunk)
	args, err := appendValues(nil, shared, rows.Slice(0, 1))
	if err != nil {
		return err
	}
	for start := 0; start < rows.Len(); start += maxChunk {
		args, err = appendValues(args[:len(shared)], varying, rows.Slice(start, start+maxChunk))
		if err != nil {
			return err
		}
		if err := run(query, args); err != nil {
			return err
		}
	}
	return nil
}

// sameIn reports whether every row has the same value in the column. JSON and bytes count as the same only if all are empty.
func (c column) sameIn(rows reflect.Value) bool {
	first := rows.Index(0).FieldByIndex(c.index)
	for i := range rows.Len() {
		var same bool
		switch field := rows.Index(i).FieldByIndex(c.index); c.form {
		case asInteger:
			same = field.Int() == first.Int()
		case asText:
			same = textIn(field) == textIn(first)
		case asBoolean:
			same = field.Bool() == first.Bool()
		case asTime:
			same = timeIn(field).Equal(timeIn(first))
		case asBytes, asJSON:
			same = field.IsZero()
		}
		if !same {
			return false
		}
	}
	return true
}

// appendValues adds what is stored for the columns, row after row.
func appendValues(args []any, columns []column, rows reflect.Value) ([]any, error) {
	args = slices.Grow(args, len(columns)*rows.Len())
	for i := range rows.Len() {
		row := rows.Index(i)
		for _, c := range columns {
			value, err := c.value(row)
			if err != nil {
				return nil, err
			}
			args = append(args, value)
		}
	}
	return args, nil
}

type chunk struct {
	query string
	set   reflect.Type
	size  int
}

var chunkQueries sync.Map // bounded, because queries are assembled from constants

func (r record) withValues(c chunk) string {
	if done, ok := chunkQueries.Load(c); ok {
		return done.(string)
	}
	query := withTable(c.query, nil, r.stored, c.size)
	chunkQueries.Store(c, query)
	return query
}

// withTable writes {set} out for SQLite. Its parameters are the shared columns, and then the varying ones of each row.
func withTable(query string, shared, varying []column, rows int) string {
	var names []string
	for _, c := range shared {
		names = append(names, "? AS "+c.name)
	}
	for i, c := range varying {
		names = append(names, fmt.Sprintf("column%d AS %s", i+1, c.name))
	}
	row := "(?" + strings.Repeat(", ?", len(varying)-1) + ")"
	values := row + strings.Repeat(", "+row, rows-1)
	return strings.Replace(forSQLite(query), "{set}", "(SELECT "+strings.Join(names, ", ")+" FROM (VALUES "+values+")) AS given", 1)
}
