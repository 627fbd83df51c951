package wire

import (
	"errors"
	"fmt"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// maxWords is how many bytes of a message are kept.
const maxWords = 400

// Refusal returns a channel's refusal with its code and message cleaned and cut to a length that suits a log.
func Refusal(outcome channel.Outcome, code, message string) *channel.Error {
	return &channel.Error{Outcome: outcome, Code: FitBytes(code, 64), Message: FitBytes(message, maxWords)}
}

// Distrust makes an unsigned refusal's outcome unknown, and keeps what it claimed.
func Distrust(refusal *channel.Error) {
	refusal.Claimed = refusal.Outcome
	refusal.Outcome = channel.Unknown
}

// Finding reports what a client has itself found, under a code that is usually its own.
func Finding(outcome channel.Outcome, code string, why reason.Reason) *channel.Error {
	return &channel.Error{Outcome: outcome, Code: FitBytes(code, 64), Finding: why}
}

// Unknown reports a reply that does not show whether the call was carried out.
func Unknown(code string, why reason.Reason) *channel.Error {
	return Finding(channel.Unknown, code, why)
}

// WithDetail keeps the text of a finding's cause for the log, and returns the finding.
func WithDetail(finding *channel.Error, cause error) *channel.Error {
	finding.Detail = FitBytes(cause.Error(), maxWords)
	return finding
}

// Value shows a value from a channel's message, which may be of any length.
func Value(text string) reason.Reason { return reason.Quoted(FitBytes(text, 128)) }

// Unsendable reports a call that was not made, because the channel would certainly refuse it.
func Unsendable(why reason.Reason) *channel.Error {
	return Finding(channel.Rejected, notSent, notSentBecause.With(why))
}

// BadReceiver is Unsendable for a receiver that the channel's own check has refused.
func BadReceiver(refusal error) *channel.Error {
	return Unsendable(badReceiver.With(reason.Of(refusal)))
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
		Reason:    nothingHeld.With(reason.Of(refusal)),
	})
}

// Malformed reports a message that cannot be understood.
func Malformed(why reason.Reason) *channel.Error { return Unknown("MALFORMED", why) }

// Unreadable reports a message that cannot be decoded.
func Unreadable(cause error) *channel.Error { return WithDetail(Malformed(unreadable.With()), cause) }

// Lacks reports a message in which a field, or one of several, is missing or unusable.
func Lacks(fields ...string) *channel.Error {
	return Malformed(lacksField.With(reason.Text(strings.Join(fields, " / "))))
}

// UnknownValue reports a field, such as a state, whose value the channel's documents do not list.
func UnknownValue(field, value string) *channel.Error {
	return Malformed(unknownValue.With(reason.Text(field), Value(value)))
}

// BadStatus reports an HTTP reply that holds neither a result nor a refusal, such as a gateway's error page.
func BadStatus(status int) *channel.Error {
	return Unknown(fmt.Sprintf("HTTP_%d", status), noAnswerInReply.With())
}

// UnverifiedCallback reports a callback whose signature is not good.
func UnverifiedCallback() *channel.Error { return Unknown("BAD_SIGNATURE", callbackUnverified.With()) }

// NumberOfShare reports a release whose number the channel has for a share.
func NumberOfShare(number string) *channel.Error {
	return Unknown(channel.Mismatch, numberOfShare.With(Value(number)))
}

// Expect returns an error if a message's field does not have the wanted value, such as our own merchant, number or currency.
func Expect(field, got, want string) error {
	if got != want {
		return Unknown(channel.Mismatch, otherValue.With(reason.Text(field), Value(got), Value(want)))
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
		return fault.Refuse("channel_limit", transferOutOfRange.With(reason.Yuan(minTransfer), reason.Yuan(limit))).On("amount")
	}
	return nil
}
