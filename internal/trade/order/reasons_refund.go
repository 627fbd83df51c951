package order

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Why a refund waits.
var (
	earlierRefundOpen = reason.Define("order.earlier_refund_open",
		"an earlier refund is open: {refund}",
		"等待此前的退款 {refund} 完成")
	awaitsRedirection = reason.Define("order.awaits_redirection",
		"the money could not reach the buyer; redirect the refund, or wait for its redirection",
		"款项未能退到买家。请发起异常退款；如已发起，请等待其结果")
)

// Refusals.
var (
	notAtChannelYet = reason.Define("order.refund_not_at_channel",
		"refund {refund} is {status}, and has not gone to a channel",
		"退款 {refund} 的状态是“{status}”，未经渠道退款")
	refundAccepted = reason.Define("order.refund_accepted",
		"the channel has accepted refund {refund}, and takes it from the supplier. "+
			"If it fails for lack of money, make a new refund with an {field}",
		"渠道已受理退款 {refund}，由供货团长出资。若因余额不足失败，请重新发起退款并填写{field}")
	walletNeedsNoAdvance = reason.Define("order.wallet_needs_no_advance",
		"order {order} was paid from a wallet, so its refunds need no advance",
		"订单 {order} 由钱包支付，其退款无需垫付")
	refundHasEnded = reason.Define("order.refund_has_ended",
		"{refund} has {status}, and so cannot be advanced",
		"退款 {refund} 已{status}，不能再垫付")
)

// The causes of the debts that refunds leave.
var (
	walletTooShort = reason.Define("debt.wallet_too_short",
		"the order was refunded after they had been paid, and their wallet had too little",
		"出款后订单退款，其钱包余额不足")
	overdraftGivenBack = reason.Define("debt.overdraft_given_back",
		"a later refund gave back what earlier ones had taken beyond their commission",
		"后续退款返还了此前多扣的佣金")
	nettingUndone = reason.Define("debt.netting_undone",
		"the channel took back what had repaid {debt}",
		"渠道收回了用于偿还欠款 {debt} 的资金")
	overpaidOutside = reason.Define("debt.overpaid_outside", "a refund came after the commission was paid outside", "线下支付后订单发生退款")
)

// Alerts.
var (
	buyerWaits = reason.Define("order.buyer_waits",
		"The buyer is waiting for refund {refund} through {account}: {cause}",
		"买家仍在等待退款 {refund}（商户账户 {account}）：{cause}")
	buyerWaitsForAdvance = reason.Define("order.buyer_waits_for_advance",
		"The buyer is waiting for refund {refund} through {account}: {cause}. If the supplier lacks the money, finance can advance the refund.",
		"买家仍在等待退款 {refund}（商户账户 {account}）：{cause}。若供货团长余额不足，财务可发起垫付。")
	unknownReturn = reason.Define("order.unknown_return",
		"With refund {refund} the channel took back {amount} more than was shared from here. It is not booked.",
		"处理退款 {refund} 时，渠道回退的金额比本系统分出的多 {amount}，该部分未入账，请到商户平台核实。")
)
