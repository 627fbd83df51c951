package tabular

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Bounds on what encoding/xml holds in memory.
const (
	maxItemXML = 4 << 20 // a row, a shared string, or what stands before the first
	maxDepth   = 64
)

// xmlStream reads one part of a workbook, item by item. Unlike excelize, it passes on every error.
type xmlStream struct {
	decoder *xml.Decoder
	input   *io.LimitedReader
	depth   int
}

func newXMLStream(r io.Reader) *xmlStream {
	input := &io.LimitedReader{R: r, N: maxItemXML}
	decoder := xml.NewDecoder(input)
	decoder.CharsetReader = charset.NewReaderLabel
	return &xmlStream{decoder: decoder, input: input}
}

// beginItem lets the next row or string take up to maxItemXML bytes.
func (x *xmlStream) beginItem() { x.input.N = maxItemXML }

// token never returns io.EOF, since its callers stop at the end of an element.
func (x *xmlStream) token() (xml.Token, error) {
	token, err := x.decoder.Token()
	if err != nil {
		return nil, x.explain(err)
	}
	switch token.(type) {
	case xml.StartElement:
		x.depth++
	case xml.EndElement:
		x.depth--
	}
	if x.depth > maxDepth {
		return nil, deepXML.With(reason.Count(maxDepth)).Err()
	}
	return token, nil
}

// explain rewords an error of the XML decoder for a person who sees only the spreadsheet.
func (x *xmlStream) explain(err error) error {
	if x.input.N <= 0 {
		return largeXML.With(reason.Count(maxItemXML >> 20)).Err()
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return badXML.With(Shown(fmt.Sprintf("%.200s", syntax.Msg))).Err() // its line is that of the XML, which nobody sees
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// enter reads on to the start of the next element with a name.
func (x *xmlStream) enter(name string) error {
	for {
		token, err := x.token()
		if err != nil {
			return err
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == name {
			return nil
		}
	}
}

// child reads on to the next child of the element at the given depth, and skips what is left
// of the previous child. At the end of the element, found is false.
func (x *xmlStream) child(depth int) (start xml.StartElement, found bool, err error) {
	for x.depth >= depth {
		token, err := x.token()
		if err != nil {
			return start, false, err
		}
		if start, ok := token.(xml.StartElement); ok && x.depth == depth+1 {
			return start, true, nil
		}
	}
	return start, false, nil
}

// children calls visit for each child of the element that has just started.
func (x *xmlStream) children(visit func(xml.StartElement) error) error {
	depth := x.depth
	for {
		start, found, err := x.child(depth)
		if err != nil {
			return err
		}
		if !found {
			return nil
		}
		if err := visit(start); err != nil {
			return err
		}
	}
}

// appendText adds the text of the element that has just started.
func (x *xmlStream) appendText(text []byte) ([]byte, error) {
	depth := x.depth
	for x.depth >= depth {
		token, err := x.token()
		if err != nil {
			return nil, err
		}
		if data, ok := token.(xml.CharData); ok {
			text = append(text, data...)
		}
	}
	return text, nil
}

// appendRichText adds a string that may be in several runs of formatting. Its phonetic hints are left out.
func (x *xmlStream) appendRichText(text []byte) ([]byte, error) {
	err := x.children(func(start xml.StartElement) (err error) {
		switch start.Name.Local {
		case "t":
			text, err = x.appendText(text)
		case "r":
			text, err = x.appendRichText(text)
		}
		return err
	})
	return text, err
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

var escapedCharacter = regexp.MustCompile(`_x[0-9a-fA-F]{4}_`)

// unescape restores the characters that xlsx spells as _x000D_, since XML cannot hold them.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapedCharacter.ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16) // the pattern has checked it
		return string(rune(code))
	})
}
