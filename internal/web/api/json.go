package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

// strictJSON is the format of bodies. It refuses input that encoding/json would accept but silently change.
var strictJSON = huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: decode}

// decode is called twice for a body: with a tree, which huma checks against the schema, and then with the struct.
func decode(body []byte, into any) error {
	// encoding/json would put U+FFFD for every such byte, making different GBK references the same.
	if !utf8.Valid(body) {
		return &badValue{why: notUnicode.With()}
	}
	if err := checkShape(body); err != nil {
		return err
	}
	if err := json.Unmarshal(body, into); err != nil {
		if found := findBadNumber(body, err); found != nil {
			return found
		}
		return &badValue{why: notJSON.With(reason.Of(err))}
	}
	if tree, ok := into.(*any); ok {
		if found := findBadValue("", *tree); found != nil {
			return found
		}
	}
	return nil
}

// findBadNumber names the field if a decoding error comes from a number such as 1.0 or 1e400, which it finds by reading the numbers as text.
func findBadNumber(body []byte, err error) *badValue {
	if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); !mismatch {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	var tree any
	_ = decoder.Decode(&tree) // a mismatch of types is found only in valid JSON
	return findBadValue("", tree)
}

// badValue is what is wrong with a body or one of its values, apart from its schema.
type badValue struct {
	path string // empty for the whole body
	why  reason.Reason
}

// badValueMark and a NUL, which no path holds, frame the path in a badValue's text.
const badValueMark = "field "

// Error is for findingOf to read, since huma keeps only an error's text.
func (b badValue) Error() string {
	return badValueMark + strings.TrimPrefix(b.path, ".") + "\x00" + b.why.Stored()
}

// findBadValue searches a parsed value, which is that of the field called name. It returns nil if all is well.
func findBadValue(name string, value any) *badValue {
	switch value := value.(type) {
	case map[string]any:
		return findBadMember(name, value)
	case []any:
		for i, item := range value {
			if found := findBadValue("", item); found != nil {
				return &badValue{path: fmt.Sprintf("[%d]%s", i, found.path), why: found.why}
			}
		}
	default:
		if why := whyRefused(name, value); !why.IsZero() {
			return &badValue{why: why}
		}
	}
	return nil
}

func findBadMember(name string, object map[string]any) *badValue {
	for key, member := range object {
		if strings.ContainsRune(key, 0) {
			return &badValue{why: holdsNUL.With()}
		}
		// The caller chooses the keys of metadata, so the rules for names such as "amount" do not apply to them.
		if name == "metadata" {
			if found := findBadValue("", member); found != nil {
				return found
			}
			continue
		}
		if found := findBadValue(key, member); found != nil {
			return &badValue{path: "." + key + found.path, why: found.why}
		}
	}
	return nil
}

// whyRefused says what is wrong with a field's single value, if anything is.
func whyRefused(name string, value any) reason.Reason {
	switch value := value.(type) {
	case nil:
		// JavaScript writes NaN as null, and a missing amount can mean "all of it".
		if name == "amount" {
			return isNull.With()
		}
	case json.Number:
		if _, err := value.Int64(); err != nil {
			return notPlainDigits.With()
		}
	case string:
		if strings.ContainsRune(value, 0) {
			return holdsNUL.With()
		}
		if isTimeField(name) && isUnstorableTime(value) {
			return yearOutOfRange.With()
		}
	}
	return reason.Reason{}
}

func isTimeField(name string) bool {
	return name == "since" || strings.HasSuffix(name, "_at") || strings.HasSuffix(name, "_from") || strings.HasSuffix(name, "until")
}

func isUnstorableTime(text string) bool {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return false // the schema refuses what is no time at all
	}
	return !t.IsZero() && !web.Storable(t)
}
