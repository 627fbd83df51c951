package channel

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// The parts of an [Error].
var (
	codeAndMessage = reason.Define("channel.code_and_message", "{code}: {message}", "{code}：{message}")
	found          = reason.Define("channel.found", "{code}: {finding}", "{finding}（{code}）")
	withRequestID  = reason.Define("channel.with_request_id", "{why} (request {id})", "{why}，渠道请求编号 {id}")
)

// What a refusal means. In English the channel's code says that, and comes first because callers search for it.
var (
	notSigned = reason.Define("channel.not_signed",
		"{said} (not signed, and so not final)",
		"渠道的拒绝未带签名，不能作为最终结果（{said}）")
	throttled      = reason.Define("channel.throttled", "{said}", "渠道限流或暂不受理，需稍后重试（{said}）")
	needsFunds     = reason.Define("channel.needs_funds", "{said}", "渠道账户余额不足，请充值（{said}）")
	exists         = reason.Define("channel.exists", "{said}", "渠道已有该单号，或其状态已变化（{said}）")
	notFound       = reason.Define("channel.not_found", "{said}", "渠道查无此记录（{said}）")
	misconfigured  = reason.Define("channel.misconfigured", "{said}", "商户配置或权限有误，请管理员到商户平台核对（{said}）")
	rejected       = reason.Define("channel.rejected", "{said}", "渠道拒绝（{said}）")
	overCap        = reason.Define("channel.over_cap", "{said}", "超出渠道允许的分账比例（{said}）")
	needsRelease   = reason.Define("channel.needs_release", "{said}", "退款金额大于剩余待分账资金，需先解冻（{said}）")
	advanceRefused = reason.Define("channel.advance_refused", "{said}", "渠道拒绝垫付（{said}）")
	listFull       = reason.Define("channel.list_full", "{said}", "渠道的分账接收方数量已达上限（{said}）")
	billNotReady   = reason.Define("channel.bill_not_ready", "{said}", "渠道尚未生成账单（{said}）")
	noBill         = reason.Define("channel.no_bill", "{said}", "渠道当日没有账单（{said}）")
	billNotGranted = reason.Define("channel.bill_not_granted", "{said}", "商户未开通该类账单（{said}）")
	noResult       = reason.Define("channel.no_result", "{said}", "渠道未给出明确结果（{said}）")
)
