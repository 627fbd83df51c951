package supplier

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

// alertFor says what people must be told of a withdrawal, which had another status before or is still waiting.
func alertFor(was Status, w Withdrawal, now time.Time) (a alert.Alert, needed bool) {
	a = alert.Alert{Application: w.Application, Subject: w.Number}
	what := w.described()
	why := w.ReasonCode.Explain(w.ChannelMessage)
	moved := was != w.Status
	age := now.Sub(w.CreatedAt)
	switch {
	case moved && w.Status == Returned:
		a.Kind = alert.SupplierWithdrawalReturned
		a.Message = cameBack.With(what, why)
	case moved && w.Status == Succeeded && (was == Closed || was == Failed):
		a.Kind = alert.SupplierWithdrawalUnexpected
		a.Message = paidAfterAll.With(what, reason.Term(was))
	case w.Status == Closed && !w.AcceptedAt.IsZero():
		a.Kind = alert.SupplierWithdrawalUnexpected
		a.DedupKey = "accepted"
		a.Message = acceptedAfterAll.With(what)
	case moved && w.Status == Unknown:
		a.Kind = alert.SupplierWithdrawalUnexpected
		a.Message = outcomeUnknown.With(what, why)
	case moved && w.Status == Failed && w.Automatic:
		return autoWithdrawalAlert(w.Application, w.Leader, w.ReasonCode, w.ChannelMessage, now), true
	case moved && w.Status == Failed, moved && w.ReasonCode == Expired && !w.Automatic:
		a.Kind = alert.SupplierWithdrawalFailed
		a.Message = notPaid.With(what, why)
	case w.AwaitsSend() && age >= payment.AlertAfter && w.ReasonCode != "" && w.ReasonCode != PayoutsPaused:
		a.Kind = alert.PayoutStuck
		a.Message = stillWaiting.With(what, why)
	case w.Open() && age >= OverdueAfter:
		a.Kind = alert.PayoutStuck
		a.DedupKey = "overdue"
		a.Message = overdue.With(what)
	default:
		return a, false
	}
	return a, true
}

// autoWithdrawalAlert is raised once a month for each leader and reason, although every day's withdrawal may meet that reason.
func autoWithdrawalAlert(application, leader string, code ReasonCode, channelMessage reason.Reason, now time.Time) alert.Alert {
	return alert.Alert{
		Application: application, Kind: alert.SupplierWithdrawalFailed, Subject: leader,
		DedupKey: string(code) + " " + clock.Date(clock.StartOfMonth(now)),
		Message:  automaticNotPaid.With(code.Explain(channelMessage)),
	}
}

// described is how an alert about the withdrawal begins.
func (w Withdrawal) described() reason.Reason {
	return aWithdrawal.With(reason.Yuan(w.Amount), reason.Record(w.Leader))
}
