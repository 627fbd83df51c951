package tabular

import (
	"bytes"
	"encoding/csv"
	"errors"
	"slices"
	"strings"
)

// maxRepairs bounds the work for one row, since the rest of the row is parsed again after each repair.
const maxRepairs = 1000

// repair deals with the cell that the parser refused after it had read the given cells.
// It returns the text from which the parser should go on, which is empty at the end of the row.
//
// Channels and shop systems break RFC 4180 in these ways:
//
//	a, "b",c        spaces before a quoted cell, which are dropped
//	a,"b"<tab>,c    padding after a quoted cell, which becomes part of it
//	a,5" cake,c     a mark inside a cell, as in WeChat's \" and Excel's ="007", which is kept
//	a,"Best" tea,c  marks around a part of a cell, which are kept
//
// Any other cell opens a quotation that is never closed, and is an error.
func (t *textRows) repair(refusal *csv.ParseError, parsed []string) ([]byte, error) {
	if t.input.exhausted {
		return nil, t.unclosedQuote()
	}
	text := t.input.text
	start := writtenLength(text, parsed)

	if errors.Is(refusal, csv.ErrBareQuote) {
		if unpadded := bytes.TrimLeft(text[start:], " "); unpadded[0] == '"' {
			return unpadded, nil
		}
		return t.keepAsWritten(text[start:]), nil
	}

	// The parser stopped at a closing mark that no separator follows, in the last line that it read.
	lastLine := bytes.LastIndexByte(text[:len(text)-1], '\n') + 1
	closing := lastLine + refusal.Column - 1
	quoted, afterMark := text[start:closing], text[closing+1:]
	padding := t.upToSeparator(afterMark)
	switch {
	case len(bytes.TrimSpace(padding)) == 0:
		return slices.Concat(quoted, padding, []byte(`"`), afterMark[len(padding):]), nil
	case start < lastLine: // the mark most likely belongs to a cell of a later row
		return nil, t.unclosedQuote()
	default:
		return t.keepAsWritten(text[start:]), nil
	}
}

// writtenLength returns how many bytes the cells take at the start of text, with their quotation marks and separators.
func writtenLength(text []byte, cells []string) int {
	length := 0
	for _, cell := range cells {
		if text[length] == '"' {
			length += len(`""`) + strings.Count(cell, `"`)
		}
		length += len(cell) + 1
	}
	return length
}

// keepAsWritten adds the first cell of line to the row, with any quotation marks in it, and returns the rest of the line.
func (t *textRows) keepAsWritten(line []byte) []byte {
	cell := t.upToSeparator(line)
	t.cells = append(t.cells, string(cell))
	return line[len(cell)+1:]
}

// upToSeparator returns what stands before the first separator of line, or else before its LF.
func (t *textRows) upToSeparator(line []byte) []byte {
	if end := bytes.IndexRune(line, t.parser.Comma); end >= 0 {
		return line[:end]
	}
	return line[:len(line)-1]
}

// unclosedQuote is the error for the cell after t.cells. It names the line on which that cell starts.
func (t *textRows) unclosedQuote() error {
	line := t.lines.firstLine()
	for _, cell := range t.cells {
		line += strings.Count(cell, "\n")
	}
	return BadFile(Place(t.lines.name, line), quoteNotClosed.With())
}
