package db

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/stoewer/go-strcase"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// A record is a struct whose exported fields are a table's columns, named in
// snake case unless a tag such as `db:"sheet_id"` names the column. A field tagged `db:"-"`
// is not stored, but is filled if a query has a column of its name.
// A reason is stored as text that keeps its code. Maps, slices and other structs are stored as JSON text.
type record struct {
	stored []column
	byName map[string]column
}

type column struct {
	name  string
	index []int
	form  form
}

// form is how a Go value is stored, named by its PostgreSQL type.
type form string

const (
	asInteger form = "bigint"
	asBoolean form = "boolean"
	asText    form = "text"
	asBytes   form = "bytea"
	asTime    form = "int8"
	asJSON    form = "varchar"
)

var records sync.Map

var reasonType = reflect.TypeFor[reason.Reason]()

func recordOf(t reflect.Type) record {
	if known, ok := records.Load(t); ok {
		return known.(record)
	}
	r := record{byName: map[string]column{}}
	for _, field := range reflect.VisibleFields(t) {
		if field.Anonymous || !field.IsExported() {
			continue
		}
		tag := field.Tag.Get("db")
		c := column{strcase.SnakeCase(field.Name), field.Index, formOf(field.Type)}
		if tag != "" && tag != "-" {
			c.name = tag
		}
		r.byName[c.name] = c
		if tag != "-" {
			r.stored = append(r.stored, c)
		}
	}
	records.Store(t, r)
	return r
}

func formOf(t reflect.Type) form {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return asTime
	case kind == reflect.Int || kind == reflect.Int64:
		return asInteger
	case kind == reflect.Bool:
		return asBoolean
	case kind == reflect.String, t == reasonType:
		return asText
	case t == reflect.TypeFor[[]byte]():
		return asBytes
	default:
		return asJSON
	}
}

// list joins one piece of SQL for each stored column.
func (r record) list(piece func(position int, c column) string) string {
	pieces := make([]string, len(r.stored))
	for i, c := range r.stored {
		pieces[i] = piece(i+1, c)
	}
	return strings.Join(pieces, ", ")
}

func (r record) names() string { return r.list(func(_ int, c column) string { return c.name }) }

// Columns lists T's stored columns, each prefixed with the table's name or alias.
func Columns[T any](table string) string {
	return recordOf(reflect.TypeFor[T]()).list(func(_ int, c column) string { return table + "." + c.name })
}

// Select begins a query for whole records of a table.
func Select[T any](table string) string { return "SELECT " + Columns[T](table) + " FROM " + table }

// value returns what the database stores for this column of row.
func (c column) value(row reflect.Value) (any, error) {
	field := row.FieldByIndex(c.index)
	switch c.form {
	case asInteger:
		return field.Int(), nil
	case asBoolean:
		return field.Bool(), nil
	case asText:
		return textIn(field), nil
	case asBytes:
		return append([]byte{}, field.Bytes()...), nil // a nil slice would be NULL
	case asTime:
		return micros(timeIn(field)), nil
	default:
		if field.IsZero() {
			return "", nil
		}
		text, err := json.Marshal(field.Interface())
		if err != nil {
			return nil, fmt.Errorf("encode column %s: %w", c.name, err)
		}
		return string(text), nil
	}
}

// timeIn reads a time without the copy that Interface would make.
func timeIn(field reflect.Value) time.Time {
	t, _ := reflect.TypeAssert[time.Time](field)
	return t
}

func textIn(field reflect.Value) string {
	if field.Kind() == reflect.String {
		return field.String()
	}
	r, _ := reflect.TypeAssert[reason.Reason](field)
	return r.Stored()
}

func scanTargets(row reflect.Value, names []string) ([]any, error) {
	if form := formOf(row.Type()); row.Kind() != reflect.Struct || form != asJSON {
		return []any{scanTarget(row, form)}, nil
	}
	r := recordOf(row.Type())
	targets := make([]any, len(names))
	for i, name := range names {
		c, ok := r.byName[name]
		if !ok {
			return nil, fmt.Errorf("%s has no field for column %s", row.Type(), name)
		}
		targets[i] = scanTarget(row.FieldByIndex(c.index), c.form)
	}
	return targets, nil
}

func scanTarget(field reflect.Value, f form) any {
	target := field.Addr().Interface()
	switch {
	case f == asTime:
		return (*timeScanner)(target.(*time.Time))
	case field.Type() == reasonType:
		return (*reasonScanner)(target.(*reason.Reason))
	case f == asJSON:
		return jsonScanner{target}
	default:
		return target
	}
}

func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

type timeScanner time.Time

func (t *timeScanner) Scan(src any) error {
	var stored sql.NullInt64
	if err := stored.Scan(src); err != nil {
		return err
	}
	if stored.Int64 == 0 {
		return nil
	}
	*t = timeScanner(time.UnixMicro(stored.Int64).UTC())
	return nil
}

type reasonScanner reason.Reason

func (r *reasonScanner) Scan(src any) error {
	var stored sql.NullString
	if err := stored.Scan(src); err != nil {
		return err
	}
	*r = reasonScanner(reason.FromStored(stored.String))
	return nil
}

type jsonScanner struct{ target any }

func (j jsonScanner) Scan(src any) error {
	var stored sql.NullString
	if err := stored.Scan(src); err != nil {
		return err
	}
	if stored.String == "" {
		return nil
	}
	return json.Unmarshal([]byte(stored.String), j.target)
}
