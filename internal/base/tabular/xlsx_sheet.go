package tabular

import (
	"encoding/xml"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// sheetRows reads one sheet of a workbook, hidden rows included. It gives
// cells' raw values, because a format may round an amount or hide a year.
type sheetRows struct {
	name   reason.Reason
	xml    *xmlStream
	shared *sharedStrings
	depth  int // of the element that holds the rows
	line   int
	cells  []string
	text   []byte // of the cell that is being read
}

func newSheetRows(name reason.Reason, r io.Reader, shared *sharedStrings) (*sheetRows, error) {
	x := newXMLStream(r)
	if err := x.enter("sheetData"); err != nil {
		return nil, workbookError(name, err)
	}
	return &sheetRows{name: name, xml: x, shared: shared, depth: x.depth}, nil
}

func (s *sheetRows) tryHeader(accept func(cells []string) bool) (title string, found bool, err error) {
	row, err := s.next()
	if err != nil {
		return "", false, err
	}
	return strings.Join(row.cells, ","), accept(row.cells), nil
}

func (s *sheetRows) next() (rawRow, error) {
	s.line++
	s.xml.beginItem()
	start, found, err := s.xml.child(s.depth)
	if err != nil {
		return rawRow{}, workbookError(Place(s.name, s.line), err)
	}
	if !found {
		return rawRow{}, io.EOF
	}
	if err := s.readRow(start); err != nil {
		return rawRow{}, workbookError(Place(s.name, s.line), err)
	}
	return rawRow{cells: s.cells, line: s.line}, nil
}

// readRow fills s.cells. A row or cell that does not say where it stands follows the one before.
func (s *sheetRows) readRow(row xml.StartElement) error {
	if row.Name.Local != "row" {
		return notARow.With(Shown(fmt.Sprintf("%.20s", row.Name.Local))).Err()
	}
	if line, stated := rowNumber(row); stated {
		s.line = line
	}
	s.cells = s.cells[:0]
	var column, rowBytes int
	return s.xml.children(func(cell xml.StartElement) (err error) {
		if cell.Name.Local != "c" {
			return nil
		}
		column, err = columnOf(cell, column)
		if err != nil {
			return err
		}
		value, err := s.readCell(cell)
		if err != nil {
			return err
		}
		rowBytes += len(value)
		if rowBytes > maxRowBytes {
			return rowTooLarge.With(reason.Count(maxRowBytes)).Err()
		}
		return s.put(column, value)
	})
}

// rowNumber returns the number that a row gives itself, if it gives a usable one.
func rowNumber(row xml.StartElement) (line int, stated bool) {
	line, err := strconv.Atoi(attribute(row, "r"))
	if err != nil {
		return 0, false
	}
	return line, line > 0
}

// columnOf returns the column of a cell, counted from 1.
func columnOf(cell xml.StartElement, previous int) (int, error) {
	place := attribute(cell, "r")
	if place == "" && previous < excelize.MaxColumns {
		return previous + 1, nil
	}
	// For a name that is not a column, excelize returns -1 with its error.
	column, _ := excelize.ColumnNameToNumber(strings.TrimRight(place, "0123456789"))
	if column < 1 {
		return 0, cellHasNoColumn.With(Excerpt(place)).Err()
	}
	return column, nil
}

func (s *sheetRows) readCell(cell xml.StartElement) (string, error) {
	s.text = s.text[:0]
	err := s.xml.children(func(start xml.StartElement) (err error) {
		switch start.Name.Local {
		case "v": // a value
			s.text, err = s.xml.appendText(s.text[:0])
		case "is": // an inline string
			s.text, err = s.xml.appendRichText(s.text[:0])
		}
		return err
	})
	if err != nil {
		return "", err
	}
	value := string(s.text)
	isShared := attribute(cell, "t") == "s"
	if isShared && value != "" {
		value, err = s.shared.text(value)
	}
	return unescape(value), err
}

func (s *sheetRows) put(column int, value string) error {
	if value == "" {
		return nil
	}
	for len(s.cells) < column {
		s.cells = append(s.cells, "")
	}
	if s.cells[column-1] != "" {
		return cellsOverlap.With().Err()
	}
	s.cells[column-1] = value
	return nil
}
