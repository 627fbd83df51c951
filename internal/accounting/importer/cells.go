package importer

import (
	"cmp"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// cells reads one row by field. Like the row itself, it keeps the first fault and reads on.
// What it returns does not keep the line in memory.
type cells struct {
	*tabular.Row

	sheet *sheet
}

func (c *cells) at(field string) tabular.Column { return c.sheet.columns[field].Column }

func (c *cells) given(field string) bool { return !c.Blank(c.at(field)) }

// reject is the row's Reject, also for a column that the file lacks.
func (c *cells) reject(field, format string, args ...any) {
	if at := c.at(field); at.Exists() {
		c.Reject(at, format, args...)
	} else {
		c.Fail("this row needs the column %s", field)
	}
}

// need rejects a row that leaves one of the fields blank.
func (c *cells) need(fields ...string) {
	for _, field := range fields {
		if !c.given(field) {
			c.reject(field, "stands for nothing, and a value is needed")
		}
	}
}

// formattedNumber is what becomes of the id 1001 in a column of numbers: 1001.0, 1,001 or 1 001.
var formattedNumber = regexp.MustCompile(`^(\d+[.,]0+|\d{1,3}([,.' ]\d{3})+([.,]0+)?)$`)

// id reads a name or number of up to longest characters, or "".
func (c *cells) id(field string, longest int) string {
	col := c.sheet.columns[field]
	id := c.ID(col.Column)
	if id == "" {
		return ""
	}
	if strings.Trim(id, "0123456789０１２３４５６７８９") == "" { // perhaps typed with a Chinese input method
		id = width.Fold.String(id)
	}
	if err := fault.CheckName("", id, longest); err != nil {
		c.reject(field, "%s", strings.TrimSpace(err.Error()))
	}
	if strings.TrimSpace(c.Cells[col.Index()]) == id { // not marked as text
		if col.rounded.see(id, c.Line); id[0] <= '9' && formattedNumber.MatchString(id) {
			c.reject(field, "has been formatted as an amount: export this column as text, or if it is right, write ' before it")
		}
	}
	return strings.Clone(id)
}

// text reads free text of up to longest characters, or "".
func (c *cells) text(field string, longest int) string {
	if !c.given(field) {
		return ""
	}
	text := norm.NFC.String(c.Text(c.at(field)))
	switch {
	case strings.ContainsRune(text, utf8.RuneError) || strings.ContainsRune(text, 0):
		c.reject(field, "has unreadable characters: save the file as CSV UTF-8 or xlsx")
	// mysql --batch quotes nothing, so a remark that starts with a quotation mark runs on to the next one.
	case strings.Contains(text, "\n") && strings.Count(text, "\t") >= len(c.sheet.header)-1:
		c.reject(field, "starts with a quotation mark, and so has taken in the rows below: remove the mark")
	case utf8.RuneCountInString(text) > longest:
		c.reject(field, "is longer than %d characters", longest)
	}
	return strings.Clone(text)
}

// The two halves of 1,200.50.
var thousands, units = regexp.MustCompile(`^\D{0,3}\d{1,3}$`), regexp.MustCompile(`^\d{3}(\.\d\d?)?$`)

// amount reads an amount that is not negative. A blank is 0.
func (c *cells) amount(field string) money.Fen {
	col := c.sheet.columns[field]
	if col.amounts = true; !c.given(field) {
		return 0
	}
	amount := c.Amount(col.Column)
	switch i := col.Index(); {
	case amount < 0:
		c.reject(field, "is negative")
	case amount > 0 && col.Unit == tabular.Unstated && c.sheet.notYuan != "" && !col.doubted:
		col.doubted = true // once is enough to stop the file
		c.reject(field, "has no unit, in a file that says %q: end the column's title with _yuan (元) or _fen (分)", c.sheet.notYuan)
	// Where the last column is empty, the extra cell does not show as one too many.
	case len(c.Cells) > len(c.sheet.header) && thousands.MatchString(c.Cells[i]) && units.MatchString(c.Cells[i+1]):
		c.reject(field, "and the next cell look like one amount with an unquoted comma: write amounts as 1200.50")
	}
	col.sum, col.subtotal = col.sum+amount, col.subtotal+amount
	return amount
}

// quantity reads what an account of a type counts: money, or whole points.
func (c *cells) quantity(field string, t ledger.Type) money.Fen {
	amount := c.amount(field)
	if t != ledger.Points || c.at(field).Unit == tabular.Fen {
		return amount
	}
	if amount%100 != 0 {
		c.reject(field, "is not a whole number of points")
	}
	return amount / 100
}

// positive rejects an amount of nothing.
func (c *cells) positive(field string, amount money.Fen) money.Fen {
	if amount == 0 {
		c.reject(field, "must be more than 0")
	}
	return amount
}

// time reads a time, or none.
func (c *cells) time(field string) time.Time { return c.OptionalTime(c.at(field)).UTC() }

// past reads a time that is not after now, or none.
func (c *cells) past(field string, now time.Time) time.Time {
	t := c.time(field)
	if t.After(now.Add(time.Minute)) { // clocks differ a little
		c.reject(field, "is in the future; a time without an offset is read as Beijing time")
	}
	return t
}

// roundedNumbers watches a column for what Excel does to long numbers, which is to
// keep 15 digits and write zeros for the rest. One cell cannot show that; a column can.
type roundedNumbers struct {
	line   int32 // of the first
	zeros  int
	intact bool // a long number has other digits there
}

func (r *roundedNumbers) see(id string, line int) {
	const kept = 15
	if len(id) <= kept || r.intact || strings.Trim(id, "0123456789") != "" {
		return
	}
	r.line, r.zeros, r.intact = cmp.Or(r.line, int32(line)), r.zeros+len(id)-kept, tabular.AfterExcel(id) != id
}

// damaged is wrong about one column in ten thousand, at most, if its last digits are random.
func (r roundedNumbers) damaged() bool { return !r.intact && r.zeros >= 4 }
