package wire

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Why a call brought no reply.
var (
	timedOut          = reason.Define("channel.timed_out", "the channel did not answer in time", "渠道未应答：请求超时")
	connectionRefused = reason.Define("channel.connection_refused",
		"the channel did not answer: the connection was refused",
		"渠道未应答：连接被拒绝，请检查网络和渠道地址")
	connectionLost = reason.Define("channel.connection_lost",
		"the channel did not answer: the connection failed or was cut off",
		"渠道未应答：连接失败或中断")
	hostNotFound = reason.Define("channel.host_not_found",
		"the channel did not answer: its host's name cannot be resolved",
		"渠道未应答：域名解析失败，请检查网络和渠道地址")
	hostUntrusted = reason.Define("channel.host_untrusted",
		"the channel did not answer: its host's TLS certificate is not trusted",
		"渠道未应答：对方的 TLS 证书不可信，请检查代理和渠道地址")
	callInterrupted = reason.Define("channel.call_interrupted",
		"the call was interrupted before the channel answered",
		"渠道应答之前，调用已中止")
	callFailed = reason.Define("channel.call_failed", "the call to the channel failed: {error}", "调用渠道失败：{error}")
)

// Why a reply or a callback cannot be used. A field is named as the channel names it.
var (
	unreadable   = reason.Define("channel.unreadable", "the message cannot be read", "渠道的报文无法解析")
	lacksField   = reason.Define("channel.lacks_field", "the message has no usable {field}", "渠道的报文缺少可用的 {field}")
	unknownValue = reason.Define("channel.unknown_value",
		"{field} {value} is unknown",
		"渠道返回了无法识别的 {field}：{value}")
	otherValue = reason.Define("channel.other_value",
		"{field} is {got}, not {want}",
		"渠道返回的 {field} 是 {got}，与应有的 {want} 不符")
	noAnswerInReply = reason.Define("channel.no_answer_in_reply",
		"the reply is not the channel's answer to the call",
		"渠道网关出错，未返回处理结果")
	callbackUnverified = reason.Define("channel.callback_unverified", "the notice cannot be verified", "渠道回调验签失败")
	noBillLink         = reason.Define("channel.no_bill_link", "the reply has no usable link to the bill", "渠道的应答中没有可用的账单下载地址")
	foreignBillLink    = reason.Define("channel.foreign_bill_link",
		"the bill is at {origin}, which is not one of the channel's hosts",
		"账单下载地址 {origin} 不属于该渠道，未予下载")
	otherShare = reason.Define("channel.other_share",
		"share {number} is for another receiver or amount",
		"渠道记录的分账单 {number} 的接收方或金额与本地不符")
	numberOfShare = reason.Define("channel.number_of_share",
		"{number} is the number of a share",
		"单号 {number} 在渠道已用于分账，不能用于解冻")
)

// Why a call was not made, or came too late. Both channels use the exported ones.
var (
	notSentBecause   = reason.Define("channel.not_sent_because", "{why}", "未向渠道发起请求：{why}")
	NotPositive      = reason.Define("channel.not_positive", "the amount must be positive", "金额必须大于 0")
	MethodNotOffered = reason.Define("channel.method_not_offered",
		"this merchant account does not offer the method {method}",
		"该商户账户不支持支付方式“{method}”")
	NoSuchBill  = reason.Define("channel.no_such_bill", "the channel has no {kind} bill", "该渠道不提供此类账单（{kind}）")
	LacksNumber = reason.Define("channel.lacks_number",
		"the call needs a number of its own, and the channel's number for the payment",
		"缺少本地单号或渠道的支付单号")
	BadReturn = reason.Define("channel.bad_return",
		"a return needs a number and a positive amount, no more than the share's",
		"分账回退须有单号，金额须大于 0 且不超过分账金额")
	noReceiver    = reason.Define("channel.no_receiver", "a share needs a receiver", "分账缺少接收方")
	badReceiver   = reason.Define("channel.bad_receiver", "the receiver's {problem}", "分账接收方的{problem}")
	receiverTwice = reason.Define("channel.receiver_twice", "a share can name a receiver only once", "同一接收方在一笔分账中只能出现一次")
	nothingHeld   = reason.Define("channel.nothing_held",
		"the payment was released, expired or refunded: {refusal}",
		"该笔支付已解冻、已过分账期限或已退款，无法再分账。{refusal}")
	transferOutOfRange = reason.Define("channel.transfer_out_of_range",
		"amount must be between {least} and {most} for one transfer through this merchant account",
		"该商户账户的单笔转账金额须在 {least} 到 {most} 之间")
)
