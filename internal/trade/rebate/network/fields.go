package network

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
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
		f.Reject(name, "a usable amount")
		return 0
	}
	if amount < 0 || amount > MaxAmount {
		f.Reject(name, "a usable amount")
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
		f.Reject(name, "a time")
	}
	return t.UTC()
}

// Reject records that a field is not what it should be.
func (f *Fields) Reject(name, wanted string) {
	if f.Err == nil {
		f.Err = fmt.Errorf("%s %.40q is not %s", name, f.Text(name), wanted)
	}
}

// Finish returns the row that was read. A row with a bad field is marked unknown, so that it goes
// to an operator and does not hold up the rest. Only a row without its ids is an error.
func (f *Fields) Finish(row OrderRow) (OrderRow, error) {
	if row.RowID == "" || row.OrderNo == "" {
		return row, fmt.Errorf("a row has no id or no order number: %.200q", f.Row.Raw)
	}
	if f.Err != nil {
		row.Facts = Facts{State: Unknown}
		row.Unreadable = f.Err.Error()
	}
	return row, nil
}

// Storable removes what a database cannot store in a text column: NUL characters and invalid UTF-8.
func Storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")
}
