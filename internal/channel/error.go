package channel

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Error is a channel's refusal of a call, or a client's own finding that a call or its reply is unusable.
type Error struct {
	Outcome   Outcome
	Claimed   Outcome       // with Unknown: what the refusal would have meant, had it been signed
	Code      string        // the channel's own code, or one of the client's, such as Mismatch
	Message   string        // the channel's own words
	Finding   reason.Reason // our words, which are shown in place of Message
	Detail    string        // a library's English, for the log only
	RequestID string        // the id that the channel's support staff ask for
}

// Error returns the reason in English, and then the detail.
func (e *Error) Error() string {
	if e.Detail == "" {
		return e.Why().String()
	}
	return e.Why().String() + ": " + e.Detail
}

// Why implements [reason.Explained]. It has the code and the message, with the request's id if there is one.
func (e *Error) Why() reason.Reason {
	why := e.meaning()
	if e.RequestID == "" {
		return why
	}
	return withRequestID.With(why, reason.Text(e.RequestID))
}

func (e *Error) meaning() reason.Reason {
	code := reason.Text(e.Code)
	if !e.Finding.IsZero() {
		return found.With(code, e.Finding)
	}
	said := code
	if e.Message != "" {
		said = codeAndMessage.With(code, reason.Text(e.Message))
	}
	if e.Claimed != "" && e.Claimed != Unknown {
		return notSigned.With(said)
	}
	switch e.Outcome {
	case Throttled:
		return throttled.With(said)
	case NeedsFunds:
		return needsFunds.With(said)
	case Exists:
		return exists.With(said)
	case NotFound:
		return notFound.With(said)
	case Misconfigured:
		return misconfigured.With(said)
	case Rejected:
		return rejected.With(said)
	case OverCap:
		return overCap.With(said)
	case NeedsRelease:
		return needsRelease.With(said)
	case AdvanceRefused:
		return advanceRefused.With(said)
	case ListFull:
		return listFull.With(said)
	case BillNotReady:
		return billNotReady.With(said)
	case NoBill:
		return noBill.With(said)
	case BillNotGranted:
		return billNotGranted.With(said)
	default:
		return noResult.With(said)
	}
}
