package tabular

import (
	"archive/zip"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// Workbook writes an xlsx file sheet by sheet, keeping long sheets on disk. Its
// first error comes back from Save. It must be closed.
type Workbook struct {
	file     *excelize.File
	styles   [titleFormat + 1]int
	maxRows  int
	sheet    *excelize.StreamWriter
	name     string
	headings []Heading
	part     int
	rows     int
	err      error
}

// NewWorkbook returns a workbook with no sheets.
func NewWorkbook() *Workbook {
	const general, text = 0, 49
	w := &Workbook{file: excelize.NewFile(), maxRows: excelize.TotalRows}
	for format, style := range []excelize.Style{
		textFormat:   {NumFmt: text},
		countFormat:  {NumFmt: general},
		amountFormat: {CustomNumFmt: new("#,##0.00###")},
		timeFormat:   {NumFmt: text},
		titleFormat:  {NumFmt: text, Font: &excelize.Font{Bold: true}},
	} {
		if w.err == nil {
			w.styles[format], w.err = w.file.NewStyle(&style)
		}
	}
	return w
}

// Sheet starts a sheet. When it is full, its rows go on in "name 2" and so on.
func (w *Workbook) Sheet(name string, headings ...Heading) {
	w.name, w.headings, w.part = name, headings, 0
	if w.err == nil {
		w.err = w.startPart()
	}
}

// Row adds a row to the sheet last started.
func (w *Workbook) Row(cells ...Cell) {
	if w.err == nil && w.rows == w.maxRows {
		w.err = w.startPart()
	}
	if w.err == nil {
		w.err = w.write(cells)
	}
}

// Save finishes the workbook and writes it to out.
func (w *Workbook) Save(out io.Writer) error {
	if w.err != nil {
		return w.err
	}
	if err := w.sheet.Flush(); err != nil {
		return err
	}
	// Left to itself, excelize builds the whole zip in memory before it writes any.
	w.file.SetZipWriter(func(io.Writer) excelize.ZipWriter { return zip.NewWriter(out) })
	return w.file.Write(io.Discard)
}

// Close removes the workbook's temporary files.
func (w *Workbook) Close() error { return w.file.Close() }

func (w *Workbook) startPart() (err error) {
	name := w.name
	if w.part++; w.part > 1 {
		name = fmt.Sprintf("%s %d", name, w.part)
	}
	if w.sheet == nil {
		err = w.file.SetSheetName(w.file.GetSheetName(0), name)
	} else if err = w.sheet.Flush(); err == nil {
		_, err = w.file.NewSheet(name)
	}
	if err != nil {
		return err
	}
	if w.sheet, err = w.file.NewStreamWriter(name); err != nil {
		return err
	}
	titles := make([]Cell, len(w.headings))
	for i, heading := range w.headings {
		titles[i] = Cell{heading.Title, titleFormat}
		if err := w.sheet.SetColWidth(i+1, i+1, float64(heading.Width)); err != nil {
			return err
		}
	}
	if err := w.sheet.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}); err != nil {
		return err
	}
	w.rows = 0
	return w.write(titles)
}

func (w *Workbook) write(cells []Cell) error {
	values := make([]any, len(cells))
	for i, cell := range cells {
		if cell.text != "" {
			values[i] = w.value(cell)
		}
	}
	w.rows++
	return w.sheet.SetRow("A"+strconv.Itoa(w.rows), values)
}

func (w *Workbook) value(cell Cell) excelize.Cell {
	if cell.format == countFormat || cell.format == amountFormat {
		// A number in xlsx is a double, and excelize takes it in no other form. Up
		// to fifteen digits it is written back digit for digit; more stay text.
		digits := len(strings.TrimPrefix(cell.text, "-")) - strings.Count(cell.text, ".")
		if number, err := strconv.ParseFloat(cell.text, 64); err == nil && digits <= excelDigits {
			return excelize.Cell{StyleID: w.styles[cell.format], Value: number}
		}
		cell.format = textFormat
	}
	return excelize.Cell{StyleID: w.styles[cell.format], Value: cell.text}
}
