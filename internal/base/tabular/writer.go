package tabular

import (
	"bufio"
	"encoding/csv"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Format is a kind of file that a table can be written as.
type Format string

// The formats.
const (
	CSV  Format = "csv"
	XLSX Format = "xlsx"
)

// Writer writes one table in bounded memory.
type Writer interface {
	// Row adds a row. Its error may be an earlier row's.
	Row(cells ...Cell) error
	// Finish completes the file. Without it, xlsx has written nothing.
	Finish() error
	// Close removes the writer's temporary files.
	Close() error
}

// NewWriter starts a table. The name is that of an xlsx file's sheet.
func NewWriter(format Format, out io.Writer, name string, headings ...Heading) Writer {
	if format == XLSX {
		book := NewWorkbook()
		book.Sheet(name, headings...)
		return sheetWriter{book, out}
	}
	buffer := bufio.NewWriterSize(out, 64<<10)
	_, _ = buffer.WriteString("\uFEFF") // without it, Excel reads UTF-8 as GBK
	w := csvWriter{csv.NewWriter(buffer)}
	w.UseCRLF = true
	titles := make([]Cell, len(headings))
	for i, heading := range headings {
		titles[i] = TextCell(heading.Title)
	}
	_ = w.Row(titles...) // the row is only buffered, and any error comes back from a later call
	return w
}

type sheetWriter struct {
	*Workbook
	out io.Writer
}

func (w sheetWriter) Row(cells ...Cell) error {
	w.Workbook.Row(cells...)
	return w.err
}

func (w sheetWriter) Finish() error { return w.Save(w.out) }

type csvWriter struct{ *csv.Writer }

func (w csvWriter) Row(cells ...Cell) error {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = cell.text
		if cell.format == textFormat {
			texts[i] = keepAsText(cell.text)
		}
	}
	return w.Write(texts)
}

func (w csvWriter) Finish() error {
	w.Flush()
	return w.Error()
}

func (csvWriter) Close() error { return nil }

// keepAsText marks what a spreadsheet would take for something else: a formula with a leading
// apostrophe, and a number or date with a trailing tab, as the channels' own bills do. [Clean] undoes both.
func keepAsText(text string) string {
	visible := width.Fold.String(strings.TrimLeftFunc(text, isPadding))
	first, _ := utf8.DecodeRuneInString(visible)
	switch {
	case text == "":
		return ""
	case strings.ContainsRune("=+-@'`", first) || unicode.IsControl(rune(text[0])):
		return "'" + text
	case unicode.IsDigit(first) || strings.ContainsRune(".(¥$", first):
		return text + "\t"
	default:
		return text
	}
}
