package order

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// WaitingCode says why a commission has not been paid.
type WaitingCode string

// These follow from how far a commission has come, so they are worked out when it is read.
const (
	WaitsForPayment         WaitingCode = "order_unpaid"
	WaitsForShipping        WaitingCode = "not_shipped"
	WaitsForCompletion      WaitingCode = "not_complete"
	WaitsForFreeze          WaitingCode = "freeze"
	WaitsForSettlement      WaitingCode = "next_sheet"
	WaitsForSettlementCheck WaitingCode = "sheet_failed"
	WaitsForPayout          WaitingCode = "payout"
	WaitsForSupplier        WaitingCode = "owed"
)

// These are stored by the payout, when it finds something in the way.
const (
	WaitsForOrderDispute      WaitingCode = "order_dispute"
	WaitsForCancellation      WaitingCode = "order_cancelling"
	WaitsForLeaderDispute     WaitingCode = "leader_dispute"
	WaitsForBlockList         WaitingCode = "leader_blocked"
	WaitsForOutsideApproval   WaitingCode = "outside_approval"
	WaitsForRefund            WaitingCode = "refund_open"
	WaitsForChannel           WaitingCode = "channel"
	WaitsForChannelSettlement WaitingCode = "channel_settlement"
	WaitsForSubsidy           WaitingCode = "subsidy"
	WaitsForEarners           WaitingCode = "shares_first"
	WaitsForPlatformShare     WaitingCode = "platform_share"
	WaitsForWallet            WaitingCode = "wallet_inactive"
	WaitsForRetry             WaitingCode = "retry"
	WaitsForRecovery          WaitingCode = "payouts_paused"
)

// About words a code with its detail. It says nothing for the empty code.
func (code WaitingCode) About(detail reason.Reason) reason.Reason {
	entry, known := waitingReasons[code]
	if !known {
		return reason.Text(code)
	}
	if code == WaitsForWallet {
		detail = reason.Term(detail.String())
	}
	return entry.With(detail)
}

// WhyWaiting says why a commission has not been paid. It says nothing once the commission is paid or rolled back.
func (c Commission) WhyWaiting() reason.Reason { return c.wait().why() }

// wait is why a commission is not being paid. The zero wait means that nothing stands in its way.
type wait struct {
	code   WaitingCode
	detail reason.Reason // a record's number, a channel's error or a person's own words
}

func (w wait) none() bool { return w.code == "" }

func (w wait) why() reason.Reason { return w.code.About(w.detail) }

// waitFor notes why the commission is not being paid.
func (c *Commission) waitFor(why wait) {
	c.WaitingCode = why.code
	c.WaitingDetail = why.detail
}

func (c *Commission) wait() wait { return wait{code: c.WaitingCode, detail: c.WaitingDetail} }
