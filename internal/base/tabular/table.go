package tabular

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
)

const maxTitleRows = 100

// rowReader is delimited text or a sheet. Both methods end with io.EOF.
type rowReader interface {
	// tryHeader consumes a row. Unless accept takes it, it comes back as a title.
	tryHeader(accept func(cells []string) bool) (title string, found bool, err error)
	next() (rawRow, error)
}

type rawRow struct {
	cells        []string
	line         int
	endsMidLine  bool // the file stops in this row, with no line end
	decimalComma bool // semicolons part the cells, as where 12,5 is a number
}

// Table is one sheet or text file, read once from top to bottom: FindHeader,
// then Column for each column wanted, then Rows, then Err.
type Table struct {
	Name   string
	Titles []string // the lines above the header that are not blank
	Header Header

	walk  *walk
	rows  rowReader
	epoch int64 // of date serial numbers, in Unix seconds
	err   error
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
		case err != nil || found:
			return found, err
		case Clean(title) != "":
			t.Titles = append(t.Titles, Clean(title))
		}
	}
	return false, nil
}

// Describe says what a table holds in which FindHeader found nothing.
func (t *Table) Describe() string {
	if len(t.Titles) == 0 {
		return t.Name + " is empty"
	}
	if strings.HasPrefix(t.Titles[0], "<") {
		return t.Name + " is a web page or XML: open it in Excel or WPS and choose Save As (另存为) and .xlsx"
	}
	// Of the first lines, the one with the most cells is likeliest to be the header.
	cells := func(line string) (n int) {
		for _, separator := range separators {
			n = max(n, strings.Count(line, string(separator)))
		}
		return n
	}
	widest := slices.MaxFunc(t.Titles[:min(len(t.Titles), 6)], func(a, b string) int { return cells(a) - cells(b) })
	return fmt.Sprintf("%s has %.160q", t.Name, widest)
}

// Column returns the column under the first of names that the header has. If
// two columns bear that name, the table fails.
func (t *Table) Column(names ...string) Column {
	found := t.Header.find(names)
	if len(found) == 0 {
		return Column{}
	}
	if len(found) > 1 && t.err == nil {
		t.err = Errorf(t.Name, "columns %d and %d are both called %q: rename or remove one", found[0].position, found[1].position, found[0].Title)
	}
	return found[0]
}

// Require is Column for a column that the table fails without.
func (t *Table) Require(names ...string) Column {
	column := t.Column(names...)
	if !column.Exists() && t.err == nil {
		t.err = Errorf(t.Name, "the column %s is missing", strings.Join(names, " or "))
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
			if t.err = err; err == nil {
				t.err = t.walk.countRow()
			}
			row = Row{Line: raw.line, Cells: raw.cells, table: t, endsMidLine: raw.endsMidLine, decimalComma: raw.decimalComma}
			if t.err == nil && row.First() != "" && !yield(&row) {
				return
			}
		}
	}
}

// Err returns what made the table fail, if anything did.
func (t *Table) Err() error { return t.err }
