package tabular

import (
	"strings"
	"unicode"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Row is one row of a table. Its methods return a zero value for a bad cell and keep
// the first fault for Err, so a caller reads all the cells and then checks once.
type Row struct {
	Line  int      // in the text file, or the sheet's row number
	Cells []string // as written

	table        *Table
	endsMidLine  bool
	decimalComma bool
	err          error
}

// Place names the row, as its faults do.
func (r *Row) Place() reason.Reason { return Place(r.table.Title, r.Line) }

// Text returns a cell without the padding and marks around it.
func (r *Row) Text(column Column) string {
	if !column.Exists() || column.position > len(r.Cells) {
		return ""
	}
	return Clean(r.Cells[column.Index()])
}

// Blank reports whether a cell is empty, or holds what exports write for nothing.
func (r *Row) Blank(column Column) bool {
	switch r.Text(column) {
	case "", "-", "--", "—", "/", "无", "NULL", "null", "(null)", `\N`, "0000-00-00 00:00:00":
		return true
	default:
		return false
	}
}

// First returns the first cell that is not empty.
func (r *Row) First() string {
	for _, cell := range r.Cells {
		if text := Clean(cell); text != "" {
			return text
		}
	}
	return ""
}

// CheckShape rejects a row whose cells cannot be trusted to stand under their titles.
func (r *Row) CheckShape() {
	columns := len(r.table.Header)
	cells := filledWidth(r.Cells)
	switch {
	case cells > columns:
		r.Fail(tooManyCells.With(reason.Count(cells), reason.Count(columns)))
	case r.endsMidLine && len(r.Cells) < columns:
		r.Fail(rowCutOff.With(reason.Count(len(r.Cells)), reason.Count(columns)))
	}
}

// Fail records a fault of the row, unless it has one already.
func (r *Row) Fail(why reason.Reason) {
	if r.err == nil {
		r.err = &rowError{table: r.table.Title, line: r.Line, why: why}
	}
}

// Reject records a fault of one cell, unless the row has one already. The reason continues the cell's text, as "is negative" does.
func (r *Row) Reject(column Column, why reason.Reason) {
	if r.err != nil {
		return
	}
	text := r.Text(column)
	if text == "" {
		why = cellIsEmpty.With(Shown(column.Title))
	}
	r.err = &rowError{table: r.table.Title, line: r.Line, title: column.Title, cell: text, why: why}
}

// Err returns the row's first fault.
func (r *Row) Err() error { return r.err }

// Clean strips padding, and the marks by which exports keep a spreadsheet from
// taking text for a number: `123, '123 and ="123".
func Clean(cell string) string {
	cell = trim(cell)
	switch {
	case cell == "":
		return ""
	case cell[0] == '`', cell[0] == '\'':
		return trim(cell[1:])
	case len(cell) >= len(`=""`) && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`):
		return trim(cell[2 : len(cell)-1])
	default:
		return cell
	}
}

func trim(text string) string {
	if text == "" {
		return ""
	}
	// Nearly every cell starts and ends with visible ASCII, and needs no decoding.
	if isVisibleASCII(text[0]) && isVisibleASCII(text[len(text)-1]) {
		return text
	}
	return strings.TrimFunc(text, isPadding)
}

func isVisibleASCII(b byte) bool { return '!' <= b && b <= '~' }

// isPadding reports whether r is white space or an invisible character, such as a zero-width space.
func isPadding(r rune) bool {
	switch r {
	case ' ', '\t', '\n', '\v', '\f', '\r', 0, '\x1a': // 0x1A ends a file in DOS
		return true
	}
	// These two ranges are the commonest by far, and the Unicode tables are slow.
	isHan := '\u4e00' <= r && r <= '\u9fff'
	if r <= unicode.MaxASCII || isHan {
		return false
	}
	return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r)
}

// filledWidth counts cells up to the last that is not empty.
func filledWidth(cells []string) int {
	n := len(cells)
	for n > 0 && Clean(cells[n-1]) == "" {
		n--
	}
	return n
}
