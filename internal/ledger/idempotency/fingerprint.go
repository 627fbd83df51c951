package idempotency

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
)

// A fingerprint (请求指纹) stands for a request, and is small enough to keep for ever.
// It has one mark for each field that was given: a short hash of the field's JSON
// name, then a hash of its value. So a conflict can name the field that changed, and
// stored fingerprints still match after the API gains an optional field.
const (
	nameBytes = 2
	markBytes = 8
)

// fields are a request's fields, and the marks of those that were given.
type fields struct {
	members     []member
	fingerprint []byte
}

// member is a field of a type of request.
type member struct {
	name     string
	nameHash [nameBytes]byte
	index    []int
}

// membersByType caches the results of membersOf: reflect.Type to []member.
var membersByType sync.Map

// membersOf lists the fields of a request struct that go into its fingerprint. A field that comes from
// the path, not the body, has its name in a `key` tag. The reference is left out, since it makes the key itself.
func membersOf(request reflect.Type) []member {
	if known, ok := membersByType.Load(request); ok {
		return known.([]member)
	}
	var members []member
	for _, field := range reflect.VisibleFields(request) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" {
			name = field.Tag.Get("key")
		}
		if field.Anonymous || name == "" || name == "reference" {
			continue
		}
		hash := sha256.Sum256([]byte(name))
		members = append(members, member{name: name, nameHash: [nameBytes]byte(hash[:]), index: field.Index})
	}
	membersByType.Store(request, members)
	return members
}

func fieldsOf(request any) fields {
	value := reflect.ValueOf(request)
	f := fields{members: membersOf(value.Type())}
	f.fingerprint = make([]byte, 0, len(f.members)*markBytes)
	for _, m := range f.members {
		f.fingerprint = m.appendMark(f.fingerprint, value.FieldByIndex(m.index))
	}
	return f
}

// appendMark adds the mark of the member's value, if one was given.
func (m member) appendMark(fingerprint []byte, value reflect.Value) []byte {
	if isEmpty(value) {
		return fingerprint
	}
	given := value.Interface()
	if t, ok := given.(time.Time); ok {
		given = t.UnixMicro() // the same instant in another time zone is the same value
	}
	text, err := json.Marshal(given)
	if err != nil {
		panic(err) // a request was decoded from JSON, so it can be encoded again
	}
	valueHash := sha256.Sum256(append(text, m.name...))
	fingerprint = append(fingerprint, m.nameHash[:]...)
	return append(fingerprint, valueHash[:markBytes-nameBytes]...)
}

// isEmpty reports whether a value counts as not given: it is zero, or a map or slice with nothing in it.
func isEmpty(value reflect.Value) bool {
	if value.Kind() == reflect.Map || value.Kind() == reflect.Slice {
		return value.Len() == 0
	}
	return value.IsZero()
}

// changedField returns the name of a field that differs from the fingerprinted request, or "".
func changedField(f fields, fingerprint []byte) string {
	if bytes.Equal(f.fingerprint, fingerprint) {
		return ""
	}
	unmatched := slices.Collect(slices.Chunk(fingerprint, markBytes))
	for mark := range slices.Chunk(f.fingerprint, markBytes) {
		i := slices.IndexFunc(unmatched, func(m []byte) bool { return bytes.Equal(m, mark) })
		if i < 0 {
			return f.nameOf(mark)
		}
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	if len(unmatched) == 0 {
		return ""
	}
	return f.nameOf(unmatched[0]) // the first request had this field, and this one does not
}

// nameOf names the field of a mark, or returns "body" if the request's type has no such field.
func (f fields) nameOf(mark []byte) string {
	for _, m := range f.members {
		if bytes.HasPrefix(mark, m.nameHash[:]) {
			return m.name
		}
	}
	return "body"
}
