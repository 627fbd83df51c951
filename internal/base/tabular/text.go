package tabular

import (
	"encoding/csv"
	"errors"
	"io"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

const separators = ",\t;|"

// Bounds on one row. They stop a quotation mark that is never closed from taking in the rest of a large file.
const (
	maxRowBytes = 1 << 20
	maxRowLines = 1000
)

// textRows reads delimited text with encoding/csv.
//
// The parser is strict, because with LazyQuotes one stray quotation mark takes in the rows
// below it and nobody is told. text_quotes.go deals with the cells that the parser refuses.
type textRows struct {
	lines  *lineReader
	input  *rowInput
	parser *csv.Reader
	cells  []string // of the current row
}

func newTextRows(name reason.Reason, r io.Reader) *textRows {
	lines := newLineReader(name, r)
	input := &rowInput{lines: lines}
	parser := csv.NewReader(input)
	parser.FieldsPerRecord = -1 // titles, totals and footers have their own widths
	parser.ReuseRecord = true
	return &textRows{lines: lines, input: input, parser: parser}
}

// tryHeader settles on the separator that makes a header of the next row.
// Counting separators would not work, because exports pad comma-separated cells with tabs.
func (t *textRows) tryHeader(accept func(cells []string) bool) (title string, found bool, err error) {
	for _, separator := range separators {
		t.parser.Comma = separator
		// A title need not be valid CSV. An error in reading the file comes back when its line is taken again.
		parsed := t.readRow() == nil
		if parsed && accept(t.cells) {
			t.lines.commit()
			return "", true, nil
		}
		t.lines.rewind()
	}
	line, err := t.lines.take()
	if err != nil {
		return "", false, err
	}
	title = strings.TrimRight(string(line), separators+"\n")
	t.lines.commit()
	return title, false, nil
}

func (t *textRows) next() (rawRow, error) {
	if err := t.readRow(); err != nil {
		return rawRow{}, err
	}
	row := rawRow{
		cells:        t.cells,
		line:         t.lines.firstLine(),
		endsMidLine:  t.lines.endsMidLine(),
		decimalComma: t.parser.Comma == ';',
	}
	t.lines.commit()
	return row, nil
}

// readRow fills t.cells with the next row.
func (t *textRows) readRow() error {
	text, err := t.lines.take()
	if err != nil {
		return err
	}
	t.cells = t.cells[:0]
	for range maxRepairs {
		if string(text) == "\n" { // the parser would skip it, and read the next line instead
			t.cells = append(t.cells, "")
			return nil
		}
		t.input.reset(text)
		cells, err := t.parser.Read()
		t.cells = append(t.cells, cells...)
		refusal, refused := errors.AsType[*csv.ParseError](err)
		if !refused {
			return err
		}
		text, err = t.repair(refusal, cells)
		if err != nil {
			return err
		}
		if len(text) == 0 {
			return nil
		}
	}
	return BadFile(Place(t.lines.name, t.lines.firstLine()), tooManyQuotes.With())
}

// rowInput is what the parser reads: some text, and then further lines of the file, one for each Read.
// The parser asks for a further line only inside a quoted cell, so it never reads past its row.
type rowInput struct {
	lines     *lineReader
	text      []byte // all that the parser has been offered since reset
	sent      int    // how much of text it has read
	exhausted bool   // it asked for a line past the end of the file, or past the bounds of a row
}

func (in *rowInput) reset(text []byte) {
	in.text = append(in.text[:0], text...)
	in.sent = 0
	in.exhausted = false
}

func (in *rowInput) Read(p []byte) (int, error) {
	if in.sent == len(in.text) {
		line, err := in.nextLine()
		if err != nil {
			in.exhausted = errors.Is(err, io.EOF)
			return 0, err
		}
		in.text = append(in.text, line...)
	}
	n := copy(p, in.text[in.sent:])
	in.sent += n
	return n, nil
}

func (in *rowInput) nextLine() ([]byte, error) {
	if in.lines.takenLines >= maxRowLines || in.lines.takenBytes >= maxRowBytes {
		return nil, io.EOF
	}
	return in.lines.take()
}
