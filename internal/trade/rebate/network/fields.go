package network

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Fields reads a row of a reply, and keeps the first error that it meets. The networks write the
// same field sometimes as a number and sometimes as a string, so both are read as text.
type Fields struct {
	Row gjson.Result
	Err error
}

// Text returns a field as it was written, or "".
func (f *Fields) Text(name string) string {
	field := f.Row.Get(name)
	if field.Type == gjson.Number {
		return field.Raw
	}
	return Storable(strings.TrimSpace(field.Str))
}

// Tag reads an id that may be absent or 0.
func (f *Fields) Tag(name string) string { return NormalizeTag(f.Text(name)) }

// Yuan reads an amount, which is 0 if absent.
func (f *Fields) Yuan(name string) money.Fen {
	amount, err := money.ParseYuan(cmp.Or(f.Text(name), "0"))
	if err != nil {
		f.reject(name, notAnAmount)
		return 0
	}
	if amount < 0 || amount > MaxAmount {
		f.reject(name, notAnAmount)
		return 0
	}
	return amount
}

// Time reads a Beijing time in a layout. It is the zero time if there is none.
func (f *Fields) Time(name, layout string) time.Time {
	text := f.Text(name)
	if text == "" || text == "--" || text == "0" {
		return time.Time{}
	}
	t, err := time.ParseInLocation(layout, text, clock.Beijing)
	if err != nil {
		f.reject(name, notATime)
	}
	return t.UTC()
}

// RejectStatus records that a field holds a status that we do not know.
func (f *Fields) RejectStatus(name string) { f.reject(name, notAStatus) }

// reject takes an entry whose values are the field's name and its text.
func (f *Fields) reject(name string, problem reason.Entry) {
	if f.Err == nil {
		f.Err = problem.With(reason.Text(name), Excerpt(f.Text(name), 40)).Err()
	}
}

// Excerpt quotes the first characters of a network's text.
func Excerpt(text string, characters int) reason.Reason {
	return reason.Quoted(fmt.Sprintf("%.*s", characters, text))
}

// Finish returns the row that was read. A row with a bad field is marked unknown, so that it goes
// to an operator and does not hold up the rest. Only a row without its ids is an error.
func (f *Fields) Finish(row OrderRow) (OrderRow, error) {
	if row.RowID == "" || row.OrderNo == "" {
		return row, rowWithoutID.With(Excerpt(f.Row.Raw, 200)).Err()
	}
	if f.Err != nil {
		row.Facts = Facts{State: Unknown}
		row.Unreadable = reason.Of(f.Err)
	}
	return row, nil
}

// Storable removes what a database cannot store in a text column: NUL characters and invalid UTF-8.
func Storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")
}
