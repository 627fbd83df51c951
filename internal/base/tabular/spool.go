package tabular

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
)

// spoolMemory is how much of a spool stays in memory. Most files fit, and so never touch the disk.
const spoolMemory = 2 << 20

// spool holds bytes that are written once and then read in any order. It must be closed.
type spool struct {
	head   []byte        // the first spoolMemory bytes
	tail   *os.File      // the rest, or nil while there is none
	buffer *bufio.Writer // in front of tail
	size   int64
}

// spoolError is a failure of this machine's disk, and not a fault of the file that is being read.
type spoolError struct{ error }

func (e spoolError) Unwrap() error { return e.error }

func isSpoolError(err error) bool {
	_, found := errors.AsType[spoolError](err)
	return found
}

func (s *spool) Write(p []byte) (int, error) {
	fits := min(len(p), spoolMemory-len(s.head))
	s.head = append(s.head, p[:fits]...)
	if fits < len(p) {
		if err := s.spill(p[fits:]); err != nil {
			return 0, spoolError{fmt.Errorf("write a temporary file: %w", err)}
		}
	}
	s.size += int64(len(p))
	return len(p), nil
}

// spill appends p to the temporary file, which it creates on first use.
func (s *spool) spill(p []byte) error {
	if s.tail == nil {
		file, err := os.CreateTemp("", "zhangfang-table-")
		if err != nil {
			return err
		}
		// Unix lets us remove the file while it is open, so that not even a crash leaves it behind.
		_ = os.Remove(file.Name())
		s.tail = file
		s.buffer = bufio.NewWriterSize(file, 64<<10)
	}
	_, err := s.buffer.Write(p)
	return err
}

func (s *spool) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, io.ErrUnexpectedEOF // a damaged zip can point there
	}
	inMemory := int64(len(s.head))
	n := copy(p, s.head[min(offset, inMemory):])
	if n == len(p) {
		return n, nil
	}
	if s.tail == nil {
		return n, io.EOF
	}
	if err := s.buffer.Flush(); err != nil {
		return n, spoolError{fmt.Errorf("write a temporary file: %w", err)}
	}
	more, err := s.tail.ReadAt(p[n:], max(offset-inMemory, 0))
	if err != nil && !errors.Is(err, io.EOF) {
		err = spoolError{fmt.Errorf("read a temporary file: %w", err)}
	}
	return n + more, err
}

func (s *spool) close() {
	if s.tail != nil {
		_ = s.tail.Close()
		_ = os.Remove(s.tail.Name())
	}
}
