package db

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// Sizes of a page.
const (
	DefaultPageSize = 100
	MaxPageSize     = 1000
)

// Paging selects a page of a list, and the stretch of time that the list covers.
type Paging struct {
	Since       time.Time // included
	Until       time.Time // not included
	Cursor      string
	Limit       int
	OldestFirst bool
}

// Page is one page of a list.
type Page[T any] struct {
	Items      []T    `json:"items"`
	NextCursor string `json:"next_cursor" doc:"Pass it as cursor, with the same filters, for the next page. Empty on the last page."`
}

// Filter is a conjunction of conditions.
type Filter struct {
	conditions []string
	args       []any
	identity   []any // the arguments that must be the same on every page
}

// And adds a condition, with a ? for each argument.
func (f Filter) And(condition string, args ...any) Filter {
	f.identity = append(slices.Clip(f.identity), args...)
	return f.AsOf(condition, args...)
}

// AsOf is And for a condition on the present time, which may move on between pages.
func (f Filter) AsOf(condition string, args ...any) Filter {
	for i := range args {
		condition = strings.Replace(condition, "?", fmt.Sprintf("$%d", len(f.args)+i+1), 1)
	}
	return Filter{append(slices.Clip(f.conditions), condition), append(slices.Clip(f.args), args...), f.identity}
}

// If adds a condition unless its argument is the zero value, which means "any".
func (f Filter) If(condition string, arg any) Filter {
	if reflect.ValueOf(arg).IsZero() {
		return f
	}
	return f.And(condition, arg)
}

func (f Filter) where() string {
	if len(f.conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(f.conditions, " AND ")
}

// Listing describes a list of records in order of time.
type Listing[T any] struct {
	Select   string
	Time, ID string                     // the columns that order the list; together they are unique
	Position func(T) (time.Time, int64) // a record's values in those columns
}

type cursor struct {
	Time, ID int64
	List     uint32 // checksum of the query, so that a cursor cannot continue another list
}

// Page returns one page. It continues from a key, not an offset, so rows added
// meanwhile neither repeat nor hide others.
func (l Listing[T]) Page(ctx context.Context, q Querier, filter Filter, paging Paging) (Page[T], error) {
	limit := min(paging.Limit, MaxPageSize)
	if limit <= 0 {
		limit = DefaultPageSize
	}
	beyond, direction := "<", "DESC"
	if paging.OldestFirst {
		beyond, direction = ">", "ASC"
	}
	whole := l.within(filter, paging)
	list := crc32.ChecksumIEEE(fmt.Append(nil, whole.conditions, whole.identity, direction))
	if paging.Cursor == "" {
		filter = whole
	} else {
		last, err := readCursor(paging.Cursor, list)
		if err != nil {
			return Page[T]{}, err
		}
		filter = l.within(filter, paging.from(time.UnixMicro(last.Time)))
		filter = filter.And(fmt.Sprintf("(%s, %s) %s (?, ?)", l.Time, l.ID, beyond), last.Time, last.ID)
	}

	order := fmt.Sprintf(" ORDER BY %[1]s %[3]s, %[2]s %[3]s LIMIT $%[4]d", l.Time, l.ID, direction, len(filter.args)+1)
	items, err := All[T](ctx, q, l.Select+filter.where()+order, append(slices.Clip(filter.args), limit+1)...)
	if err != nil {
		return Page[T]{}, fmt.Errorf("read a page: %w", err)
	}
	if len(items) <= limit {
		return Page[T]{Items: items}, nil
	}
	at, id := l.Position(items[limit-1])
	next, err := binary.Append(nil, binary.BigEndian, cursor{micros(at), id, list})
	if err != nil {
		return Page[T]{}, fmt.Errorf("encode the cursor: %w", err)
	}
	return Page[T]{Items: items[:limit], NextCursor: base64.RawURLEncoding.EncodeToString(next)}, nil
}

func (l Listing[T]) within(filter Filter, paging Paging) Filter {
	return filter.If(l.Time+" >= ?", paging.Since.UTC()).If(l.Time+" < ?", paging.Until.UTC())
}

// from narrows the stretch of time to what is left at a cursor. PostgreSQL skips partitions by it.
// There must be only one bound on each side: given two, SQLite may seek by the wider, and read all earlier pages again.
func (p Paging) from(at time.Time) Paging {
	end := at.Add(time.Microsecond)
	switch {
	case p.OldestFirst && at.After(p.Since):
		p.Since = at
	case !p.OldestFirst && (p.Until.IsZero() || end.Before(p.Until)):
		p.Until = end
	}
	return p
}

func readCursor(text string, list uint32) (cursor, error) {
	raw, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil {
		return cursor{}, badCursor()
	}
	var c cursor
	if _, err := binary.Decode(raw, binary.BigEndian, &c); err != nil {
		return cursor{}, badCursor()
	}
	if c.List != list {
		return cursor{}, badCursor()
	}
	return c, nil
}

func badCursor() error {
	return fault.BadField("cursor", foreignCursor.With())
}

// eachPageSize keeps sixteen exports at once within bounds, even if every row has the largest metadata.
const eachPageSize = 250

// EachPage calls each with every page of a list, from the first.
func EachPage[T any](p Paging, list func(Paging) (Page[T], error), each func([]T) error) error {
	p.Limit = eachPageSize
	p.Cursor = ""
	for {
		page, err := list(p)
		if err != nil {
			return err
		}
		if err := each(page.Items); err != nil {
			return err
		}
		if page.NextCursor == "" {
			return nil
		}
		p.Cursor = page.NextCursor
	}
}
