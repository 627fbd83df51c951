package recon

import (
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// causes gives the usual cause of each kind of discrepancy.
var causes = map[discrepancy.Kind]reason.Reason{
	discrepancy.ChannelOnly: reason.Define("recon.cause_channel_only",
		"The bill has it and the books do not: it was made in the channel's console or by another system, or was lost with a restored backup. "+
			"Add a pattern for that system's orders and rerun, or book it.",
		"渠道有本地无：可能是在商户平台手工操作、来自其他系统，或因恢复备份而丢失。请为该系统添加订单号规则后重新对账，或补记入账。").With(),
	discrepancy.LocalOnly: reason.Define("recon.cause_local_only",
		"It succeeded here and no bill has it: the bill may be incomplete, or the success was not real. "+
			"Query again; if the channel does not know it, reverse it.",
		"本地有渠道无：账单可能不完整，或这笔成功并不真实。请重新查询；若渠道查无此单，请冲正。").With(),
	discrepancy.AmountMismatch: reason.Define("recon.cause_amount_mismatch",
		"The channel moved another amount than was booked. Check it in the channel's console, and book the difference.",
		"金额不一致：渠道实际金额与入账金额不同。请在商户平台核实后补记差额。").With(),
	discrepancy.StatusMismatch: reason.Define("recon.cause_status_mismatch",
		"The bill has another result than the books: usually a callback was lost. Query again.",
		"状态不一致：账单结果与本地不同，通常是回调丢失。请重新查询。").With(),
	discrepancy.DirectionMismatch: reason.Define("recon.cause_direction_mismatch",
		"The money went the other way in the bill: one side has a payment where the other has a refund or a payout.",
		"收支方向不一致：一方记为收款，另一方记为退款或付款。").With(),
	discrepancy.FeeMismatch: reason.Define("recon.cause_fee_mismatch",
		"The channel charged another fee than the contract rate gives. The actual fee is booked. "+
			"Correct rate_bp, or take it up with the channel.",
		"手续费不一致：渠道实收手续费与合同费率不符，已按实收入账。请更正费率，或向渠道核实。").With(),
	discrepancy.Duplicate: reason.Define("recon.cause_duplicate",
		"The bills list it more than once. If the balance shows that the money moved twice, book the second time.",
		"重复记录：账单中出现不止一次。若余额显示资金确实变动两次，请补记第二笔。").With(),
}

// These replace the usual cause in special cases.
var (
	neverReturned = reason.Define("recon.cause_never_returned",
		"It failed here, but the money that the channel took for it has not come back. Query again.",
		"本地已失败，但渠道扣划的资金未退回。请重新查询。").With()
	balanceDiffers = reason.Define("recon.cause_balance_differs",
		"The channel's closing balance differs from the books by an amount that no line explains: "+
			"the fund-flow bill has money that the trade bill lacks, or the reverse, or does not go on from the day before.",
		"渠道日终余额与账面不符，且无法由明细解释：资金账单与交易账单不一致，或与前一日余额不衔接。").With()
	feeAccountDiffers = reason.Define("recon.cause_fee_account_differs",
		"The fee account's closing balance differs from the books: it did not pay the fees that the trade bill lists. "+
			"If it was opened at another time than fee_account_since says, correct that and rerun. A fee taken after midnight clears itself.",
		"手续费账户日终余额与账面不符：实际扣收的手续费与交易账单不一致。若开通时间与 fee_account_since 不符，请更正后重新对账；跨日扣收的手续费次日会自动核销。").With()
	feeAccountNotSet = reason.Define("recon.cause_fee_account_not_set",
		"WeChat Pay took no fee from the day's payments, so a fee account pays them (收支分离). "+
			"Set fee_account_since to when it began to, and rerun the reconciliations since then.",
		"微信支付未从当日交易款中扣收手续费，说明已开通收支分离，由手续费账户扣收。请将 fee_account_since 设为开通时间，并对此后各日重新对账。").With()
	feeAccountNotUsed = reason.Define("recon.cause_fee_account_not_used",
		"WeChat Pay took fees from the day's payments, although the settings say that a fee account pays them. "+
			"Remove fee_account_since or make it later, and rerun the reconciliations since then.",
		"配置为由手续费账户扣收，但微信支付仍从当日交易款中扣收了手续费。请删除 fee_account_since 或改为更晚的时间，并对此后各日重新对账。").With()
	tooMany = reason.Define("recon.cause_too_many",
		"There are more of this kind than are listed one by one; this stands for the rest. Remove their common cause, and rerun.",
		"此类差异过多，未逐笔列出，本条代表其余部分。请排除共同原因后重新对账。").With()
)

// withCause returns d with another cause.
func withCause(d discrepancy.Discrepancy, cause reason.Reason) discrepancy.Discrepancy {
	d.Cause = cause
	return d
}
