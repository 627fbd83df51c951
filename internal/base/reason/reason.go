// Package reason says why something was refused, waits or failed, in English or Chinese.
//
// A reason (原因) is a code with values. It is stored as such, and worded only where it is shown.
// Each package adds the wording of its own reasons to the one catalogue:
//
//	var exceedsDebt = reason.Define("debt.exceeded",
//		"{amount} is more than the {owed} that is owed; enter that much at most",
//		"{amount} 超过了未还的 {owed}，请改小金额")
//
//	why := exceedsDebt.With(reason.Yuan(amount), reason.Yuan(owed))
package reason

import (
	"encoding/json"
	"strings"
)

// Reason is a code of the catalogue with its values, or else plain text such as a person's own words.
// Reasons can be compared with ==. The zero Reason says nothing.
type Reason struct {
	stored string // an encoded node, or plain text as it is
}

// node is a reason taken apart. Its JSON is a stored format.
type node struct {
	Code   string          `json:"code"`
	Text   string          `json:"text,omitempty"`   // of a single value, such as an amount
	Values map[string]node `json:"values,omitempty"` // of an entry, by the names of its placeholders
	Items  []node          `json:"items,omitempty"`  // of a list
}

// codedPrefix begins every encoded node. Whatever else a column holds is plain text.
const codedPrefix = `{"code":"`

func (n node) encode() Reason {
	encoded, _ := json.Marshal(n) // strings always encode
	return Reason{string(encoded)}
}

func (r Reason) decode() node {
	plain := node{Code: codeText, Text: r.stored}
	if !strings.HasPrefix(r.stored, codedPrefix) {
		return plain
	}
	var n node
	if err := json.Unmarshal([]byte(r.stored), &n); err != nil {
		return plain
	}
	return n
}

// IsZero reports whether r says nothing.
func (r Reason) IsZero() bool { return r.stored == "" }

// Is reports whether r was made of this entry.
func (r Reason) Is(e Entry) bool { return r.decode().Code == e.code }

// Stored returns r as a text column holds it.
func (r Reason) Stored() string { return r.stored }

// FromStored is the reverse of [Reason.Stored].
func FromStored(stored string) Reason { return Reason{stored} }

// String words r in English, for logs.
func (r Reason) String() string { return r.In(English) }

// MarshalText words r in English, which is how the API's records and events show it.
// So a reason keeps its code only in a column of its own, and not inside a column of JSON.
func (r Reason) MarshalText() ([]byte, error) { return []byte(r.In(English)), nil }

// UnmarshalText reads plain text.
func (r *Reason) UnmarshalText(text []byte) error {
	*r = Text(string(text))
	return nil
}
