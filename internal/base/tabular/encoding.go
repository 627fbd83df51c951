package tabular

import (
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decode returns r as UTF-8, given its first bytes.
//
// Without a byte-order mark, a table from a Chinese system is UTF-8 or GBK, and
// validity tells the two apart. Detection by letter frequency does not: it takes
// digits under one Chinese header for Western text, and is misled by emoji.
func decode(r io.Reader, head []byte) io.Reader {
	var decoder transform.Transformer = transform.Nop
	_, _, err := encoding.UTF8Validator.Transform(make([]byte, len(head)), head, false)
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		decoder = simplifiedchinese.GB18030.NewDecoder()
	}
	return transform.NewReader(r, unicode.BOMOverride(decoder))
}

// decodeName reads the name of a zip member, which Alipay writes in GBK.
func decodeName(name string) string {
	decoded, err := io.ReadAll(decode(strings.NewReader(name), []byte(name)))
	if err != nil {
		return name
	}
	return string(decoded)
}
