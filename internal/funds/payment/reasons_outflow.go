package payment

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// What refunds and withdrawals have in common.
var (
	abandonedBecause = reason.Define("outflow.abandoned_because", "abandoned: {why}", "已人工放弃：{why}")
	cannotAbandon    = reason.Define("outflow.cannot_abandon",
		"{record} can be abandoned only when it has not been sent for a minute and the channel, which never accepted it, says that it has no record of it",
		"{record} 可能已付款或仍在处理，暂不能放弃。须距上次发起满 1 分钟，且渠道从未受理、查无此单")
	outflowStuck = reason.Define("outflow.outflow_stuck",
		"The {record} is waiting, and will be tried again. The last call to {account} met: {error}",
		"该笔{record}仍在等待，系统会继续重试。最近一次调用 {account}：{error}")
	noError = reason.Define("outflow.no_error", "no error", "未报错")
)

// Refusals of a withdrawal.
var (
	onlyForWeChat    = reason.Define("outflow.only_for_wechat", "is only for WeChat", "仅适用于微信支付")
	feeLeavesNothing = reason.Define("outflow.fee_leaves_nothing",
		"the fee of {fee} would leave nothing to pay out; withdraw more",
		"扣除手续费 {fee} 后没有可付金额，请提高提现金额")
	notForBank     = reason.Define("outflow.not_for_bank", "must be left out for the manual channel", "在提现到银行卡时不能填写")
	notBankAccount = reason.Define("outflow.not_bank_account",
		"must be a bank account's number: 8 to 32 digits with no spaces",
		"必须是 8 到 32 位数字的银行账号，不含空格")
	ownWithdrawal = reason.Define("outflow.own_withdrawal",
		"withdrawal {withdrawal} must be approved by someone other than who asked for it",
		"提现单 {withdrawal} 由你或你创建的密钥发起，请由他人审批")
	onlyChannelSays = reason.Define("outflow.only_channel_says",
		"{withdrawal} went through {channel}, which alone says how it ended",
		"{withdrawal} 通过{channel}付款，结果以渠道为准，不能手工登记")
	bankNotAbandoned = reason.Define("outflow.bank_not_abandoned",
		"{withdrawal} is a bank transfer, and so cannot be abandoned; reject it, or record its result",
		"{withdrawal} 是银行卡提现，不能放弃。请驳回，或登记付款结果")
	nothingToList = reason.Define("outflow.nothing_to_list", "no approved manual withdrawal is waiting", "没有待付款的银行卡提现")
	wayUnknown    = reason.Define("outflow.way_unknown",
		"{withdrawal} was sent before a backup was restored, by a call that is not known, and is only queried",
		"{withdrawal} 在恢复备份之前已发起，所用接口不明，因此只查询、不再发起")
	consentInDoubt = reason.Define("outflow.consent_in_doubt",
		"the standing consent may have ended, so this refusal is not final: {refusal}",
		"免确认收款授权可能已失效，此次拒绝不作为最终结果：{refusal}")
)

// Cancelling a withdrawal.
var (
	alreadyReceived = reason.Define("outflow.already_received",
		"{withdrawal} has been paid to its payee, and so cannot be cancelled",
		"{withdrawal} 的收款人已收到款项，无法撤销")
	alreadyListed = reason.Define("outflow.already_listed",
		"{withdrawal} is on a payment list; record its result instead",
		"{withdrawal} 已列入付款清单，不能撤销，请登记付款结果")
	channelCannotCancel = reason.Define("outflow.channel_cannot_cancel",
		"{withdrawal} has been sent to {channel}, which cancels no transfer; wait for its result",
		"{withdrawal} 已提交{channel}，该渠道不支持撤销，请等待结果")
	tooOldToCancel = reason.Define("outflow.too_old_to_cancel",
		"WeChat no longer answers about {withdrawal}; find it in the bills, and record its result",
		"{withdrawal} 已超出微信支付的查询期限，请在账单中核实后登记付款结果")
	beingCancelled = reason.Define("outflow.being_cancelled",
		"{withdrawal} is being cancelled, and so is not sent again",
		"{withdrawal} 正在撤销，不再重新发起")
	cancelStuck = reason.Define("outflow.cancel_stuck",
		"The withdrawal is not cancelled yet. Its money stays held, and may still be paid. The last call to {account} met: {error}",
		"该笔提现尚未撤销成功，金额保持冻结，仍有可能付出。最近一次调用 {account}：{error}")
)
