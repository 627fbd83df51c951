// Package tabular reads tables from files as people save them, and writes xlsx and CSV.
//
// A file is recognised by its content, never by its name. Whatever is wrong with it
// comes back as a [fault.Error] that names the file, the line and the cause. Users
// read these errors as they are, so callers pass them on without wrapping.
package tabular

import (
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"io"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Bounds on what a small file may unpack to.
const (
	defaultMaxBytes = 4 << 30
	maxArchiveBytes = 256 << 20 // a zip or xlsx, which is copied to a temporary file
	maxDirectory    = 2 << 20   // a zip's list of members, which is held in memory
	maxOtherParts   = 128 << 20 // a workbook's parts other than its sheets and strings
	maxRows         = 25_000_000
	maxNesting      = 3
	maxTables       = 1000
	headBytes       = 64 << 10 // the start of a file, from which its format and encoding are judged
)

// How many rows pass between two reports of progress, and between two checks for cancellation.
const (
	progressRows    = 200_000
	cancelCheckRows = 1000
)

// Source is a file that holds tables: delimited text or an xlsx workbook, plain
// or inside gzip or zip.
type Source struct {
	Name     string // how messages call the file; "the file" if empty
	Reader   io.Reader
	MaxBytes int64          // the most it may unpack to; 4 GiB if zero
	Progress func(rows int) // if set, called after every 200,000 rows
}

// Each calls visit for every sheet or archive member in turn, and stops at the
// first error. A table cannot be read once visit has returned.
func (s Source) Each(ctx context.Context, visit func(*Table) error) error {
	if s.MaxBytes == 0 {
		s.MaxBytes = defaultMaxBytes
	}
	w := walk{Source: s, ctx: ctx, visit: visit}
	return w.readFile(s.title(), s.Reader, 0)
}

// Refuse returns an error about the whole file.
func (s Source) Refuse(why reason.Reason) *fault.Error { return BadFile(s.title(), why) }

func (s Source) title() reason.Reason { return cmp.Or(Shown(s.Name), theFile.With()) }

// walk is one pass through a source, with the counts that its bounds apply to.
type walk struct {
	Source
	ctx           context.Context
	visit         func(*Table) error
	unpackedBytes int64
	tables        int
	rows          int
}

// readFile visits the tables of a file that lies inside depth archives.
func (w *walk) readFile(name reason.Reason, r io.Reader, depth int) error {
	if depth > maxNesting {
		return BadFile(name, nestedTooDeep.With(reason.Count(maxNesting)))
	}
	buffered := bufio.NewReaderSize(r, headBytes)
	head, err := buffered.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return readError(name, err)
	}
	for _, format := range unsupportedFormats {
		if bytes.HasPrefix(head, []byte(format.magic)) {
			return BadFile(name, format.advice)
		}
	}
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		unpacked, err := gzip.NewReader(buffered)
		if err != nil {
			return readError(name, err)
		}
		return w.readFile(name, meteredReader{unpacked, w}, depth+1)
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("PK\x05\x06")):
		return w.readZip(name, buffered, depth)
	default:
		binary := describeBinary(name, head)
		return w.visitTable(&Table{Title: name, rows: newTextRows(name, decode(buffered, head)), epoch: excelEpoch, binary: binary})
	}
}

func (w *walk) visitTable(t *Table) error {
	w.tables++
	if w.tables > maxTables {
		return w.Refuse(tooManyTables.With(reason.Count(maxTables)))
	}
	t.Name = t.Title.String()
	t.walk = w
	return w.visit(t)
}

// countRow enforces the bound on rows, reports progress and checks for cancellation.
func (w *walk) countRow() error {
	w.rows++
	if w.rows > maxRows {
		return w.Refuse(tooManyRows.With(reason.Count(maxRows)))
	}
	if w.Progress != nil && w.rows%progressRows == 0 {
		w.Progress(w.rows)
	}
	if w.rows%cancelCheckRows == 1 {
		return w.ctx.Err()
	}
	return nil
}

// meteredReader counts unpacked bytes against the MaxBytes of the whole source.
type meteredReader struct {
	io.Reader
	walk *walk
}

func (m meteredReader) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.walk.unpackedBytes += int64(n)
	if m.walk.unpackedBytes > m.walk.MaxBytes {
		return 0, unpacksTooLarge.With(reason.Count(m.walk.MaxBytes)).Err()
	}
	return n, err
}

// readError words an error in reading a file for the person who gave us the file.
func readError(place reason.Reason, err error) error {
	if isSpoolError(err) {
		return err
	}
	for _, damage := range []error{io.ErrUnexpectedEOF, zip.ErrFormat, zip.ErrChecksum, gzip.ErrChecksum, gzip.ErrHeader} {
		if errors.Is(err, damage) {
			return BadFile(place, damagedFile.With())
		}
	}
	return BadFile(place, unreadable.With(reason.Of(err)))
}
