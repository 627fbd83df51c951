package importer

import (
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// cells reads one row by field. Like the row itself, it keeps the first fault and reads on.
// The strings that it returns are copies, so a record does not keep its whole line in memory.
type cells struct {
	*tabular.Row

	sheet *sheet
}

// column returns a field's column, which the file may lack.
func (c *cells) column(field string) tabular.Column { return c.sheet.columns[field].Column }

// given reports whether the row has a value for a field.
func (c *cells) given(field string) bool { return !c.Blank(c.column(field)) }

// reject records a fault of a field's cell. If the file lacks the column, that is the fault.
func (c *cells) reject(field string, why reason.Reason) {
	if at := c.column(field); at.Exists() {
		c.Reject(at, why)
	} else {
		c.Fail(needsColumn.With(tabular.Shown(field)))
	}
}

// require rejects a row that leaves one of the fields blank.
func (c *cells) require(fields ...string) {
	for _, field := range fields {
		if !c.given(field) {
			c.reject(field, valueNeeded.With())
		}
	}
}

// formattedNumber is what becomes of the id 1001 in a column of numbers: 1001.0, 1,001 or 1 001.
var formattedNumber = regexp.MustCompile(`^(\d+[.,]0+|\d{1,3}([,.' ]\d{3})+([.,]0+)?)$`)

// id reads a name or number of up to maxLength characters, or "".
func (c *cells) id(field string, maxLength int) string {
	col := c.sheet.columns[field]
	id := c.ID(col.Column)
	if id == "" {
		return ""
	}
	if strings.Trim(id, "0123456789０１２３４５６７８９") == "" { // perhaps typed with a Chinese input method
		id = width.Fold.String(id)
	}
	if err := fault.CheckName("", id, maxLength); err != nil {
		c.reject(field, whyNoName(id, maxLength))
	}
	markedAsText := strings.TrimSpace(c.Cells[col.Index()]) != id
	if !markedAsText {
		col.rounded.see(id, c.Line)
		mayBeNumber := id[0] <= '9' // far faster than the pattern
		if mayBeNumber && formattedNumber.MatchString(id) {
			c.reject(field, formattedAsAmount.With())
		}
	}
	return strings.Clone(id)
}

// whyNoName says why fault.CheckName refuses an id, in words that continue the cell's text.
func whyNoName(id string, maxLength int) reason.Reason {
	if utf8.RuneCountInString(id) > maxLength {
		return tooLong.With(reason.Count(maxLength))
	}
	return invisible.With()
}

// text reads free text of up to maxLength characters, or "".
func (c *cells) text(field string, maxLength int) string {
	if !c.given(field) {
		return ""
	}
	text := norm.NFC.String(c.Text(c.column(field)))
	switch {
	case strings.ContainsRune(text, utf8.RuneError) || strings.ContainsRune(text, 0):
		c.reject(field, garbled.With())
	// mysql --batch quotes nothing, so a remark that starts with a quotation mark runs on to the next one.
	case strings.Contains(text, "\n") && strings.Count(text, "\t") >= len(c.sheet.header)-1:
		c.reject(field, runsOn.With())
	case utf8.RuneCountInString(text) > maxLength:
		c.reject(field, tooLong.With(reason.Count(maxLength)))
	}
	return strings.Clone(text)
}

// The two cells that an unquoted 1,200.50 is split into.
var (
	beforeComma = regexp.MustCompile(`^\D{0,3}\d{1,3}$`)
	afterComma  = regexp.MustCompile(`^\d{3}(\.\d\d?)?$`)
)

// amount reads an amount that is not negative. A blank is 0.
func (c *cells) amount(field string) money.Fen {
	col := c.sheet.columns[field]
	col.holdsAmounts = true
	if !c.given(field) {
		return 0
	}
	amount := c.Amount(col.Column)
	unitInDoubt := col.Unit == tabular.Unstated && c.sheet.notYuan != ""
	switch {
	case amount < 0:
		c.reject(field, negative.With())
	case amount > 0 && unitInDoubt && !col.unitReported:
		col.unitReported = true // once is enough to stop the file
		c.reject(field, unitMissing.With(reason.Quoted(c.sheet.notYuan)))
	case c.splitAtComma(col.Index()):
		c.reject(field, splitAmount.With())
	}
	col.sum += amount
	col.subtotal += amount
	return amount
}

// splitAtComma reports whether cell i and the next look like the halves of one amount.
// CheckShape misses such a row if its last column is empty, since the surplus cell is then empty too.
func (c *cells) splitAtComma(i int) bool {
	if len(c.Cells) <= len(c.sheet.header) {
		return false
	}
	return beforeComma.MatchString(c.Cells[i]) && afterComma.MatchString(c.Cells[i+1])
}

// quantity reads what an account of a type counts: money, or whole points.
func (c *cells) quantity(field string, t ledger.Type) money.Fen {
	amount := c.amount(field)
	if t != ledger.Points || c.column(field).Unit == tabular.Fen {
		return amount
	}
	// The cell was read as yuan, so each point has become 100.
	if amount%100 != 0 {
		c.reject(field, notWholePoints.With())
	}
	return amount / 100
}

// positive returns a field's amount, and rejects it if it is 0.
func (c *cells) positive(field string, amount money.Fen) money.Fen {
	if amount == 0 {
		c.reject(field, notPositive.With())
	}
	return amount
}

// time reads a time, or the zero time.
func (c *cells) time(field string) time.Time { return c.OptionalTime(c.column(field)).UTC() }

// pastTime reads a time that is not after now, or the zero time.
func (c *cells) pastTime(field string, now time.Time) time.Time {
	t := c.time(field)
	if t.After(now.Add(time.Minute)) { // clocks differ a little
		c.reject(field, inFuture.With())
	}
	return t
}
