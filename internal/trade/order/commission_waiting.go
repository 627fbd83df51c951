package order

import (
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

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

// WaitingTexts words each code in English. A reason's detail stands in place of {}.
var WaitingTexts = map[WaitingCode]string{
	WaitsForPayment:           "the order has not been paid",
	WaitsForShipping:          "the order has not been shipped",
	WaitsForCompletion:        "the order is not complete",
	WaitsForFreeze:            "its freeze has not run out",
	WaitsForSettlement:        "it goes on the leader's next sheet",
	WaitsForSettlementCheck:   "its sheet {} does not agree with its lines",
	WaitsForPayout:            "its sheet has yet to be paid",
	WaitsForSupplier:          "it could not be shared, and the supplier owes it",
	WaitsForCancellation:      "the order is being cancelled by {}",
	WaitsForOrderDispute:      "the order is in dispute: {}",
	WaitsForLeaderDispute:     "the leader is in dispute: {}",
	WaitsForBlockList:         "the leader is on the block list: {}",
	WaitsForOutsideApproval:   "an outside payout awaits approval",
	WaitsForRefund:            "refund {} is open",
	WaitsForChannel:           "the channel has yet to answer {}",
	WaitsForChannelSettlement: "WeChat has yet to settle the order's money",
	WaitsForSubsidy:           "the platform's subsidy comes first",
	WaitsForEarners:           "the helper's share comes first",
	WaitsForPlatformShare:     "the platform's share comes first, and has failed: {}",
	WaitsForWallet:            "the leader's wallet is {}",
	WaitsForRetry:             "paying it has failed, and will be tried again: {}",
	WaitsForRecovery:          recovery.PausedReason,
}

// wait is why a commission is not being paid. The zero wait means that nothing stands in its way.
type wait struct {
	code   WaitingCode
	detail string // a record's number, a channel's error or a person's own words
}

func (w wait) none() bool { return w.code == "" }

// String words the reason in English. It is "" for the zero wait.
func (w wait) String() string { return strings.Replace(WaitingTexts[w.code], "{}", w.detail, 1) }

// waitFor notes why the commission is not being paid.
func (c *Commission) waitFor(why wait) {
	c.WaitingCode = why.code
	c.WaitingDetail = why.detail
}

func (c *Commission) wait() wait { return wait{code: c.WaitingCode, detail: c.WaitingDetail} }
