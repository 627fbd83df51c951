package payment

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Standing consents.
var (
	unknownWallet = reason.Define("payee.unknown_wallet",
		"account {account} does not exist",
		"账户{account}不存在，请核对账户编号")
	notBalanceAccount = reason.Define("payee.not_balance_account",
		"must be a balance account, since no other can be withdrawn from",
		"必须是余额账户，其他账户不能提现")
	notOpenID     = reason.Define("payee.not_open_id", "must be the payee's openid", "必须是收款人的微信 openid")
	foreignApp    = reason.Define("payee.foreign_app", "is not one of the merchant account's apps", "未绑定到该商户账户")
	consentExists = reason.Define("payee.consent_exists",
		"this payee has consent {consent}, which is {status}; use it, or close it first",
		"该收款人已有授权 {consent}（{status}），请直接使用，或先解除")
	consentClosed = reason.Define("payee.consent_closed",
		"WeChat has closed this standing consent, so its payee must confirm each withdrawal. WeChat's reason: {why}",
		"微信支付已关闭该免确认收款授权，此后每笔提现都需收款人确认。微信给出的原因：{why}")
	consentStuck = reason.Define("payee.consent_stuck",
		"The standing consent is {status}, and will be tried again. The last call to {account} met: {error}",
		"该免确认收款授权仍处于“{status}”，系统会继续重试。最近一次调用 {account}：{error}")
	noReasonGiven = reason.Define("payee.no_reason_given", "none given", "未说明")
)

// Receipts.
var (
	receiptNotWeChat = reason.Define("payee.receipt_not_wechat",
		"{withdrawal} went through {channel}, and receipts are fetched only from WeChat Pay; get it from the channel's own console, or from the bank",
		"{withdrawal} 通过{channel}付款，而这里只能获取微信支付的电子回单。请到渠道商户后台或银行获取")
	receiptNotPaid = reason.Define("payee.receipt_not_paid",
		"{withdrawal} is {status}, and only a withdrawal that has succeeded has a receipt",
		"{withdrawal} 的状态是“{status}”，只有成功的提现才有电子回单")
	receiptNotRequested = reason.Define("payee.receipt_not_requested",
		"the receipt of {withdrawal} has not been asked for yet",
		"{withdrawal} 的电子回单尚未申请，请先申请")
	receiptNotReady = reason.Define("payee.receipt_not_ready",
		"the receipt of {withdrawal} is {status}, and so has no file",
		"{withdrawal} 的电子回单状态为“{status}”，还没有文件可下载")
	receiptFailed = reason.Define("payee.receipt_failed",
		"WeChat has issued no receipt for this withdrawal, and it can be asked for again. WeChat's reason: {why}",
		"微信支付未能出具该笔提现的电子回单，可以重新申请。微信给出的原因：{why}")
	receiptLate = reason.Define("payee.receipt_late",
		"The withdrawal's receipt has not come yet, and will be tried again. The last call to {account} met: {error}",
		"该笔提现的电子回单尚未生成，系统会继续查询。最近一次调用 {account}：{error}")
)

var consentBeingClosed = reason.Define("payee.consent_closing", "closing", "解除中")

// term is the status as a reason's value. The catalogue's own term for "closing" is that of a balance.
func (s ConsentStatus) term() reason.Reason {
	if s == ConsentClosing {
		return consentBeingClosed.With()
	}
	return reason.Term(s)
}
