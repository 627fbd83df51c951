package payment

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// These causes explain, to the person who works the queue, the discrepancies that channels' results raise.
var (
	unknownNumber = reason.Define("payment.cause_unknown_number",
		"The channel reports money under a number that this merchant account does not have here: another system's, or one lost with a restored backup.",
		"渠道有本地无：该商户账户下没有这个单号，可能来自其他系统，或因恢复备份而丢失。").With()
	otherAmount = reason.Define("payment.cause_other_amount",
		"The channel has another amount under this number. Nothing was booked.",
		"渠道同一单号的金额与本地不同，尚未入账。").With()
	bounced = reason.Define("payment.cause_bounced",
		"The channel now calls it failed, after it had succeeded: the money may have bounced. Nothing was undone.",
		"渠道在成功之后又报告失败，可能发生了退票。本地未做冲正。").With()
	paidAfterRelease = reason.Define("payment.cause_paid_after_release",
		"The channel paid it out after it had ended here and its money had been released. Suspense bears it; recover it from the wallet.",
		"本地已结束并解冻后，渠道仍然付出了款项。已记入挂账，请从钱包追回。").With()
	refundAbnormal = reason.Define("payment.cause_refund_abnormal",
		"The money has left the merchant account but could not reach the payer. Open the refund and redirect it; it stays held until that has succeeded.",
		"款项已从商户账户扣出，但未能退到付款人。请打开该退款单发起异常退款；成功之前金额保持冻结。").With()
)

// notGettingThrough is the cause for an outflow whose calls keep meeting errors.
var notGettingThrough = reason.Define("payment.cause_not_getting_through",
	"It does not get through to the channel ({problem}). Its money stays held. Remove the cause, or look for it in the bills, and abandon it or record its result.",
	"一直无法提交到渠道（{problem}），金额保持冻结。请排除原因，或在账单中核实后放弃或登记结果。")

// These say who holds a refund that went to the merchant, and how its discrepancy is closed.
var (
	paidIntoBank = reason.Define("payment.paid_into_bank",
		"WeChat paid the refund into {bank}, so the payer is still owed it. Once they have been paid, dismiss this discrepancy with the evidence.",
		"退款已退至{bank}，付款人尚未收到。请在向付款人付清后，附上凭据关闭（忽略）本差异。")
	merchantsBank = reason.Define("payment.merchants_bank",
		"the bank account behind merchant account {account}",
		"商户账户 {account} 的结算银行账户")
	subMerchantsBank = reason.Define("payment.sub_merchants_bank",
		"the bank account of sub-merchant {sub_merchant}",
		"二级商户（特约商户）{sub_merchant} 的结算银行账户")
)

// surplusCauses gives the discrepancy that each kind of surplus raises.
var surplusCauses = map[Surplus]struct {
	kind  discrepancy.Kind
	cause reason.Reason
}{
	Late: {discrepancy.StatusMismatch, reason.Define("payment.cause_late",
		"It was paid after it had been closed here, or after its order's time was up. The money is in suspense, and is being refunded.",
		"本地关单或订单超时之后才付款。款项已挂账，正在自动退回。").With()},
	AlreadyPaid: {discrepancy.Duplicate, reason.Define("payment.cause_already_paid",
		"Another payment had already paid this purchase or order. The money is in suspense, and is being refunded.",
		"该订单已由另一笔支付付清。款项已挂账，正在自动退回。").With()},
	AccountClosed: {discrepancy.StatusMismatch, reason.Define("payment.cause_account_closed",
		"The wallet was closed before the money came. The money is in suspense, and is being refunded.",
		"款项到达前钱包已销户。款项已挂账，正在自动退回。").With()},
	WrongAmount: {discrepancy.AmountMismatch, reason.Define("payment.cause_wrong_amount",
		"The channel collected another amount than was asked for. The money is in suspense; refund the payment, or book it by hand.",
		"渠道实收金额与应收不同。款项已挂账，请退款或手工调账。").With()},
}
