package payment

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Refusals of a redirection. None repeats the card.
var (
	cardNotWanted = reason.Define("redirection.card_not_wanted", "is only for buyer_card", "仅在退至买家银行卡时填写")
	cardNeeded    = reason.Define("redirection.card_needed", "is required for buyer_card", "在退至买家银行卡时必须填写")
	unknownBank   = reason.Define("redirection.unknown_bank",
		"is not a bank to which WeChat redirects refunds",
		"不在微信支付异常退款支持的银行之列")
	notCardNumber = reason.Define("redirection.not_card_number", "must be 12 to 19 digits", "必须是 12 到 19 位数字")
	cardNotSealed = reason.Define("redirection.card_not_sealed",
		"the card cannot be encrypted for the channel: {error}",
		"暂时无法加密银行卡信息，请稍后重试：{error}")
	neverAbnormal = reason.Define("redirection.never_abnormal",
		"{refund} is at {channel}, where no refund becomes abnormal",
		"{refund} 是{channel}的退款，该渠道没有异常退款")
	alreadyRedirecting = reason.Define("redirection.already_redirecting",
		"redirection {redirection} of this refund is still open; wait for its end, or abandon it",
		"该退款已有未结束的异常退款处理单 {redirection}。请等待其结果，或先放弃该处理单")
	refundUnconfirmed = reason.Define("redirection.refund_unconfirmed",
		"the channel must be asked about {refund} first, and did not answer: {error}",
		"须先向渠道查询 {refund}，但未得到答复，请稍后重试：{error}")
	noLongerAbnormal = reason.Define("redirection.no_longer_abnormal",
		"the channel no longer calls refund {refund} abnormal, perhaps because it was redirected in WeChat's own console. Nothing was sent. {answer}",
		"退款 {refund} 在微信支付已不是异常状态，可能已在商户平台处理，本次未发起任何请求。{answer}")
	redirectionMayBeUnderWay = reason.Define("redirection.redirection_may_be_under_way",
		"{redirection} can be abandoned only when it has not been sent for a minute, and the channel still calls its refund abnormal",
		"{redirection} 可能仍在处理，暂不能放弃。须距上次发起满 1 分钟，且该退款在渠道仍为异常")
)

// Alerts about redirections.
var (
	redirectionAsked = reason.Define("redirection.redirection_asked",
		"{actor} asked for refund {refund} of {amount} to go to {destination}: {why}",
		"{actor} 申请将退款 {refund}（{amount}）改退至{destination}。理由：{why}")
	toMerchantsBank  = reason.Define("redirection.to_merchants_bank", "the merchant's bank account", "商户的结算银行账户")
	toBuyersCard     = reason.Define("redirection.to_card", "the {bank} card {card}", "{bank}卡 {card}")
	refusedByChannel = reason.Define("redirection.refused_by_channel",
		"WeChat refused to redirect refund {refund}: {refusal}",
		"微信支付拒绝了退款 {refund} 的异常退款申请：{refusal}")
	unreachableAgain = reason.Define("redirection.unreachable_again",
		"Refund {refund} could not reach that account either. Redirect it again.",
		"退款 {refund} 仍未能退到该账户，请重新发起异常退款。")
	paidElsewhere = reason.Define("redirection.paid_elsewhere",
		"Refund {refund} went to {account}, and not where this redirection said. Find out who did that at WeChat.",
		"退款 {refund} 退到了{account}，与该处理单指定的账户不符。请到微信支付商户平台查明操作人。")
	notConfirmed = reason.Define("redirection.not_confirmed",
		"WeChat has not confirmed the redirection of refund {refund}. The last call met: {error}. Wait, or abandon this redirection and make another.",
		"微信支付尚未确认退款 {refund} 的异常退款申请。最近一次调用：{error}。请等待，或放弃该处理单后重新发起。")
	stillAbnormal = reason.Define("redirection.still_abnormal",
		"WeChat took the redirection of refund {refund} a day ago, and still calls the refund abnormal. Wait, or abandon this redirection and make another.",
		"微信支付一天前已受理退款 {refund} 的异常退款申请，但该退款仍为异常。请等待，或放弃该处理单后重新发起。")
)
