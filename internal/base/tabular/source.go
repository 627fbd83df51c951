// Package tabular reads tables from files as people save them, and writes xlsx and CSV.
//
// A file is known by its content, never by its name. Whatever is wrong with it
// comes back as a [fault.Error] that names the file, the line and the cause.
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
	"math"
	"path"
	"strings"
)

// Bounds on what a small file may unpack to.
const (
	defaultMaxBytes = 4 << 30
	maxArchiveBytes = 256 << 20 // a zip or xlsx waits in a temporary file, packed
	maxDirectory    = 2 << 20   // its list of members is held in memory
	maxOtherParts   = 128 << 20 // of a workbook, besides its sheets and strings
	maxRows         = 25_000_000
	maxNesting      = 3
	maxTables       = 1000
	headBytes       = 64 << 10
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
	return w.file(s.Name, s.Reader, 0)
}

// walk is one pass through a source, with the counts that its bounds apply to.
type walk struct {
	Source
	ctx          context.Context
	visit        func(*Table) error
	unpacked     int64
	tables, rows int
}

// foreignFormats are what people bring that cannot be read, by first bytes.
var foreignFormats = []struct{ magic, advice string }{
	{"\xd0\xcf\x11\xe0", "this is an old .xls workbook, or one with a password: in Excel or WPS choose Save As (另存为) and .xlsx, with no password"},
	{"%PDF-", "this is a PDF: export the table as CSV or xlsx"},
	{"Rar!", "this is a RAR archive: unpack it first"},
	{"7z\xbc\xaf", "this is a 7z archive: unpack it first"},
}

func (w *walk) file(name string, r io.Reader, depth int) error {
	if depth > maxNesting {
		return Errorf(name, "archives are nested more than %d deep: unpack it first", maxNesting)
	}
	buffered := bufio.NewReaderSize(r, headBytes)
	head, err := buffered.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return readError(name, err)
	}
	for _, format := range foreignFormats {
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
		return w.file(name, metered{unpacked, w}, depth+1)
	case bytes.HasPrefix(head, []byte("PK\x03\x04")), bytes.HasPrefix(head, []byte("PK\x05\x06")):
		return w.archive(name, buffered, depth)
	default:
		return w.table(name, newTextRows(name, decode(buffered, head)), excelEpoch)
	}
}

func (w *walk) archive(name string, r io.Reader, depth int) error {
	var packed spool
	defer packed.close()
	if _, err := io.Copy(&packed, io.LimitReader(r, maxArchiveBytes+1)); err != nil {
		return readError(name, err)
	}
	if packed.size > maxArchiveBytes {
		return Errorf(name, "a zip or xlsx may be %d MiB at most: use CSV, plain or gzip", maxArchiveBytes>>20)
	}
	archive, err := openZip(&packed)
	if err != nil {
		return readError(name, err)
	}
	for _, member := range archive.File {
		if strings.EqualFold(member.Name, "[Content_Types].xml") {
			return w.workbook(name, archive)
		}
	}
	for _, member := range archive.File {
		if member.FileInfo().IsDir() || strings.HasPrefix(path.Base(member.Name), ".") {
			continue // macOS adds .DS_Store and ._ files
		}
		memberName := name + " > " + decodeName(member.Name)
		err := w.member(memberName, member, func(r io.Reader) error { return w.file(memberName, r, depth+1) })
		if err != nil {
			return err
		}
	}
	return nil
}

// openZip bounds the directory, of which archive/zip keeps every entry.
func openZip(packed *spool) (*zip.Reader, error) {
	input := &zipInput{ReaderAt: packed, allowance: maxDirectory}
	archive, err := zip.NewReader(input, packed.size)
	input.allowance = math.MaxInt64
	return archive, err
}

type zipInput struct {
	io.ReaderAt
	allowance int64
}

func (z *zipInput) ReadAt(p []byte, offset int64) (int, error) {
	z.allowance -= int64(len(p))
	if z.allowance < 0 {
		return 0, errors.New("the zip holds too many files")
	}
	return z.ReaderAt.ReadAt(p, offset)
}

func (w *walk) member(name string, member *zip.File, read func(io.Reader) error) error {
	const encrypted = 1
	if member.Flags&encrypted != 0 {
		return Errorf(name, "the zip has a password: unpack it first")
	}
	r, err := member.Open()
	if err != nil {
		return readError(name, err)
	}
	defer r.Close()
	return read(metered{r, w})
}

func (w *walk) table(name string, rows rowReader, epoch int64) error {
	if w.tables++; w.tables > maxTables {
		return Errorf(w.Name, "holds more than %d sheets or files", maxTables)
	}
	return w.visit(&Table{Name: name, walk: w, rows: rows, epoch: epoch})
}

// countRow reports progress and notices cancellation.
func (w *walk) countRow() error {
	if w.rows++; w.rows > maxRows {
		return Errorf(w.Name, "has more than %d rows: split it", maxRows)
	}
	if w.Progress != nil && w.rows%200_000 == 0 {
		w.Progress(w.rows)
	}
	if w.rows%1000 == 1 {
		return w.ctx.Err()
	}
	return nil
}

// metered charges unpacked bytes to the whole source's allowance.
type metered struct {
	io.Reader
	walk *walk
}

func (m metered) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if m.walk.unpacked += int64(n); m.walk.unpacked > m.walk.MaxBytes {
		return 0, fmt.Errorf("it unpacks to more than %d bytes", m.walk.MaxBytes)
	}
	return n, err
}

func readError(place string, err error) error {
	if _, ours := errors.AsType[spoolError](err); ours {
		return err
	}
	for _, damage := range []error{io.ErrUnexpectedEOF, zip.ErrFormat, zip.ErrChecksum, gzip.ErrChecksum, gzip.ErrHeader} {
		if errors.Is(err, damage) {
			return Errorf(place, "the file is cut off or damaged (%v): download or export it again", err)
		}
	}
	return Errorf(place, "cannot be read: %v", err)
}
