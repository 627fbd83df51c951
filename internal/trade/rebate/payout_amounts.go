package rebate

import (
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// This file holds the arithmetic of a network's payouts. Nothing in it reads or writes the database.

// monthPayouts are a month's payouts, oldest first. The first one stands for the whole month: the month's
// sub-orders are linked to it, its Expected is all that they earned, and the month's discrepancy is about it.
type monthPayouts []NetworkPayout

// paid returns what the network has paid for the month.
func (m monthPayouts) paid() money.Fen {
	var total money.Fen
	for _, p := range m {
		total += p.Amount
	}
	return total
}

// gap returns how much more the network has paid than the month earned, before any correction.
func (m monthPayouts) gap() money.Fen { return m.paid() - m[0].Expected }

// unpaid returns what the network should still pay for the month. It is negative if the network has paid too much.
// The argument is the part of the gap that corrections have cleared, and has the gap's sign.
func (m monthPayouts) unpaid(corrected money.Fen) money.Fen { return corrected - m.gap() }

// coverLateChanges decides which changes belong to a month that has been paid already, and links those sub-orders to its first payout.
// A sub-order that arrived late always belongs to it. A later change to one of its sub-orders does only if it narrows the gap.
// So does a penalty on one, since the network may have withheld that commission before we knew.
// The result is how much more the month is now expected to bring.
func coverLateChanges(payoutID int64, unpaid money.Fen, subs []*SubOrder) money.Fen {
	var added money.Fen
	for _, sub := range subs {
		payable := sub.payableCommission()
		if sub.Penalty == PenaltyFrozen && narrowsGap(-sub.Covered, unpaid+added) {
			payable = 0
		}
		change := payable - sub.Covered
		arrivedLate := sub.PayoutID == 0
		knownToNetwork := sub.PayoutID == payoutID && narrowsGap(change, unpaid+added)
		if arrivedLate || knownToNetwork {
			sub.PayoutID = payoutID
			sub.Covered = payable
			added += change
		}
	}
	return added
}

// narrowsGap reports whether a change in earnings makes up some or all of what is unpaid, or overpaid.
// If so, the network may have known of the change when it paid. Any other change is left to a later month's payout.
func narrowsGap(change, unpaid money.Fen) bool {
	explainsShortfall := change < 0 && unpaid > 0
	explainsSurplus := change > 0 && unpaid < 0
	return (explainsShortfall || explainsSurplus) && change.Abs() <= unpaid.Abs()
}

// checkMonth refuses a month for which the network cannot have paid yet.
func (r NetworkPayoutRequest) checkMonth(now time.Time) error {
	payableFrom, err := parseMonth("month", r.Month)
	if err != nil {
		return err
	}
	if r.Network == network.Taobao { // JD pays within the same month
		payableFrom = payableFrom.AddDate(0, 1, 0)
	}
	if now.Before(payableFrom) {
		why := monthNotPayable.With(reason.Term(r.Network), reason.Text(r.Month), reason.Text(clock.Date(payableFrom)))
		return fault.Refuse("payout_too_early", why).On("month")
	}
	return nil
}

// checkAmount refuses an unexpected amount, unless the request shows that its sender has seen the difference and says why.
// A payout releases rebates permanently, so a typing mistake must not be enough.
func (r NetworkPayoutRequest) checkAmount(expected money.Fen) error {
	if r.Amount == expected {
		return nil
	}
	seen := r.Expected != nil && *r.Expected == expected
	if seen && strings.TrimSpace(r.Reason) != "" {
		return nil
	}
	why := unexpectedAmount.With(reason.Term(r.Network), reason.Yuan(expected), reason.Text(r.Month), reason.Yuan(r.Amount))
	return fault.Refuse("amount_changed", why).On("amount").Short(r.Amount, expected)
}
