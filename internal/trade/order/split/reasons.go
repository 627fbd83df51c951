package split

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Why a share order was cancelled. Each takes the error that its last send met.
var (
	DeadlinePassed = reason.Define("share.deadline_passed",
		"the channel's deadline has passed (last error: {error})",
		"已过渠道期限，已撤回（最近一次错误：{error}）")
	RefundGoesFirst = reason.Define("share.refund_first",
		"a refund goes first (last error: {error})",
		"退款优先，已撤回（最近一次错误：{error}）")
	GivesWay = reason.Define("share.gives_way",
		"the deadline is near, and another share goes first (last error: {error})",
		"分账期限临近，先处理另一笔分账（最近一次错误：{error}）")
	SendsLess = reason.Define("share.sends_less",
		"the channel will not share that much, so less is sent (last error: {error})",
		"超出渠道可分账金额，改按较小金额分账（最近一次错误：{error}）")
	PartedByOperator = reason.Define("share.parted_by_operator",
		"an operator ended another share of its call (last error: {error})",
		"同一请求中的另一笔分账已被人工终止（最近一次错误：{error}）")
	GoesAlone = reason.Define("share.goes_alone",
		"the channel refused several shares together, so each is sent alone (last error: {error})",
		"渠道拒绝了合并分账，改为逐笔分账（最近一次错误：{error}）")
)

// The causes of an order's debts.
var (
	Unshared    = reason.Define("debt.unshared", "their share could not be paid out of the order", "其分成未能从订单中分出")
	ShareFailed = reason.Define("debt.share_failed",
		"their share could not be paid out of the order: {cause}",
		"其分成未能从订单中分出：{cause}")
	EarnerOverpaid = reason.Define("debt.earner_overpaid",
		"the order was refunded out of the supplier's account after they had been paid, and their share did not come back",
		"出款后订单由供货团长账户退款，其分账未能退回")
	Overdrawn = reason.Define("debt.overdrawn",
		"refunds have taken more from them than the order earned them",
		"退款扣回的金额超过了其在该订单中的分成")
	SubsidyMissing = reason.Define("debt.subsidy_missing",
		"the platform's subsidy did not cover what the order lacked",
		"平台补差未能补足订单缺口")
	NoSubsidy = reason.Define("debt.no_subsidy",
		"the channel held less of the order than its earners were due, and no subsidy had been declared",
		"渠道冻结的订单资金少于各方应得，且未申报补差")
	PlatformOverpaid = reason.Define("debt.platform_overpaid",
		"the order was refunded out of the supplier's account, and the platform's share or the channel's fee did not come back",
		"订单由供货团长账户退款，平台分成或渠道手续费未能退回")
)

// Why an order's prices or discounts are refused.
var (
	repeatedItem     = reason.Define("price.repeated_item", "is given twice; add the quantities up", "重复，请合并为一行并累加数量")
	totalTooLarge    = reason.Define("price.total_too_large", "takes the order over {most}", "使订单金额超过了上限 {most}，请拆分下单")
	inviterTooCostly = reason.Define("price.inviter_too_costly",
		"their inviter's commission is more than the platform's part",
		"其邀请人的佣金超过了平台分成，请调整价格或邀请人佣金比例")
	partsExceedPrice = reason.Define("price.parts_exceed_price",
		"the supplier and the helper would get more than the buyer pays",
		"供货团长与帮卖团长的所得将超过买家实付，请调整价格或佣金")
	overMaxSubsidy = reason.Define("price.over_max_subsidy",
		"the platform's discounts would pass its part by {excess}, and its rule's max_subsidy is {most}",
		"平台承担的优惠超出其分成 {excess}，而佣金规则的补差上限为 {most}，请减少优惠")
	discountOverGoods = reason.Define("price.discount_over_goods", "the goods come to only {total}", "商品金额仅 {total}，请减少优惠")
	partTooSmall      = reason.Define("price.part_too_small",
		"the {role} has only {part} in this order",
		"{role}在该订单中的分成仅 {part}，请改小金额或改由其他方承担")
)

// Why a refund is refused.
var (
	refundInOneWay = reason.Define("order.refund_in_one_way",
		"or items and freight, or remainder must be given, and only one of the three",
		"、商品与运费、全部余额，三者须填写且只能填写一种")
	nothingToRefund  = reason.Define("order.nothing_to_refund", "nothing is left of order {order} to refund", "订单 {order} 已无可退金额")
	freightExceeded  = reason.Define("order.freight_exceeded", "only {left} of it is left to refund", "可退运费仅剩 {left}，请改小金额")
	itemsWereFree    = reason.Define("order.items_were_free", "cost the buyer nothing", "的实付金额为 0，无款可退")
	notInOrder       = reason.Define("order.sku_not_in_order", "the order has no SKU {sku}", "订单中没有商品{sku}")
	quantityExceeded = reason.Define("order.quantity_exceeded",
		"only {left} of SKU {sku} are left to refund",
		"商品{sku}仅剩 {left} 件可退，请改小数量")
)

// Unconfirmed is the reason of a release that was booked because the channel held nothing, although it would not show the release itself.
var Unconfirmed = reason.Define("share.unconfirmed",
	"the channel holds nothing, but will not show this release",
	"渠道已无冻结资金，但不允许查询该解冻单")
