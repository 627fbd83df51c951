package tabular

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

const maxTitleRows = 100

// rowReader is delimited text or a sheet. Both methods end with io.EOF.
type rowReader interface {
	// tryHeader reads one row and offers it to accept. If accept declines, it returns the row as a title.
	tryHeader(accept func(cells []string) bool) (title string, found bool, err error)
	// next reads a row below the header. Its cells are valid until the following call.
	next() (rawRow, error)
}

// rawRow is a row as a rowReader gives it.
type rawRow struct {
	cells        []string
	line         int
	endsMidLine  bool // the file stops in this row, with no line end
	decimalComma bool // the separator is a semicolon, as in countries that write 12.5 as 12,5
}

// Table is one sheet or text file, read once from top to bottom: FindHeader,
// then Column for each column wanted, then Rows, then Err.
type Table struct {
	Name   string
	Title  reason.Reason // how messages call it
	Titles []string      // the lines above the header that are not blank
	Header Header

	walk  *walk
	rows  rowReader
	epoch int64 // day zero of its date serial numbers, in Unix seconds
	err   error

	binary reason.Reason // what the file is, if it does not look like text
}

// FindHeader reads down to the first row that accept takes for the header, and
// reports whether there is one.
func (t *Table) FindHeader(accept func(Header) bool) (bool, error) {
	for range maxTitleRows {
		title, found, err := t.rows.tryHeader(func(cells []string) bool {
			t.Header = NewHeader(cells)
			return accept(t.Header)
		})
		switch {
		case errors.Is(err, io.EOF):
			return false, nil
		case fault.Code(err) == CodeBadFile && !t.binary.IsZero():
			return false, nil // Describe says more than the error would
		case err != nil:
			return false, err
		case found:
			return true, nil
		case Clean(title) != "":
			t.Titles = append(t.Titles, Clean(title))
		}
	}
	return false, nil
}

// Describe says what the table seems to hold. It is for messages after FindHeader has found no header.
func (t *Table) Describe() reason.Reason {
	if !t.binary.IsZero() {
		return t.binary
	}
	if len(t.Titles) == 0 {
		return isEmpty.With(t.Title)
	}
	if strings.HasPrefix(t.Titles[0], "<") {
		return isWebPage.With(t.Title)
	}
	// Of the first lines, the one with the most cells is likeliest to be the header.
	const linesConsidered = 6
	first := t.Titles[:min(len(t.Titles), linesConsidered)]
	widest := slices.MaxFunc(first, func(a, b string) int { return countSeparators(a) - countSeparators(b) })
	return hasLine.With(t.Title, reason.Quoted(fmt.Sprintf("%.160s", widest)))
}

// countSeparators counts the separator that is most frequent in line.
func countSeparators(line string) int {
	most := 0
	for _, separator := range separators {
		most = max(most, strings.Count(line, string(separator)))
	}
	return most
}

// Column returns the column under the first of names that the header has. If
// two columns bear that name, the table fails.
func (t *Table) Column(names ...string) Column {
	found := t.Header.find(names)
	if len(found) == 0 {
		return Column{}
	}
	if len(found) > 1 && t.err == nil {
		t.err = t.Refuse(columnRepeated.With(reason.Count(found[0].position), reason.Count(found[1].position), reason.Quoted(found[0].Title)))
	}
	return found[0]
}

// Require is like Column, but the table fails if it lacks the column.
func (t *Table) Require(names ...string) Column {
	column := t.Column(names...)
	if !column.Exists() && t.err == nil {
		t.err = t.Refuse(columnMissing.With(AnyOf(names)))
	}
	return column
}

// Rows yields the rows under the header that are not blank. The Row and its
// Cells are reused; strings taken from it may be kept.
func (t *Table) Rows() iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		var row Row
		for t.err == nil {
			raw, err := t.rows.next()
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				t.err = err
				return
			}
			if err := t.walk.countRow(); err != nil {
				t.err = err
				return
			}
			row = Row{
				Line:         raw.line,
				Cells:        raw.cells,
				table:        t,
				endsMidLine:  raw.endsMidLine,
				decimalComma: raw.decimalComma,
			}
			if row.First() == "" {
				continue
			}
			if !yield(&row) {
				return
			}
		}
	}
}

// Refuse returns an error about the whole table.
func (t *Table) Refuse(why reason.Reason) *fault.Error { return BadFile(t.Title, why) }

// Err returns what made the table fail, if anything did.
func (t *Table) Err() error { return t.err }
