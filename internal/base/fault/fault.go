// Package fault is the one error type that callers are meant to see and act on.
// Any other error is an internal one, and its text stays in the log.
package fault

import (
	"errors"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Kind says what the caller can do about an error.
type Kind int

// The kinds of error.
const (
	Invalid         Kind = iota + 1 // the request is wrong in itself
	Refused                         // the request is sound, but a rule or a balance forbids it now
	NotFound                        // the record does not exist, or is another application's
	Conflict                        // the reference belongs to a different request
	Unauthenticated                 // no valid key
	Forbidden                       // the key lacks a scope
	Throttled                       // the caller has called too often
	Unavailable                     // try the same request again later
)

// Error is an error with a stable code.
type Error struct {
	Kind    Kind
	Code    string
	Reason  reason.Reason
	Field   string // the request field at fault, if there is one
	Figures Figures
}

// Figures are the records and amounts behind an error. Each code uses a few of them.
type Figures struct {
	Record    string     `json:"record,omitempty" doc:"Number of the record that stands in the way."`
	Requested *money.Fen `json:"requested,omitempty" doc:"The amount that was needed."`
	Available *money.Fen `json:"available,omitempty" doc:"The amount that there was."`
	Rule      string     `json:"rule,omitempty" doc:"The rule that refused, such as limit-rule/2."`
	Limit     *money.Fen `json:"limit,omitempty" doc:"That rule's minimum or maximum."`
	Remaining *money.Fen `json:"remaining,omitempty" doc:"What remains of the limit."`
	RetryAt   time.Time  `json:"retry_at,omitzero" doc:"When a frequency limit allows the next."`
}

func (e *Error) Error() string { return e.Reason.String() }

// Why implements [reason.Explained].
func (e *Error) Why() reason.Reason { return e.Reason }

// New returns an error of the given kind and code. Programs branch on the code, and people read the reason.
func New(kind Kind, code string, why reason.Reason) *Error {
	return &Error{Kind: kind, Code: code, Reason: why}
}

// Refuse returns a refusal.
func Refuse(code string, why reason.Reason) *Error { return New(Refused, code, why) }

// BadField reports a field that is wrong in itself. The reason continues the field's name, as "must be positive" does.
func BadField(field string, why reason.Reason) *Error {
	return New(Invalid, "invalid_request", ofField.With(reason.Field(field), why)).On(field)
}

// Missing reports that no such record exists. Its type, what, is one of the catalogue's terms.
func Missing(what, name string) *Error {
	return New(NotFound, "not_found", notFound.With(reason.Term(what), reason.Quoted(name)))
}

// On names the request field at fault.
func (e *Error) On(field string) *Error {
	e.Field = field
	return e
}

// About names the record that stands in the way.
func (e *Error) About(number string) *Error {
	e.Figures.Record = number
	return e
}

// Short records how much was needed and how much there was.
func (e *Error) Short(requested, available money.Fen) *Error {
	e.Figures.Requested, e.Figures.Available = &requested, &available
	return e
}

// ByRule names the rule that refuses.
func (e *Error) ByRule(name string) *Error {
	e.Figures.Rule = name
	return e
}

// Needs records the minimum that an amount falls short of.
func (e *Error) Needs(requested, minimum money.Fen) *Error {
	e.Figures.Requested, e.Figures.Limit = &requested, &minimum
	return e
}

// Exceeds records the limit that an amount does not fit, and what remains of it.
func (e *Error) Exceeds(requested, limit, remaining money.Fen) *Error {
	e.Figures.Requested = &requested
	e.Figures.Limit = &limit
	e.Figures.Remaining = &remaining
	return e
}

// Within places a coded error inside a part of the request, such as "items[2]". Any other passes through.
func Within(part string, err error) error {
	if e := From(err); e != nil {
		e.Reason = inPart.With(reason.Field(part), e.Reason)
		e.Field = strings.TrimSuffix(part+"."+e.Field, ".")
	}
	return err
}

// From returns the coded error inside err, or nil.
func From(err error) *Error {
	coded, _ := errors.AsType[*Error](err)
	return coded
}

// Code returns the code inside err, or "".
func Code(err error) string {
	if coded := From(err); coded != nil {
		return coded.Code
	}
	return ""
}

// Internal returns err unless it is a coded error, which the caller then deals with in its own way.
func Internal(err error) error {
	if Code(err) != "" {
		return nil
	}
	return err
}
