package correction

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// These are notes in a discrepancy's history.
var (
	stepNote = reason.Define("correction.step_note", "{correction}: {why}", "{correction}：{why}")
	leftOpen = reason.Define("correction.left_open",
		"{note} (left open: a gap of {gap}, and {suspense} in suspense)",
		"{note}（尚未处理完：差额 {gap}，挂账 {suspense}）")
)

// These refuse a decision.
var (
	ownCorrection = reason.Define("correction.own_correction",
		"{actor} proposed this correction, so someone else must approve it. "+
			"For 24 hours, a new or reset login counts as the administrator who issued its password",
		"这笔调账由 {actor} 提交，须由他人复核。新建或重置密码的用户，24 小时内与发放密码的管理员视为同一人")
	entriesChanged = reason.Define("correction.entries_changed",
		"its entries or the gap are no longer those that it shows; reject it and propose another",
		"分录或差额已与提交时不同，请驳回后重新提交调账")
	alreadyDecided = reason.Define("correction.already_decided",
		"correction {correction} is {status}",
		"调账 {correction} 的状态已是“{status}”，不能再复核或驳回")
)

// These refuse a proposal.
var (
	noAmountOrAccount = reason.Define("correction.no_amount_or_account",
		"{action} takes neither amount nor account",
		"为“{action}”时，不能填写金额或账户")
	outsideClearing = reason.Define("correction.outside_clearing",
		"this money is in no clearing account, so no correction can book it; settle it with the leader or the channel, and dismiss it",
		"该款项不在平台的清算账户中，无法调账。请与团长或渠道结清后，忽略本差异")
	refundUnderWay = reason.Define("correction.refund_under_way",
		"a refund of {payment} is under way; wait for its end",
		"支付 {payment} 有一笔退款正在处理，请等它结束后再调账")
	notReversible = reason.Define("correction.not_reversible",
		"only your own succeeded withdrawal, or payment into a wallet, can be reversed, and only if no bill shows that its money moved; book the gap instead",
		"只有本接入方已成功的提现或钱包充值，且账单未显示资金变动时，才能冲正。请改用补记")
	notBilled = reason.Define("correction.not_billed",
		"no bill has shown this money to be missing from a clearing account; adjust suspense, or wait for the day's bill",
		"账单尚未体现清算账户的这笔差额。请调整挂账，或等待当日账单")
	unusableAccount = reason.Define("correction.unusable_account",
		"account: give one of your balance accounts, or one of the platform's for income, expense or its bank",
		"该账户不存在或不能用于调账。请选择本接入方的余额账户，或平台的收入、费用、银行账户")
	outOfSuspense = reason.Define("correction.out_of_suspense",
		"must be positive: the money of {record} is in suspense, and the account gets it from there",
		"必须大于 0：{record} 的款项在挂账中，将从挂账转入该账户")
	justChanged = reason.Define("correction.just_changed",
		"{record} has just changed; try again",
		"{record} 的状态刚刚变化，请重试")
	channelSilent = reason.Define("correction.channel_silent",
		"the channel must be asked about {record} first, and did not answer: {problem}",
		"调账前须先向渠道查询 {record}，但渠道没有答复，请稍后重试：{problem}")
	channelConfirms = reason.Define("correction.channel_confirms",
		"the channel confirms {type} {record}, so the bill is wrong or incomplete; upload the right one, or wait for the next",
		"渠道确认{type} {record} 已成功，说明账单有误或不完整。请上传正确的账单，或等待下一份账单")
	mayStillLeave = reason.Define("correction.may_still_leave",
		"the channel has {record} as {state}, so its money may still leave; wait for its end",
		"{record} 在渠道的状态是“{state}”，资金仍可能付出，请等它结束后再调账")
)
