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
	file    *excelize.File
	styles  [titleFormat + 1]int // excelize's id for each cellFormat
	maxRows int                  // in one sheet
	err     error

	// The sheet that is being written.
	sheet    *excelize.StreamWriter
	name     string
	headings []Heading
	part     int // from 1; a full sheet goes on in a further part
	rows     int // in this part
}

// NewWorkbook returns a workbook with no sheets.
func NewWorkbook() *Workbook {
	const general, text = 0, 49 // Excel's built-in number formats
	w := &Workbook{file: excelize.NewFile(), maxRows: excelize.TotalRows}
	styles := []excelize.Style{
		textFormat:   {NumFmt: text},
		countFormat:  {NumFmt: general},
		amountFormat: {CustomNumFmt: new("#,##0.00###")},
		timeFormat:   {NumFmt: text},
		titleFormat:  {NumFmt: text, Font: &excelize.Font{Bold: true}},
	}
	for format, style := range styles {
		if w.err == nil {
			w.styles[format], w.err = w.file.NewStyle(&style)
		}
	}
	return w
}

// Sheet starts a sheet. When it is full, its rows go on in "name 2" and so on.
func (w *Workbook) Sheet(name string, headings ...Heading) {
	w.name = name
	w.headings = headings
	w.part = 0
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

// addSheet finishes the sheet that is being written, if any, and adds an empty one.
func (w *Workbook) addSheet(name string) error {
	if w.sheet == nil { // a new file comes with one sheet
		return w.file.SetSheetName(w.file.GetSheetName(0), name)
	}
	if err := w.sheet.Flush(); err != nil {
		return err
	}
	_, err := w.file.NewSheet(name)
	return err
}

// startPart starts the next part of the current sheet, and writes its headings.
func (w *Workbook) startPart() error {
	w.part++
	name := w.name
	if w.part > 1 {
		name = fmt.Sprintf("%s %d", name, w.part)
	}
	if err := w.addSheet(name); err != nil {
		return err
	}
	sheet, err := w.file.NewStreamWriter(name)
	if err != nil {
		return err
	}
	w.sheet = sheet
	titles := make([]Cell, len(w.headings))
	for i, heading := range w.headings {
		titles[i] = Cell{heading.Title, titleFormat}
		if err := w.sheet.SetColWidth(i+1, i+1, float64(heading.Width)); err != nil {
			return err
		}
	}
	frozenHeadings := &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}
	if err := w.sheet.SetPanes(frozenHeadings); err != nil {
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
		if number, exact := exactFloat(cell.text); exact {
			return excelize.Cell{StyleID: w.styles[cell.format], Value: number}
		}
		cell.format = textFormat
	}
	return excelize.Cell{StyleID: w.styles[cell.format], Value: cell.text}
}

// exactFloat converts a decimal to a float, which is the only form in which xlsx and excelize take a number.
// Up to fifteen digits are written back digit for digit. A longer decimal has to stay text.
func exactFloat(decimal string) (number float64, exact bool) {
	digits := len(strings.TrimPrefix(decimal, "-")) - strings.Count(decimal, ".")
	if digits > excelDigits {
		return 0, false
	}
	number, err := strconv.ParseFloat(decimal, 64)
	return number, err == nil
}
