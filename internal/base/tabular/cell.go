package tabular

import (
	"strconv"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// Cell is a value for a Workbook or a Writer. The zero Cell is empty.
type Cell struct {
	text   string
	format cellFormat
}

type cellFormat int

const (
	textFormat cellFormat = iota
	countFormat
	amountFormat
	timeFormat
	titleFormat
)

// Text returns the value as a CSV file has it, without the marks that keep it text.
func (c Cell) Text() string { return c.text }

// TextCell is text that stays text in a spreadsheet, even if it looks like a number or a formula.
func TextCell(text string) Cell { return Cell{text: text} }

// CountCell is a whole number.
func CountCell(n int) Cell { return Cell{strconv.Itoa(n), countFormat} }

// AmountCell is an amount in yuan that a spreadsheet can add up.
func AmountCell(amount money.Fen) Cell { return DecimalCell(amount.Yuan()) }

// DecimalCell is AmountCell for a plain decimal with up to five places.
func DecimalCell(yuan string) Cell { return Cell{yuan, amountFormat} }

// TimeCell is a Beijing time as text that sorts in time order, or empty for the zero time.
func TimeCell(t time.Time) Cell {
	if t.IsZero() {
		return Cell{}
	}
	return Cell{t.In(clock.Beijing).Format(time.DateTime), timeFormat}
}

// DayCell is a day such as 2026-01-05, as text that sorts in time order.
func DayCell(date string) Cell { return Cell{date, timeFormat} }

// Heading is a column of a sheet to be written. Width is in characters.
type Heading struct {
	Title string
	Width int
}
