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
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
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
	Name     string // how messages call the file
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
	return w.readFile(s.Name, s.Reader, 0)
}

// walk is one pass through a source, with the counts that its bounds apply to.
type walk struct {
	Source
	ctx           context.Context
	visit         func(*Table) error
	unpackedBytes int64
	tables        int
	rows          int
}

// unsupportedFormats are files that people bring and that we cannot read, known by their first bytes.
var unsupportedFormats = []struct{ magic, advice string }{
	{"\xd0\xcf\x11\xe0", "this is an old .xls workbook, or one with a password: in Excel or WPS choose Save As (另存为) and .xlsx, with no password"},
	{"%PDF-", "this is a PDF: export the table as CSV or xlsx"},
	{"Rar!", "this is a RAR archive: unpack it first"},
	{"7z\xbc\xaf", "this is a 7z archive: unpack it first"},
}

// readFile visits the tables of a file that lies inside depth archives.
func (w *walk) readFile(name string, r io.Reader, depth int) error {
	if depth > maxNesting {
		return Errorf(name, "archives are nested more than %d deep: unpack it first", maxNesting)
	}
	buffered := bufio.NewReaderSize(r, headBytes)
	head, err := buffered.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return readError(name, err)
	}
	for _, format := range unsupportedFormats {
		if bytes.HasPrefix(head, []byte(format.magic)) {
			return Errorf(name, "%s", format.advice)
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
		return w.visitTable(name, newTextRows(name, decode(buffered, head)), excelEpoch)
	}
}

func (w *walk) visitTable(name string, rows rowReader, epoch int64) error {
	w.tables++
	if w.tables > maxTables {
		return Errorf(w.Name, "holds more than %d sheets or files", maxTables)
	}
	return w.visit(&Table{Name: name, walk: w, rows: rows, epoch: epoch})
}

// countRow enforces the bound on rows, reports progress and checks for cancellation.
func (w *walk) countRow() error {
	w.rows++
	if w.rows > maxRows {
		return Errorf(w.Name, "has more than %d rows: split it", maxRows)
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
		return 0, fmt.Errorf("it unpacks to more than %d bytes", m.walk.MaxBytes)
	}
	return n, err
}

// readError words an error in reading a file for the person who gave us the file.
func readError(place string, err error) error {
	if isSpoolError(err) {
		return err
	}
	for _, damage := range []error{io.ErrUnexpectedEOF, zip.ErrFormat, zip.ErrChecksum, gzip.ErrChecksum, gzip.ErrHeader} {
		if errors.Is(err, damage) {
			return Errorf(place, "the file is cut off or damaged (%v): download or export it again", err)
		}
	}
	return Errorf(place, "cannot be read: %v", err)
}
