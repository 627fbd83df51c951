package tabular

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/xuri/excelize/v2"
)

// partOnDisk is the size from which excelize keeps a sheet, or the shared strings, in a temporary file.
const partOnDisk = 16 << 20

func (w *walk) workbook(name string, archive *zip.Reader, packed []byte) error {
	// excelize takes a damaged sheet for a short one, so checksums come first.
	var inMemory uint64
	for _, member := range archive.File {
		if part := strings.ToLower(member.Name); member.UncompressedSize64 <= partOnDisk || !strings.HasPrefix(part, "xl/worksheets/sheet") && part != "xl/sharedstrings.xml" {
			if inMemory += min(member.UncompressedSize64, maxLooseParts+1); inMemory > maxLooseParts {
				return Errorf(name, "has more than %d MiB of pictures, styles and small sheets: save the table as CSV", maxLooseParts>>20)
			}
		}
		err := w.member(name, member, func(r io.Reader) error {
			if _, err := io.Copy(io.Discard, r); err != nil {
				return readError(name, err)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	// Raw values, because a cell's format may round an amount or hide a year.
	book, err := excelize.OpenReader(bytes.NewReader(packed), excelize.Options{RawCellValue: true, UnzipXMLSizeLimit: partOnDisk})
	if err != nil {
		return readError(name, err)
	}
	defer book.Close()

	properties, err := book.GetWorkbookProps()
	if err != nil {
		return readError(name, err)
	}
	epoch := excelEpoch
	if properties.Date1904 != nil && *properties.Date1904 {
		epoch = macEpoch
	}
	for _, sheet := range book.GetSheetList() {
		if err := w.sheet(fmt.Sprintf("%s > %s", name, sheet), book, sheet, epoch); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) sheet(name string, book *excelize.File, sheet string, epoch int64) error {
	rows, err := book.Rows(sheet)
	if err != nil {
		return readError(name, err)
	}
	defer rows.Close()
	return w.table(name, &sheetRows{name: name, rows: rows}, epoch)
}

// sheetRows reads one sheet of a workbook, hidden rows included.
type sheetRows struct {
	name string
	rows *excelize.Rows
	line int
}

func (s *sheetRows) tryHeader(accept func(cells []string) bool) (title string, found bool, err error) {
	row, err := s.next()
	if err != nil {
		return "", false, err
	}
	return strings.Join(row.cells, ","), accept(row.cells), nil
}

func (s *sheetRows) next() (rawRow, error) {
	if !s.rows.Next() {
		if err := s.rows.Error(); err != nil {
			return rawRow{}, readError(s.name, err)
		}
		return rawRow{}, io.EOF
	}
	s.line++
	cells, err := s.rows.Columns()
	if err != nil {
		return rawRow{}, readError(Place(s.name, s.line), err)
	}
	return rawRow{cells: cells, line: s.line}, nil
}
