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

	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

// strictJSON is the format of bodies. It refuses input that encoding/json would accept but silently change.
var strictJSON = huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: decode}

// decode is called twice for a body: with a tree, which huma checks against the schema, and then with the struct.
func decode(body []byte, into any) error {
	// encoding/json would put U+FFFD for every such byte, making different GBK references the same.
	if !utf8.Valid(body) {
		return errors.New("is not UTF-8")
	}
	if err := checkShape(body); err != nil {
		return err
	}
	if err := json.Unmarshal(body, into); err != nil {
		return explainDecodeError(body, err)
	}
	if tree, ok := into.(*any); ok {
		if found := findBadValue("", *tree); found != nil {
			return found
		}
	}
	return nil
}

// explainDecodeError names the field if the error comes from a number such as 1.0 or 1e400, which it finds by reading
// the numbers as text. Any other error is returned as it is, since huma shows its text to the caller.
func explainDecodeError(body []byte, err error) error {
	if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); !mismatch {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	var tree any
	if decoder.Decode(&tree) != nil {
		return err
	}
	if found := findBadValue("", tree); found != nil {
		return found
	}
	return err
}

// badValue is a value that fits the schema and is still refused. huma keeps only its text, which fieldProblem reads.
type badValue struct{ path, why string }

func (b *badValue) Error() string { return "field " + strings.TrimPrefix(b.path, ".") + ": " + b.why }

const noNUL = "holds a NUL character, which cannot be stored"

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
		if why := whyRefused(name, value); why != "" {
			return &badValue{why: why}
		}
	}
	return nil
}

func findBadMember(name string, object map[string]any) *badValue {
	for key, member := range object {
		if strings.ContainsRune(key, 0) {
			return &badValue{why: noNUL}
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

// whyRefused says what is wrong with a field's single value, or returns "".
func whyRefused(name string, value any) string {
	switch value := value.(type) {
	case nil:
		// JavaScript writes NaN as null, and a missing amount can mean "all of it".
		if name == "amount" {
			return "cannot be null"
		}
	case json.Number:
		if _, err := value.Int64(); err != nil {
			return "must be a whole number, written as plain digits"
		}
	case string:
		if strings.ContainsRune(value, 0) {
			return noNUL
		}
		if isTimeField(name) && isUnstorableTime(value) {
			return yearOutOfRange
		}
	}
	return ""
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

const yearOutOfRange = "must be from the year 1971 to 9998"
