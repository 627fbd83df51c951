package wire

import (
	"errors"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// Refusal returns a channel's refusal with its code and message cleaned and cut to a length that suits a log.
func Refusal(outcome channel.Outcome, code, message string) *channel.Error {
	return &channel.Error{Outcome: outcome, Code: FitBytes(code, 64), Message: FitBytes(message, 400)}
}

// Distrust makes an unsigned refusal's outcome unknown, and keeps what it claimed.
func Distrust(refusal *channel.Error) {
	refusal.Claimed = refusal.Outcome
	refusal.Outcome = channel.Unknown
}

// Unknown reports a reply that does not show whether the call was carried out.
func Unknown(code, format string, args ...any) *channel.Error {
	return Refusal(channel.Unknown, code, fmt.Sprintf(format, args...))
}

// Unsendable reports a call that was not made, because the channel would certainly refuse it.
func Unsendable(format string, args ...any) *channel.Error {
	return Refusal(channel.Rejected, notSent, fmt.Sprintf(format, args...))
}

// notSent is the code of an Unsendable error.
const notSent = "NOT_SENT"

// Refused reports whether the channel itself rejected a call. It is false for a call that was never sent.
func Refused(err error) bool {
	refusal, ok := errors.AsType[*channel.Error](err)
	if !ok || refusal.Code == notSent {
		return false
	}
	return refusal.Outcome == channel.Rejected || refusal.Outcome == channel.OverCap
}

// TooLate is the report of a share that was refused because the payment holds nothing any more.
func TooLate(share channel.Share, refusal error) channel.ShareReport {
	return share.ReportAll(channel.ShareResult{
		State:     channel.Failed,
		Permanent: true,
		Reason:    "the payment was released, expired or refunded: " + refusal.Error(),
	})
}

// Malformed reports a message that cannot be understood.
func Malformed(format string, args ...any) *channel.Error {
	return Unknown("MALFORMED", format, args...)
}

// Expect returns an error if a message's field does not have the wanted value, such as our own merchant, number or currency.
func Expect(field, got, want string) error {
	if got != want {
		return Unknown(channel.Mismatch, "%s is %q, not %q", field, got, want)
	}
	return nil
}

// ExpectIfGiven is Expect for a field that the channel may leave out.
func ExpectIfGiven(field, got, want string) error {
	if got == "" {
		return nil
	}
	return Expect(field, got, want)
}

// minTransfer is the smallest channel transfer, which is the same at both channels.
const minTransfer money.Fen = 10

// CheckTransferAmount refuses an amount outside a channel's limits for one transfer.
func CheckTransferAmount(amount, limit money.Fen) error {
	if amount < minTransfer || amount > limit {
		return fault.RefuseEnglish("channel_limit", "amount must be between %s and %s for one transfer through this merchant account",
			minTransfer.Display(), limit.Display()).On("amount")
	}
	return nil
}
