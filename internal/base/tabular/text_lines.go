package tabular

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// lineReader hands out the lines of a text file. It keeps the lines of the current
// row until commit, so that the search for the header can try them with each separator.
type lineReader struct {
	name    reason.Reason
	scanner *bufio.Scanner

	held       []byte // lines that are scanned but not committed, each ending in LF
	takenBytes int    // how much of held the current row has taken
	takenLines int
	committed  int  // how many lines come before held
	noFinalEOL bool // the file's last line has been scanned, and has no line end
}

func newLineReader(name reason.Reason, r io.Reader) *lineReader {
	l := &lineReader{name: name, scanner: bufio.NewScanner(r)}
	l.scanner.Buffer(make([]byte, headBytes), maxRowBytes)
	l.scanner.Split(l.scanLine)
	return l
}

// scanLine is bufio.ScanLines, except that a lone CR ends a line too. Excel for Mac writes such files.
func (l *lineReader) scanLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(data, atEOF)
	if advance == 0 {
		line = bytes.TrimSuffix(data, []byte("\r")) // an LF may yet follow this CR
	}
	if cr := bytes.IndexByte(line, '\r'); cr >= 0 {
		return cr + 1, line[:cr], nil
	}
	if advance == 0 {
		return 0, nil, err
	}
	l.noFinalEOL = advance == len(line)
	return advance, line, err
}

// take adds the next line to the current row and returns it with an LF, or returns io.EOF.
// The line is valid until the next call of any method.
func (l *lineReader) take() ([]byte, error) {
	if l.takenBytes == len(l.held) {
		if err := l.scan(); err != nil {
			return nil, err
		}
	}
	rest := l.held[l.takenBytes:]
	line := rest[:bytes.IndexByte(rest, '\n')+1]
	l.takenBytes += len(line)
	l.takenLines++
	return line, nil
}

func (l *lineReader) scan() error {
	more := l.scanner.Scan()
	if err := l.scanner.Err(); err != nil {
		place := Place(l.name, l.firstLine()+l.takenLines)
		if errors.Is(err, bufio.ErrTooLong) {
			return BadFile(place, lineTooLong.With(reason.Count(maxRowBytes)))
		}
		return readError(place, err)
	}
	if !more {
		return io.EOF
	}
	l.held = append(l.held, l.scanner.Bytes()...)
	l.held = append(l.held, '\n')
	return nil
}

// firstLine returns the number of the line on which the current row starts.
func (l *lineReader) firstLine() int { return l.committed + 1 }

// rewind goes back to the start of the current row.
func (l *lineReader) rewind() { l.takenBytes, l.takenLines = 0, 0 }

// commit ends the current row, and forgets its lines.
func (l *lineReader) commit() {
	kept := copy(l.held, l.held[l.takenBytes:])
	l.held = l.held[:kept]
	l.committed += l.takenLines
	l.rewind()
}

// endsMidLine reports whether the file stops in the current row, with no line end.
func (l *lineReader) endsMidLine() bool { return l.noFinalEOL && l.takenBytes == len(l.held) }
