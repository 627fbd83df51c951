package order

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// How a share order has ended. Package split has the reasons for which its own rules cancel one.
var (
	shareWithheld   = reason.Define("share.withheld", "{cause} (last error: {error})", "{cause}（最近一次错误：{error}）")
	receiverChanged = reason.Define("share.receiver_changed", "the receiver's account has been changed", "收款账户已变更")
	noReceiver      = reason.Define("share.no_receiver",
		"the leader has no account to receive at {channel}",
		"团长没有{channel}收款账户，请补充其收款信息")
	endedByOperator   = reason.Define("share.ended_by_operator", "an operator ended it: {cause}", "人工终止：{cause}")
	returnedByChannel = reason.Define("share.returned_by_channel", "taken back by the channel itself", "由渠道自动回退")
)

// Why a share order has no result yet, where the channel has no words for it.
var (
	strangeLine = reason.Define("share.strange_line",
		"the channel's record of this call has a line that fits no party to the order",
		"渠道的分账记录中有一条明细与订单各方都对不上，请到商户平台核实")
	noQuery = reason.Define("share.no_query",
		"the channel tells the result only when it is sent again",
		"渠道不支持查询，重新发送后才能得知结果")
	heldUntouched = reason.Define("share.held_untouched", "the channel holds as much as before", "渠道的待分账金额没有变化")
)

// Why an operator cannot end a share order.
var (
	justSentAgain = reason.Define("share.just_sent_again",
		"{share} cannot be ended: it has just been sent again; try again in a minute",
		"{share} 刚刚重新发送，暂不能终止，请一分钟后再试")
	channelHasIt = reason.Define("share.channel_has_it",
		"{share} cannot be ended: the channel has it, and has yet to end it",
		"渠道已受理 {share} 且仍在处理，不能终止，请等待其结果")
	stillOnItsWay = reason.Define("share.on_its_way",
		"{share} cannot be ended: its last send may still be on its way; try again in a minute",
		"{share} 的上一次请求可能仍在途中，暂不能终止，请一分钟后再试")
	neverAtChannel = reason.Define("share.never_at_channel",
		"the channel never accepted {share}, so it cannot have been paid",
		"渠道从未受理 {share}，不可能已付款")
	findingNeeded = reason.Define("share.finding_needed",
		"the channel will not say whether it has paid {share} ({error}); look for {call} in its own console",
		"渠道未答复 {share} 是否已执行（{error}）。请到商户平台查询 {call}，并填写查询结果")
	receiptsNeeded = reason.Define("share.receipts_needed",
		"give WeChat's number for each of the {count} open lines of {call}",
		"请为 {call} 的 {count} 条未完成明细逐一填写微信的分账明细单号")
)

// Alerts about an order's payout.
var (
	deadlineNear = reason.Define("payout.deadline_near",
		"The channel releases this order's money to the supplier on {deadline}, and its commissions cannot be paid yet: it is incomplete, "+
			"frozen, unsettled, in dispute, being refunded or failing.",
		"渠道将于 {deadline} 把该订单的资金解冻给供货团长，但其佣金还不能发放：订单未完成、冻结期未满、尚未结算、存在争议、正在退款或分账失败。请在此之前处理。")
	deadlineMissed = reason.Define("payout.deadline_missed",
		"The channel has released this order's money to the supplier. What others have not been paid becomes the supplier's debt.",
		"渠道已把该订单的资金解冻给供货团长，其他各方未收到的分成将转为供货团长的欠款。")
	heldDiffers = reason.Define("payout.held_differs",
		"The channel holds {held} of order {order}, and the books say {booked}. The supplier gets or bears the difference. "+
			"Check the account's fee rate and who pays its fee, and look for a coupon, or a refund or share that was made elsewhere.",
		"订单 {order} 在渠道的待分账金额为 {held}，账面为 {booked}，差额归供货团长所有或由其承担。"+
			"请核对商户账户的费率和手续费承担方，并检查是否使用了代金券，或在别处发起过退款、分账。")
	shareOrderWaits = reason.Define("payout.share_waits",
		"The {kind} {number} of the {role}'s money is waiting, and will be tried again. The last call to {account} met: {error}",
		"{role}的{kind} {number} 尚无结果，系统会自动重试。最近一次请求商户账户 {account} 的错误：{error}")
	shareOrderFailed = reason.Define("payout.share_failed",
		"The {kind} {number} of the {role}'s money has failed. The last call to {account} met: {error}",
		"{role}的{kind} {number} 已失败。最近一次请求商户账户 {account} 的错误：{error}")
	noResultForADay = reason.Define("payout.no_result",
		"The {kind} {number} has had no result for a day. "+
			"Nobody is paid or refunded out of this order until it has; the order's payout says why.",
		"{kind} {number} 已超过一天没有结果。在此之前该订单不会出款或退款，原因见订单页面。")
	shareOrderDiffers = reason.Define("payout.share_differs",
		"The channel has {kind} {number} for another amount or receiver. "+
			"A refund of this order, or a change of payout details, was lost with the restore: have it sent again.",
		"渠道记录的{kind} {number} 的金额或收款方与账面不符。恢复备份时丢失了该订单的一笔退款或一次收款信息变更，请让接入方重新发送。")
)
