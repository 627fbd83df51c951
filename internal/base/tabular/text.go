package tabular

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
)

const (
	separators   = ",\t;|"
	maxRowBytes  = 1 << 20
	maxCellLines = 1000
)

// textRows reads delimited text. encoding/csv cannot: strict, it refuses the
// bare quotes that channels write; lazy, it lets one stray quote swallow the
// rows below without a word.
type textRows struct {
	name      string
	scanner   *bufio.Scanner
	separator byte
	ahead     []string // lines scanned but not yet consumed
	consumed  int
	unended   bool // the file's last line has been scanned, and has no line end
	cells     []string
}

func newTextRows(name string, r io.Reader) *textRows {
	t := &textRows{name: name, scanner: bufio.NewScanner(r)}
	t.scanner.Buffer(make([]byte, headBytes), maxRowBytes)
	t.scanner.Split(t.scanLine)
	return t
}

// scanLine ends a line at LF, CRLF or a lone CR.
func (t *textRows) scanLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	first, _, ended := bytes.Cut(data, []byte("\n"))
	end := len(first)
	if cr := bytes.IndexByte(first, '\r'); cr >= 0 {
		end, ended = cr, true
	}
	switch {
	case !ended && atEOF && len(data) > 0:
		t.unended = true
		return len(data), data, nil
	case !ended, data[end] == '\r' && end+1 == len(data) && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	default:
		return end + 1, data[:end], nil
	}
}

// peek returns the line that lies i lines ahead, or io.EOF.
func (t *textRows) peek(i int) (string, error) {
	for len(t.ahead) <= i {
		more := t.scanner.Scan()
		place := func() string { return Place(t.name, t.consumed+len(t.ahead)+1) }
		switch err := t.scanner.Err(); {
		case errors.Is(err, bufio.ErrTooLong):
			return "", Errorf(place(), "the line is longer than %d bytes, so this is not a table", maxRowBytes)
		case err != nil:
			return "", readError(place(), err)
		case !more:
			return "", io.EOF
		}
		t.ahead = append(t.ahead, t.scanner.Text())
	}
	return t.ahead[i], nil
}

func (t *textRows) consume(lines int) {
	t.ahead = t.ahead[:copy(t.ahead, t.ahead[lines:])]
	t.consumed += lines
}

// tryHeader settles on the separator that makes a header of the next line.
// Counting separators would not do: exports pad comma-separated cells with tabs.
func (t *textRows) tryHeader(accept func(cells []string) bool) (title string, found bool, err error) {
	line, err := t.peek(0)
	if err != nil {
		return "", false, err
	}
	for _, t.separator = range []byte(separators) {
		if lines, err := t.split(); err == nil && accept(t.cells) {
			t.consume(lines)
			return "", true, nil
		}
	}
	t.consume(1)
	return strings.TrimRight(line, separators), false, nil
}

func (t *textRows) next() (rawRow, error) {
	lines, err := t.split()
	if err != nil {
		return rawRow{}, err
	}
	first := t.consumed + 1
	t.consume(lines)
	return rawRow{cells: t.cells, line: first, unended: t.unended && len(t.ahead) == 0, decimalComma: t.separator == ';'}, nil
}

// split fills t.cells with the next row, and says how many lines it takes.
func (t *textRows) split() (lines int, err error) {
	rest, err := t.peek(0)
	if err != nil {
		return 0, err
	}
	t.cells, lines = t.cells[:0], 1
	if !strings.Contains(rest, `"`) {
		t.splitPlain(rest)
		return lines, nil
	}
	for more := true; more; {
		var cell, tail string
		if strings.HasPrefix(strings.TrimLeft(rest, " "), `"`) {
			if cell, rest, lines, err = t.unquote(rest, lines); err != nil {
				return 0, err
			}
		}
		if end := strings.IndexByte(rest, t.separator); end >= 0 {
			tail, rest = rest[:end], rest[end+1:]
		} else {
			tail, more = rest, false
		}
		t.cells = append(t.cells, cell+tail)
	}
	return lines, nil
}

func (t *textRows) splitPlain(line string) {
	cells, separator, start := t.cells, t.separator, 0
	for i := range len(line) {
		if line[i] == separator {
			cells, start = append(cells, line[start:i]), i+1
		}
	}
	cells = append(cells, line[start:])
	t.cells = cells
}

// unquote reads the quoted cell that text starts with, which may go on over
// further lines. Quotes that are only part of a cell ("Best" tea) are left alone.
func (t *textRows) unquote(text string, lines int) (cell, rest string, linesNow int, err error) {
	var content strings.Builder
	opened := lines
	_, rest, _ = strings.Cut(text, `"`)
	for lines-opened < maxCellLines && content.Len() < maxRowBytes {
		before, after, quote := strings.Cut(rest, `"`)
		content.WriteString(before)
		switch {
		case !quote:
			if rest, err = t.peek(lines); errors.Is(err, io.EOF) {
				return "", "", 0, t.unclosed(opened)
			} else if err != nil {
				return "", "", 0, err
			}
			content.WriteByte('\n')
			lines++
		case strings.HasPrefix(after, `"`):
			content.WriteByte('"')
			rest = after[1:]
		case t.endsCell(after):
			return content.String(), after, lines, nil
		case lines == opened:
			return "", text, lines, nil
		default:
			return "", "", 0, t.unclosed(opened)
		}
	}
	return "", "", 0, t.unclosed(opened)
}

func (t *textRows) endsCell(rest string) bool {
	padding, _, _ := strings.Cut(rest, string(rune(t.separator)))
	return strings.TrimSpace(padding) == ""
}

func (t *textRows) unclosed(opened int) error {
	return Errorf(Place(t.name, t.consumed+opened), "a quotation mark opens here and is never closed: remove it, or export the file again if it is cut off")
}
