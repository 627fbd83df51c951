package channel

import (
	"errors"
	"fmt"
)

// Outcome is what an error says about the call that met it. It says nothing
// about earlier calls under the same number.
type Outcome string

// The outcomes.
const (
	// Unknown: the call may have been carried out. Time-outs, unverifiable
	// replies and unfamiliar codes are all unknown.
	Unknown       Outcome = "unknown"
	Throttled     Outcome = "throttled"     // send the same call later
	NeedsFunds    Outcome = "needs_funds"   // top the merchant account up, then send the same call
	Exists        Outcome = "exists"        // the number is known, or its record has moved on: query it
	NotFound      Outcome = "not_found"     // the channel has no record of the number
	Misconfigured Outcome = "misconfigured" // keys, permissions or ids are wrong
	Rejected      Outcome = "rejected"      // refused for a reason that a repeat will not cure
	BillNotReady  Outcome = "bill_not_ready"
	NoBill        Outcome = "no_bill" // the channel says that nothing happened on that day
)

// Error is a channel's refusal of a call.
type Error struct {
	Outcome   Outcome
	Code      string // the channel's own
	Message   string
	RequestID string // what the channel's support asks for
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%s: %s", e.Code, e.Message)
	if e.RequestID != "" {
		text += " (request " + e.RequestID + ")"
	}
	return text
}

// OutcomeOf classifies a Client's error.
func OutcomeOf(err error) Outcome {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Outcome
	}
	return Unknown
}

// Mismatch is the code of a reply that is about something else than was asked for under that number.
const Mismatch = "MISMATCH"

// IsMismatch reports whether an error has that code.
func IsMismatch(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Code == Mismatch
}
