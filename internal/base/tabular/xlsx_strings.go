package tabular

import (
	"encoding/binary"
	"encoding/xml"
	"io"
	"strconv"
	"strings"
)

const offsetBytes = 8

// sharedStrings are the texts that a workbook's cells refer to by number. There can be millions, so they are spooled.
type sharedStrings struct {
	texts   spool
	offsets spool // into texts: where each starts, and then where the last ends
	count   int64
	loadErr error // why no more could be read; it is reported with the first row that needs more
}

func (s *sharedStrings) load(r io.Reader) error {
	x := newXMLStream(r)
	if err := x.enter("sst"); err != nil {
		return err
	}
	if err := s.markOffset(); err != nil {
		return err
	}
	var text []byte
	return x.children(func(start xml.StartElement) (err error) {
		if start.Name.Local != "si" {
			return nil
		}
		x.beginItem()
		text, err = x.appendRichText(text[:0])
		if err != nil {
			return err
		}
		if _, err := s.texts.Write(text); err != nil {
			return err
		}
		if err := s.markOffset(); err != nil {
			return err
		}
		s.count++
		return nil
	})
}

func (s *sharedStrings) markOffset() error {
	var offset [offsetBytes]byte
	binary.BigEndian.PutUint64(offset[:], uint64(s.texts.size))
	_, err := s.offsets.Write(offset[:])
	return err
}

// text returns the string that a cell refers to by number.
func (s *sharedStrings) text(number string) (string, error) {
	i, err := strconv.ParseInt(strings.TrimSpace(number), 10, 64)
	if err != nil {
		return "", s.missing(number)
	}
	if i < 0 || i >= s.count {
		return "", s.missing(number)
	}
	var bounds [2 * offsetBytes]byte
	if _, err := s.offsets.ReadAt(bounds[:], i*offsetBytes); err != nil {
		return "", err
	}
	start := binary.BigEndian.Uint64(bounds[:])
	end := binary.BigEndian.Uint64(bounds[offsetBytes:])
	text := make([]byte, end-start)
	if _, err := s.texts.ReadAt(text, int64(start)); err != nil {
		return "", err
	}
	return string(text), nil
}

// missing is the error for a number that refers to no string. If the list was damaged, that is the likelier cause.
func (s *sharedStrings) missing(number string) error {
	if s.loadErr != nil {
		return s.loadErr
	}
	return textMissing.With(Excerpt(number)).Err()
}

func (s *sharedStrings) close() {
	s.texts.close()
	s.offsets.close()
}
