package api

import (
	"cmp"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// No request of the API comes near these. A parsed value takes hundreds of bytes though its text may have two,
// so a body's length alone does not bound its memory.
const (
	maxMembers = 1000    // of one list or object
	maxValues  = 100_000 // in one body
)

// checkShape refuses a body with too many values, before any is parsed. It leaves syntax to the parser.
func checkShape(body []byte) error {
	var (
		members []int  // how many each open list or object has so far
		values  int    // in the whole body
		field   []byte // the top-level field being read
	)
	for i := 0; i < len(body); i++ {
		switch body[i] {
		case '"':
			end := endOfString(body, i)
			if len(members) == 1 {
				field = body[i+1 : end]
			}
			i = end
		case '[', '{':
			members = append(members, 1)
			values++
		case ']', '}':
			members = members[:max(len(members)-1, 0)]
		case ',':
			if len(members) == 0 {
				return nil
			}
			members[len(members)-1]++
			values++
			if members[len(members)-1] > maxMembers {
				return tooManyMembers(field, len(members))
			}
		}
		if values > maxValues {
			return &badValue{why: tooManyValues.With(reason.Count(maxValues))}
		}
	}
	return nil
}

// endOfString returns the index of the quote that closes the one at start, or the body's length.
func endOfString(body []byte, start int) int {
	for i := start + 1; i < len(body); i++ {
		switch body[i] {
		case '\\':
			i++
		case '"':
			return i
		}
	}
	return len(body)
}

func tooManyMembers(field []byte, depth int) error {
	if depth == 1 {
		return &badValue{why: tooManyFields.With(reason.Count(maxMembers))}
	}
	name := cmp.Or(fmt.Sprintf("%.64s", field), "body")
	return &badValue{path: name, why: listTooLong.With(reason.Count(maxMembers))}
}
