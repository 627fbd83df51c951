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
)

// strictJSON refuses what would not be taken as it was meant.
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
	err := json.Unmarshal(body, into)
	if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); mismatch {
		// A number such as 1.0 or 1e400. Reading numbers as text finds which.
		var tree any
		decoder := json.NewDecoder(bytes.NewReader(body))
		if decoder.UseNumber(); decoder.Decode(&tree) == nil {
			if found := inspect("", tree); found != nil {
				return found
			}
		}
	}
	if tree, ok := into.(*any); ok && err == nil {
		if found := inspect("", *tree); found != nil {
			return found
		}
	}
	return err
}

// badValue is a value that fits the schema and is still refused. huma keeps only its text, which fieldProblem reads.
type badValue struct{ path, why string }

func (b *badValue) Error() string { return "field " + strings.TrimPrefix(b.path, ".") + ": " + b.why }

const noNUL = "holds a NUL character, which cannot be stored"

func inspect(name string, value any) *badValue {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if strings.ContainsRune(key, 0) {
				return &badValue{why: noNUL}
			}
			if name == "metadata" { // the caller's own names mean nothing here
				if found := inspect("", member); found != nil {
					return found
				}
			} else if found := inspect(key, member); found != nil {
				return &badValue{"." + key + found.path, found.why}
			}
		}
	case []any:
		for i, item := range value {
			if found := inspect("", item); found != nil {
				return &badValue{fmt.Sprintf("[%d]%s", i, found.path), found.why}
			}
		}
	default:
		if why := objection(name, value); why != "" {
			return &badValue{why: why}
		}
	}
	return nil
}

func objection(name string, value any) string {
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
		if strings.HasSuffix(name, "_at") || strings.HasSuffix(name, "_from") || strings.HasSuffix(name, "until") || name == "since" {
			if t, err := time.Parse(time.RFC3339, value); err == nil && !t.IsZero() && !plausible(t) {
				return implausible
			}
		}
	}
	return ""
}

const implausible = "must be from the year 1971 to 9998"

// plausible reports whether a time can be stored and written back. The epoch itself is stored for "none".
func plausible(t time.Time) bool { return t.Year() >= 1971 && t.Year() <= 9998 }
