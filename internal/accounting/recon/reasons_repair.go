package recon

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// These refuse to query or to correct a discrepancy.
var (
	channelSilent = reason.Define("recon.channel_silent",
		"the channel did not answer: {problem}",
		"渠道没有答复，请稍后再查询：{problem}")
	nothingToQuery = reason.Define("recon.nothing_to_query",
		"the channel cannot be asked about this; look it up in its console",
		"这类记录无法向渠道查询，请到渠道的商户平台核实")
	queryFirst = reason.Define("recon.query_first",
		"{record} is {status}, and has not ended or has changed since; query the discrepancy again",
		"{record} 的状态是“{status}”，尚未结束或已有变化，请先对该差异重新查询")
)

// These are notes in a discrepancy's history.
var (
	advanceFollowed = reason.Define("recon.advance_followed", "Its advance was followed up.", "已向渠道跟进这笔垫付。")
	orderFollowed   = reason.Define("recon.order_followed",
		"Its order's open instructions were followed up.",
		"已向渠道跟进该订单未完成的分账单。")
	foundAs       = reason.Define("recon.found_as", "It is {status}.", "查询结果：{status}。")
	agreesNow     = reason.Define("recon.agrees_now", "It is now {status} here too.", "本地状态现在也是“{status}”。")
	moneyCameBack = reason.Define("recon.money_came_back",
		"Its money has come back, or it has succeeded after all.",
		"资金已退回，或这笔业务最终成功。")
	listedSince   = reason.Define("recon.listed_since", "A bill has since listed it.", "后续账单已列出这笔记录。")
	listedOnDay   = reason.Define("recon.listed_on_day", "The bill of {day} lists it.", "{day} 的账单已列出这笔记录。")
	backInBalance = reason.Define("recon.back_in_balance",
		"That money is back in the balance of {day}.",
		"这笔资金已回到 {day} 的余额中。")
	bookedForAmount = reason.Define("recon.booked_for_amount", "It is now booked for that amount.", "现已按该金额入账。")
	explainedByDay  = reason.Define("recon.explained_by_day", "The bills of {day} explain it.", "{day} 的账单已解释这笔差额。")
	goneFromBill    = reason.Define("recon.gone_from_bill",
		"A later check of the bill no longer finds it.",
		"重新核对账单后，此差异已不存在。")
	goneFromDay = reason.Define("recon.gone_from_day",
		"A later check of the day no longer finds it.",
		"重新核对当日资金后，此差异已不存在。")
	goneFromComparison = reason.Define("recon.gone_from_comparison",
		"A later comparison no longer finds it.",
		"再次比对后，此差异已不存在。")
)
