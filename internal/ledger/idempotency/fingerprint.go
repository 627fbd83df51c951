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

// A fingerprint stands for a request, compactly enough to keep for good. It has
// one mark for each field that was given: a short hash of the field's JSON name,
// then a hash of its value. So a changed field can be named, and a field added
// to the API later leaves earlier fingerprints true.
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

var members sync.Map // by type

// membersOf lists a request struct's fields. One that comes from the path, not
// the body, has its name in a `key` tag. The reference is the key itself.
func membersOf(request reflect.Type) (all []member) {
	if known, ok := members.Load(request); ok {
		return known.([]member)
	}
	for _, about := range reflect.VisibleFields(request) {
		name, _, _ := strings.Cut(about.Tag.Get("json"), ",")
		if name == "-" {
			name = about.Tag.Get("key")
		}
		if !about.Anonymous && name != "" && name != "reference" {
			hash := sha256.Sum256([]byte(name))
			all = append(all, member{name, [nameBytes]byte(hash[:]), about.Index})
		}
	}
	members.Store(request, all)
	return all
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
	if kind := value.Kind(); value.IsZero() || (kind == reflect.Map || kind == reflect.Slice) && value.Len() == 0 {
		return fingerprint
	}
	given := value.Interface()
	if t, ok := given.(time.Time); ok {
		given = t.UnixMicro() // one instant, whatever its offset
	}
	text, err := json.Marshal(given)
	if err != nil {
		panic(err) // requests are made of JSON
	}
	valueHash := sha256.Sum256(append(text, m.name...))
	return append(append(fingerprint, m.nameHash[:]...), valueHash[:markBytes-nameBytes]...)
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
	return f.nameOf(unmatched[0]) // given then, left out now
}

func (f fields) nameOf(mark []byte) string {
	for _, m := range f.members {
		if bytes.HasPrefix(mark, m.nameHash[:]) {
			return m.name
		}
	}
	return "body"
}
