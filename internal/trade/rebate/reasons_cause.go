package rebate

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// These are the causes of discrepancies with a network.
var (
	causePushIsLater = reason.Define("rebate.cause_push_is_later",
		"The network's answer differs from a pushed update with a later time. Push the right figures with the present time.",
		"联盟的查询结果与一条时间更晚的推送不一致。请以当前时间推送正确的数据。")
	causeExportDiffers = reason.Define("rebate.cause_export_differs",
		"This order is booked from exports, and the network now says otherwise. Import a new export that has it, once it is settled or void.",
		"该订单按导出报表入账，而联盟现在的数据与之不同。请在订单结算或失效后，导入包含它的最新报表。")
	causePollDiffers = reason.Define("rebate.cause_poll_differs",
		"This order is booked from polls and pushes, and an export says otherwise. If the export is the newer, audit the day of the order.",
		"该订单按拉取和推送的数据入账，而导出报表与之不同。如果报表较新，请重新核对下单当天的订单。")
	causeRowUnreadable = reason.Define("rebate.cause_row_unreadable",
		"The network's row was not understood, and is not booked: {problem}. Look the order up in the network's console, and push what it means.",
		"联盟返回的订单状态、金额或时间无法识别（{problem}），未入账。请在联盟后台查询该订单，并推送其实际状态。")
	causeExtraRow = reason.Define("rebate.cause_extra_row",
		"The order has a row that its own source has not reported. Import a new export of the whole order, or if it is booked from polls, audit its day.",
		"该订单有一条子订单，其入账来源尚未报告。请导入包含整笔订单的最新报表；若按拉取的数据入账，请重新核对下单当天的订单。")
	causeUnlisted = reason.Define("rebate.cause_unlisted",
		"It was pushed, but the network does not list it among that day's orders. Ask the reseller; if it is not real, push it as void.",
		"该订单来自推送，但联盟当天的订单中没有它。请向推送方核实；若订单不存在，请将其推送为失效。")
	causeUnpolled = reason.Define("rebate.cause_unpolled",
		"The orders from {from} to {to} were not polled, and the network's API does not go back that far. Import an export of them, then dismiss this.",
		"未能拉取 {from} 至 {to} 的订单，联盟接口已无法查询。请导入该时段的报表，然后忽略此差异。")
	causeClaimUnreadable = reason.Define("rebate.cause_claim_unreadable",
		"A claim was not understood, and is not booked: {problem}. Look it up in the network's console, and push what it means.",
		"一条维权记录的状态、金额或时间无法识别（{problem}），未入账。请在联盟后台查询该记录，并推送其实际结果。")
	causeClaimUnmatched = reason.Define("rebate.cause_claim_unmatched",
		"A claim was upheld on a sub-order whose id is not known here. Audit the day of the order, or import an export that has sub-order ids.",
		"维权已成立，但本地没有这个子订单号。请重新核对下单当天的订单，或导入带子订单号的报表。")
	causeClaimInDoubt = reason.Define("rebate.cause_claim_in_doubt",
		"A claim was upheld before this row was first seen, so it may have been taken off twice. Look the order up in the network's console. "+
			"If the row was already lowered, push it with its commission and its modified_at from before the claim. If not, dismiss this.",
		"维权成立时本地还没有这条订单的结算数据，维权金额可能被重复扣除。请在联盟后台查询：若订单佣金已扣除维权，请按维权前的佣金和修改时间推送该订单；否则请忽略此差异。")
	causePayoutDiffers = reason.Define("rebate.cause_payout_differs",
		"The payout for {month} is not what its orders earned. Import that month's export to find orders, claims or penalties that are missing here. "+
			"If more arrives, record a further payout. If the difference is final, book it with a correction.",
		"联盟 {month} 的结算款与该月订单的应得佣金不一致。请导入该月报表，查找本地缺少的订单、维权或处罚。如有后续回款，请再登记一笔；如差额已确定，请调账补记。")
	causeNotCredited = reason.Define("rebate.cause_not_credited",
		"The rebate cannot be credited: {problem}.",
		"返利无法入账：{problem}。")
)

// loweredAfterSpent is the cause of a promoter's debt.
var loweredAfterSpent = reason.Define("debt.rebate_lowered",
	"{network} lowered the commission on order {order} after the rebate had been spent",
	"返利已被使用后，{network}调低了订单 {order} 的佣金")
