package supplier

import (
	"cmp"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// endings has the status and the reason for each state in which the channel has decided.
var endings = map[channel.State]struct {
	status Status
	reason ReasonCode
}{
	channel.Succeeded: {Succeeded, ""},
	channel.Returned:  {Returned, BankReturned},
	channel.Failed:    {Failed, BankFailed},
	channel.Closed:    {Failed, ChannelClosed},
}

// contradicts reports whether a result cannot be true together with what the channel has said before.
// A result that is only older than what we know is no contradiction.
func (w Withdrawal) contradicts(r channel.WithdrawalResult) bool {
	if r.Amount != 0 && r.Amount != w.Amount {
		return true
	}
	if w.ChannelNumber != "" && r.ChannelNumber != w.ChannelNumber {
		return true
	}
	reported := endings[r.State].status
	switch w.Status {
	case Succeeded, Returned:
		return reported == Failed
	case Failed:
		return w.ChannelNumber != "" && (reported == Succeeded || reported == Returned)
	default:
		return false
	}
}

// withResult applies a result that does not contradict the withdrawal. It never moves the status backwards.
func (w Withdrawal) withResult(r channel.WithdrawalResult, now time.Time) Withdrawal {
	ending, decided := endings[r.State]
	if w.Status == Failed && !decided {
		return w
	}
	w.ChannelNumber = r.ChannelNumber
	w.Bank = cmp.Or(r.Bank, w.Bank)
	w.BankAccount = cmp.Or(r.BankAccount, w.BankAccount)
	// After a restore, the channel may have had the number for longer than we have.
	if !r.CreatedAt.IsZero() && r.CreatedAt.Before(w.numberedAt()) {
		w.SendUntil = r.CreatedAt.Add(sendWindow)
	}
	// The channel can close a withdrawal that it never accepted.
	tookMoney := r.State != channel.Unaccepted && r.State != channel.Closed
	if tookMoney && w.AcceptedAt.IsZero() {
		w.AcceptedAt = cmp.Or(later(r.CreatedAt, w.SentAt), now)
	}

	switch {
	case r.State == channel.Pending && w.Open():
		w.Status = Processing
		return w.because("", reason.Reason{})
	case !decided, !states.Allows(w.Status, ending.status):
		return w
	case w.Status == Closed && w.AcceptedAt.IsZero():
		return w
	}
	w.Status = ending.status
	w.EndedAt = cmp.Or(r.UpdatedAt, now)
	if w.Status == Succeeded {
		w.PaidAt = w.EndedAt
		w.EndedAt = time.Time{}
	}
	return w.because(ending.reason, reason.Text(r.Reason))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (w Withdrawal) because(code ReasonCode, channelMessage reason.Reason) Withdrawal {
	w.ReasonCode = code
	w.ChannelMessage = channelMessage
	return w
}

// ended ends the withdrawal by a decision of ours.
func (w Withdrawal) ended(status Status, code ReasonCode, now time.Time) Withdrawal {
	w.Status = status
	w.ReasonCode = code
	w.EndedAt = now
	return w
}
