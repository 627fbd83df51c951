package order

import (
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// outlook has the records that tell why some unpaid commissions wait, and when they should arrive.
type outlook struct {
	now    time.Time
	period Period

	orders  map[string]*Order // by number
	payouts map[Key]Payout
	shares  map[Key][]*Commission // the unpaid ones of an order's other earners, if its supplier's is asked about

	leaders          map[int64]leader.Leader
	blocked          map[string]risk.ListEntry // by wallet
	hasSettlement    map[int64]bool            // leaders who have one for the present period
	failedSettlement map[Key]bool              // those that disagree with their lines
	recent           map[int64][]recentCommission

	proposedOutside map[string]bool // by commission
	// These two are read only if a commission's stored reason rests on them.
	walletStatus map[int64]ledger.Status // by leader
	paused       bool
}

// recentCommission is one of a leader's newest commissions.
type recentCommission struct {
	LeaderID, ID int64
	Status       CommissionStatus
	FrozenUntil  time.Time
}

// whyWaiting says why a commission has not been paid. A hold comes first, since it outlasts any stage.
func (v *outlook) whyWaiting(c *Commission) wait {
	if c.Status == Pending {
		return wait{code: WaitsForPayment}
	}
	hold := v.holdOn(c)
	if !hold.none() {
		return hold
	}
	if !c.wait().none() && v.stillHolds(c) {
		return c.wait()
	}
	return wait{code: v.stageOf(c)}
}

// sentenceOn words why a commission waits. Until its freeze is over that is its stage, since no hold delays it yet.
func (v *outlook) sentenceOn(c *Commission) string {
	if !c.matured() {
		return wait{code: v.stageOf(c)}.why().String()
	}
	return v.whyWaiting(c).why().String()
}

// stillHolds reports whether the reason that the payout has stored on a commission is still true.
// Some causes end outside the payout, which finds that out only at its next try.
func (v *outlook) stillHolds(c *Commission) bool {
	switch c.WaitingCode {
	case WaitsForCancellation, WaitsForOrderDispute, WaitsForLeaderDispute, WaitsForBlockList, WaitsForOutsideApproval:
		return false // holdOn would have found it
	case WaitsForChannelSettlement:
		return v.payouts[c.orderKey()].awaitsSettlement()
	case WaitsForWallet:
		return v.walletStatus[c.LeaderID] != ledger.Active
	case WaitsForRecovery:
		return v.paused
	default:
		return true
	}
}

func (v *outlook) holdOn(c *Commission) wait {
	payout := v.payouts[c.orderKey()]
	earner := v.leaders[c.LeaderID]
	entry, blocked := v.blocked[earner.Wallet]
	switch {
	case payout.Cancelling != "":
		return wait{code: WaitsForCancellation, detail: reason.Text(payout.Cancelling)}
	case payout.Dispute != "":
		return wait{code: WaitsForOrderDispute, detail: reason.Text(payout.Dispute)}
	case earner.Dispute != "":
		return wait{code: WaitsForLeaderDispute, detail: reason.Text(earner.Dispute)}
	case blocked:
		return wait{code: WaitsForBlockList, detail: reason.Text(entry.Reason)}
	case v.proposedOutside[c.Number]:
		return wait{code: WaitsForOutsideApproval}
	case v.failedSettlement[Key{c.LeaderID, c.SettlementID}]:
		return wait{code: WaitsForSettlementCheck, detail: reason.Text(c.Settlement)}
	default:
		return wait{}
	}
}

// stageOf names the next step on the way of a commission.
func (v *outlook) stageOf(c *Commission) WaitingCode {
	switch {
	case c.Status == Pending:
		return WaitsForPayment
	case c.matured() && v.payouts[c.orderKey()].awaitsSettlement():
		return WaitsForChannelSettlement
	case c.Status == Settled:
		return WaitsForPayout
	case c.Status == Settleable:
		return WaitsForSettlement
	case !c.FrozenUntil.IsZero():
		return WaitsForFreeze
	case v.orders[c.OrderNumber].AwaitsShipment():
		return WaitsForShipping
	default:
		return WaitsForCompletion
	}
}

// forecastOf returns the zero forecast if a commission waits for a person, a buyer or a channel, whose time nobody knows.
func (v *outlook) forecastOf(c *Commission) forecast {
	payout := v.payouts[c.orderKey()]
	if payout.awaitsSettlement() {
		return forecast{}
	}
	f := forecast{
		now:          v.now,
		period:       v.period,
		supplier:     c.Role == split.Supplier,
		maturesAt:    v.maturityOf(c),
		onSettlement: c.Status == Settled,
		retryAt:      c.RetryAt,
	}
	switch v.whyWaiting(c).code {
	case WaitsForCompletion, WaitsForFreeze, WaitsForSettlement, WaitsForPayout, WaitsForEarners, WaitsForRetry:
	case WaitsForPlatformShare:
		f.retryAt = payout.NextStepAt
	default:
		return forecast{}
	}
	f.queue = v.queueBefore(c)

	switch {
	case payout.Held > 0:
		f.deadline = payout.Deadline
	case payout.Funding.Payment != "" && !f.supplier && c.unpaid() > 0:
		return forecast{} // all has gone to the supplier, so it will become their debt
	}
	if f.supplier && payout.Held > 0 {
		for _, share := range v.shares[c.orderKey()] {
			f.earners = append(f.earners, v.forecastOf(share))
		}
	}
	return f
}

// maturityOf is when a commission's freeze ends, if its order completes by itself. It is zero if that time is not set yet.
func (v *outlook) maturityOf(c *Commission) time.Time {
	switch {
	case c.Source == FromAdjustment:
		return c.CreatedAt
	case !c.FrozenUntil.IsZero():
		return c.FrozenUntil
	}
	completesAt := v.orders[c.OrderNumber].DueAt
	if completesAt.IsZero() {
		return time.Time{}
	}
	return c.freezeEnd(completesAt)
}

// queueBefore says what else the earner of a commission has for their next settlements.
func (v *outlook) queueBefore(c *Commission) settlementQueue {
	recent := v.recent[c.LeaderID]
	queue := settlementQueue{hasSettlement: v.hasSettlement[c.LeaderID]}
	unsettled := 0
	for _, other := range recent {
		if other.Status != Frozen && other.Status != Settleable {
			continue
		}
		unsettled++
		switch {
		case other.ID == c.ID:
		case other.Status == Settleable:
			queue.maturities = append(queue.maturities, v.now)
		case !other.FrozenUntil.IsZero():
			queue.maturities = append(queue.maturities, other.FrozenUntil)
		case c.FrozenUntil.IsZero():
			// Neither order is complete, so either may be first.
			queue.incomplete = true
		}
	}
	// A leader with this many on their way is likely to have older ones too.
	if len(recent) >= recentCommissions && unsettled > recentCommissions/2 {
		queue.incomplete = true
	}
	return queue
}
