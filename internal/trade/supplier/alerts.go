package supplier

import (
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

// alertFor says what people must be told of a withdrawal, which had another status before or is still waiting.
func alertFor(was Status, w Withdrawal, now time.Time) (a alert.Alert, needed bool) {
	a = alert.Alert{Application: w.Application, Subject: w.Number}
	what := fmt.Sprintf("The withdrawal of %s for leader %s", w.Amount.Display(), w.Leader)
	why := explain(w.ReasonCode, w.ChannelMessage)
	moved := was != w.Status
	age := now.Sub(w.CreatedAt)
	switch {
	case moved && w.Status == Returned:
		a.Kind = alert.SupplierWithdrawalReturned
		a.Message = fault.English(what + " has come back: " + why)
	case moved && w.Status == Succeeded && (was == Closed || was == Failed):
		a.Kind = alert.SupplierWithdrawalUnexpected
		a.Message = fault.English(what + " was " + string(was) + " here, but the channel has paid it.")
	case w.Status == Closed && !w.AcceptedAt.IsZero():
		a.Kind = alert.SupplierWithdrawalUnexpected
		a.DedupKey = "accepted"
		a.Message = fault.English(what + " was closed here, but the channel has accepted it, and will probably pay it. Do not withdraw again.")
	case moved && w.Status == Unknown:
		a.Kind = alert.SupplierWithdrawalUnexpected
		a.Message = fault.English(what + " has no known outcome: " + why)
	case moved && w.Status == Failed && w.Automatic:
		return autoWithdrawalAlert(w.Application, w.Leader, w.ReasonCode, w.ChannelMessage, now), true
	case moved && w.Status == Failed, moved && w.ReasonCode == Expired && !w.Automatic:
		a.Kind = alert.SupplierWithdrawalFailed
		a.Message = fault.English(what + " was not paid: " + why)
	case w.AwaitsSend() && age >= payment.AlertAfter && w.ReasonCode != "" && w.ReasonCode != PayoutsPaused:
		a.Kind = alert.PayoutStuck
		a.Message = fault.English(what + " is waiting: " + why)
	case w.Open() && age >= OverdueAfter:
		a.Kind = alert.PayoutStuck
		a.DedupKey = "overdue"
		a.Message = fault.English(what + " should have reached the bank by now. Ask WeChat Pay about it.")
	default:
		return a, false
	}
	return a, true
}

// autoWithdrawalAlert is raised once a month for each leader and reason, although every day's withdrawal may meet that reason.
func autoWithdrawalAlert(application, leader string, code ReasonCode, channelMessage string, now time.Time) alert.Alert {
	return alert.Alert{
		Application: application, Kind: alert.SupplierWithdrawalFailed, Subject: leader,
		DedupKey: string(code) + " " + clock.Date(clock.StartOfMonth(now)),
		Message:  fault.English("This leader's automatic withdrawal was not paid: " + explain(code, channelMessage)),
	}
}

func explain(code ReasonCode, channelMessage string) string {
	if channelMessage == "" {
		return ReasonTexts[code] + "."
	}
	return ReasonTexts[code] + ". The channel said: " + channelMessage
}
