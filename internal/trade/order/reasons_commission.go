package order

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// waitingReasons has the catalogue's entry for each code. An entry has at most one placeholder, which takes the code's detail.
var waitingReasons = map[WaitingCode]reason.Entry{
	WaitsForPayment:           reason.Define("commission.order_unpaid", "the order has not been paid", "订单尚未付款"),
	WaitsForShipping:          reason.Define("commission.not_shipped", "the order has not been shipped", "订单尚未发货"),
	WaitsForCompletion:        reason.Define("commission.not_complete", "the order is not complete", "订单尚未完成"),
	WaitsForFreeze:            reason.Define("commission.freeze", "its freeze has not run out", "冻结期未满"),
	WaitsForSettlement:        reason.Define("commission.next_sheet", "it goes on the leader's next sheet", "将列入下一张结算单"),
	WaitsForSettlementCheck:   reason.Define("commission.sheet_failed", "its sheet {sheet} does not agree with its lines", "结算单 {sheet} 与明细不符"),
	WaitsForPayout:            reason.Define("commission.payout", "its sheet has yet to be paid", "结算单尚未出款"),
	WaitsForSupplier:          reason.Define("commission.owed", "it could not be shared, and the supplier owes it", "未能分账，已转为供货团长的欠款"),
	WaitsForCancellation:      reason.Define("commission.order_cancelling", "the order is being cancelled by {cancellation}", "订单正在取消：{cancellation}"),
	WaitsForOrderDispute:      reason.Define("commission.order_dispute", "the order is in dispute: {dispute}", "订单争议中：{dispute}"),
	WaitsForLeaderDispute:     reason.Define("commission.leader_dispute", "the leader is in dispute: {dispute}", "团长争议中：{dispute}"),
	WaitsForBlockList:         reason.Define("commission.leader_blocked", "the leader is on the block list: {cause}", "团长在黑名单中：{cause}"),
	WaitsForOutsideApproval:   reason.Define("commission.outside_approval", "an outside payout awaits approval", "线下支付待复核"),
	WaitsForRefund:            reason.Define("commission.refund_open", "refund {refund} is open", "退款 {refund} 处理中"),
	WaitsForChannel:           reason.Define("commission.channel", "the channel has yet to answer {call}", "等待渠道返回结果：{call}"),
	WaitsForChannelSettlement: reason.Define("commission.channel_settlement", "WeChat has yet to settle the order's money", "微信尚未结算该订单的资金"),
	WaitsForSubsidy:           reason.Define("commission.subsidy", "the platform's subsidy comes first", "须先完成平台补差"),
	WaitsForEarners:           reason.Define("commission.shares_first", "the helper's share comes first", "须先向帮卖团长分账"),
	WaitsForPlatformShare: reason.Define("commission.platform_share",
		"the platform's share comes first, and has failed: {cause}", "须先向平台分账，而该分账失败：{cause}"),
	WaitsForWallet: reason.Define("commission.wallet_inactive", "the leader's wallet is {status}", "团长的钱包{status}"),
	WaitsForRetry: reason.Define("commission.retry",
		"paying it has failed, and will be tried again: {cause}", "出款失败，稍后重试：{cause}"),
	WaitsForRecovery: reason.Define("commission.payouts_paused",
		"payouts are paused until the recovery from a backup is ended", "备份恢复结束前暂停出款"),
}
