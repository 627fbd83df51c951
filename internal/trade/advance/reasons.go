package advance

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// The causes of an advance's debts.
var (
	advancedCause      = reason.Define("debt.advanced", "the platform advanced a refund that they could not pay", "其余额不足，由平台垫付退款")
	overRecoveredCause = reason.Define("debt.over_recovered",
		"the channel took back more for an advance than was still owed",
		"渠道回补的金额超过了未还的垫付款")
)

// Refusals.
var (
	nothingAdvanced = reason.Define("advance.nothing_advanced",
		"the platform has paid nothing on {advance} that could be recovered",
		"平台未就 {advance} 实际出资，无需回补")
	noAdvanceAccount = reason.Define("advance.no_account",
		"merchant account {account} has no advance_account. "+
			"Only a 收付通 platform can advance a refund, once WeChat Pay has allowed that; otherwise ask the supplier to top up",
		"商户账户 {account} 未配置 advance_account。仅收付通订单可垫付，且须先向微信支付申请开通；否则请联系供货团长充值")
)

// Alerts.
var (
	refusedAlert = reason.Define("advance.refused_alert",
		"WeChat Pay would not advance refund {refund}, which goes on waiting for the supplier's own money. "+
			"Check that {account} is allowed to advance refunds (垫付), and try again. It said: {error}",
		"微信支付拒绝垫付退款 {refund}，该退款继续等待供货团长的资金。请确认商户账户 {account} 已开通垫付退款后重试。微信答复：{error}")
	unrecoveredAlert = reason.Define("advance.unrecovered_alert",
		"Supplier {supplier} owes the advance of {amount} for refund {refund}. {standing}",
		"供货团长 {supplier} 尚未归还退款 {refund} 的垫付款 {amount}。{standing}")
	recoveryGivenUp = reason.Define("advance.given_up",
		"WeChat Pay has given up taking it back, so it is netted from their commissions.",
		"微信回补已失败，改从其佣金中抵扣。")
	recoveryDenied = reason.Define("advance.denied",
		"WeChat Pay refuses to take it back, and will be asked again. It said: {error}",
		"微信支付拒绝回补，系统会自动重试。微信答复：{error}")
	recoveryOverdue = reason.Define("advance.overdue",
		"It has not come back in a month. Ask them to top up their account, or to repay it outside.",
		"已超过一个月未收回，请联系其充值或线下还款。")
)

// waitingReasons say why an advance has not come back yet.
var waitingReasons = map[WaitingCode]reason.Entry{
	BalanceShort: reason.Define("advance.balance_short",
		"The supplier's balance does not cover it yet. It is taken back once later sales or a top-up do.",
		"供货团长的可用余额不足。后续货款到账或其充值后，将自动回补。"),
	ChannelWorking: reason.Define("advance.channel_working",
		"WeChat has accepted the recovery, and is working on it.",
		"微信已受理回补，正在处理。"),
	ChannelError: reason.Define("advance.channel_error",
		"The last call to WeChat met an error, and will be made again.",
		"上次请求微信出错，稍后自动重试。"),
	RecoveryRefused: reason.Define("advance.recovery_refused",
		"WeChat refuses the recovery. Check the platform's permission; it is tried again.",
		"微信拒绝回补。请检查平台的垫付回补权限，系统会自动重试。"),
	RepaymentInReview: reason.Define("advance.repayment_in_review",
		"A repayment made outside awaits approval.",
		"线下还款待复核，暂不回补。"),
	RecoveryFailed: reason.Define("advance.recovery_failed",
		"WeChat has given up, so it is netted from the supplier's commissions.",
		"微信回补已失败，改从供货团长的佣金中抵扣。"),
	PartlyRepaid: reason.Define("advance.partly_repaid",
		"Part has been repaid, so the rest is netted from the supplier's commissions.",
		"已部分归还，余款从供货团长的佣金中抵扣。"),
	OutflowsPaused: reason.Define("advance.outflows_paused",
		"Nothing is sent until the recovery from a backup is ended.",
		"备份恢复结束前暂停回补。"),
}

// statusReasons say where an advance stands that waits for nothing.
var statusReasons = map[Status]reason.Entry{
	Allowed: reason.Define("advance.allowed",
		"The refund is under way, and the platform may pay it.",
		"退款处理中，可由平台垫付。"),
	Refused: reason.Define("advance.refused",
		"WeChat would not advance it. Check that the platform may advance refunds, and try again.",
		"微信拒绝垫付。请确认平台已开通垫付退款，再重新发起。"),
	Unused: reason.Define("advance.unused",
		"The platform paid nothing: the supplier paid the refund, or it failed.",
		"平台未出资：退款由供货团长支付，或退款已失败。"),
	Owed: reason.Define("advance.owed",
		"The platform has paid the refund, and will take it back from the supplier.",
		"平台已垫付，等待从供货团长账户回补。"),
	Recovering: reason.Define("advance.recovering",
		"WeChat is being asked to take it back from the supplier.",
		"正在向微信发起回补。"),
	Recovered: reason.Define("advance.recovered",
		"WeChat has taken it back from the supplier.",
		"微信已从供货团长账户回补。"),
	Cleared: reason.Define("advance.cleared",
		"Its debt has been netted, repaid outside or written off.",
		"对应欠款已通过抵扣、线下还款或核销结清。"),
}
