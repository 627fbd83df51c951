package channel

import (
	"cmp"
	"errors"
)

// Outcome classifies the error of one call to a channel. It says nothing
// about earlier calls under the same number.
type Outcome string

// The outcomes.
const (
	// Unknown means that the call may have been carried out. Time-outs, unverifiable
	// replies and unfamiliar codes are all unknown.
	Unknown        Outcome = "unknown"
	Throttled      Outcome = "throttled"        // send the same call later
	NeedsFunds     Outcome = "needs_funds"      // top the merchant account up, then send the same call
	Exists         Outcome = "exists"           // the number is known, or its record has moved on: query it
	NotFound       Outcome = "not_found"        // the channel has no record of the number
	Misconfigured  Outcome = "misconfigured"    // keys, permissions or ids are wrong
	Rejected       Outcome = "rejected"         // refused for a reason that a repeat will not cure
	OverCap        Outcome = "over_cap"         // a share is more than the payment may share: send less, under a new number
	NeedsRelease   Outcome = "needs_release"    // a refund is more than is still held: release the payment, then send the same call
	AdvanceRefused Outcome = "advance_refused"  // a refund may have been refused for allowing an advance: send it without
	ListFull       Outcome = "list_full"        // no more receivers can be added until one is removed
	BillNotReady   Outcome = "bill_not_ready"   // ask for the bill again later
	NoBill         Outcome = "no_bill"          // the channel says that nothing happened on that day
	BillNotGranted Outcome = "bill_not_granted" // the merchant may not have this kind of optional bill
)

// OutcomeOf classifies a Client's error. It returns Unknown for anything but an [Error], nil included.
func OutcomeOf(err error) Outcome {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.Outcome
	}
	return Unknown
}

// ClaimOf is OutcomeOf, except that it takes an unsigned refusal at its word. It proves nothing about money.
func ClaimOf(err error) Outcome {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return cmp.Or(refusal.Claimed, refusal.Outcome)
	}
	return Unknown
}

// UnlistedCode is an error code for which a call's table has no outcome. The call's outcome is then Unknown.
type UnlistedCode struct {
	Call    string // as the manual names it, such as "refund"
	Code    string
	Message string
}

// Mismatch is the code for a reply that differs from what was asked, for example in its number, merchant or amount.
const Mismatch = "MISMATCH"

// IsMismatch reports whether an error has the code Mismatch.
func IsMismatch(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Code == Mismatch
}
