package supplier

import (
	"errors"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// ReasonCode says why a withdrawal waits, why it was not paid, or why an automatic one was not made.
type ReasonCode string

// The reasons that come from the channel.
const (
	NoAnswer              ReasonCode = "no_answer"
	Throttled             ReasonCode = "throttled"
	Misconfigured         ReasonCode = "misconfigured"
	BalanceShort          ReasonCode = "balance_short"
	ChannelRefused        ReasonCode = "channel_refused"
	NoBankAccount                    = ReasonCode(channel.NoBankAccount)
	BankAccountUnverified            = ReasonCode(channel.BankAccountUnverified)
	WithdrawalsOff                   = ReasonCode(channel.WithdrawalsOff)
	WithdrawalsFrozen                = ReasonCode(channel.WithdrawalsFrozen)
	BankFailed            ReasonCode = "bank_failed"
	BankReturned          ReasonCode = "bank_returned"
	ChannelClosed         ReasonCode = "channel_closed"
	TooOldToQuery         ReasonCode = "too_old_to_query"
)

// The reasons of our own.
const (
	LeaderDispute    ReasonCode = "leader_dispute"
	LeaderBlocked    ReasonCode = "leader_blocked"
	OtherApplication ReasonCode = "other_application"
	PayoutsPaused    ReasonCode = "payouts_paused"
	Cancelled        ReasonCode = "cancelled"
	Expired          ReasonCode = "expired"
	NothingSpare     ReasonCode = "nothing_spare"
	SettingOff       ReasonCode = "setting_off"
	NoSubMerchant    ReasonCode = codeNoSubMerchant
)

// Reason says what the code means, and what to do about it. It is zero if the code is none of ours.
func (c ReasonCode) Reason() reason.Reason {
	entry, known := wordings[c]
	if !known {
		return reason.Reason{}
	}
	return entry.With()
}

// Explain is [ReasonCode.Reason] with what the channel said, if it said anything.
func (c ReasonCode) Explain(channelMessage reason.Reason) reason.Reason {
	if channelMessage.IsZero() {
		return c.Reason()
	}
	return withChannelMessage.With(c.Reason(), channelMessage)
}

// reasonOf names a call's error. It takes an unsigned refusal at its word, since a reason decides nothing.
func reasonOf(callErr error) ReasonCode {
	if barred, ok := errors.AsType[*channel.BarError](callErr); ok {
		return ReasonCode(barred.Bar)
	}
	switch channel.ClaimOf(callErr) {
	case channel.Throttled:
		return Throttled
	case channel.Misconfigured:
		return Misconfigured
	case channel.NeedsFunds:
		return BalanceShort
	case channel.Rejected:
		return ChannelRefused
	default:
		return NoAnswer
	}
}
