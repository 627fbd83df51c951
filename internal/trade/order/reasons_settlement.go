package order

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Why a settlement has failed or is blocked.
var (
	totalsDisagree = reason.Define("sheet.totals_disagree",
		"the sheet says {total} in {items} items, and its lines add up to {sum} in {lines}",
		"结算单为 {items} 笔共 {total}，明细合计为 {lines} 笔共 {sum}，两者不符")
	settlementBlocked   = reason.Define("sheet.blocked", "It has been unpaid for a day.", "该结算单已超过一天未出款。")
	settlementBlockedBy = reason.Define("sheet.blocked_by",
		"It has been unpaid for a day. A line is waiting: {cause}",
		"该结算单已超过一天未出款，其中有佣金受阻：{cause}")
	ofRecord = reason.Define("order.of_record", "{record}: {cause}", "{record}：{cause}")
)

// Why a commission cannot be adjusted, or paid outside.
var (
	notTheirCommission = reason.Define("commission.not_theirs",
		"{commission} is not one of this leader's commissions",
		"{commission}不是该团长的佣金，请核对佣金单号")
	outsideReversal = reason.Define("commission.outside_reversal",
		"{commission} cannot be paid outside: it is a reversal",
		"{commission} 是退款冲回记录，不能登记线下支付")
	outsideNotDue = reason.Define("commission.outside_not_due",
		"{commission} cannot be paid outside: it is not due, or has been paid",
		"佣金 {commission} 尚未到期或已支付，不能登记线下支付")
	outsideInFlight = reason.Define("commission.outside_in_flight",
		"{commission} cannot be paid outside: a refund or an instruction of its order is open",
		"佣金 {commission} 的订单有退款或分账正在处理，请等待其结束后再登记线下支付")
	outsideCancelling = reason.Define("commission.outside_cancelling",
		"{commission} cannot be paid outside: its order is being cancelled",
		"佣金 {commission} 的订单正在取消，不能登记线下支付")
	otherAmountOwed = reason.Define("commission.other_amount_owed",
		"{owed} is owed on {commission}",
		"佣金 {commission} 当前应付 {owed}，请核对后重新提交")
)
