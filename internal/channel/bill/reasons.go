package bill

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// These name channels and days.
var (
	wechatTitle = reason.Define("bill.wechat_title", "WeChat Pay", "微信支付")
	alipayTitle = reason.Define("bill.alipay_title", "Alipay", "支付宝")
	dayUnknown  = reason.Define("bill.day_unknown", "day unknown", "日期不详")
	fromTo      = reason.Define("bill.from_to", "{first} to {last}", "{first} 至 {last}")
)

// These say what was looked for in a file, and what it holds.
var (
	notFound       = reason.Define("bill.not_found", "no {wanted} was found", "没有找到{wanted}")
	wantedTrades   = reason.Define("bill.wanted_trades", "WeChat Pay or Alipay trade bill", "微信支付或支付宝的交易账单")
	wantedFunds    = reason.Define("bill.wanted_funds", "fund-flow bill (资金账单, 账务明细)", "资金账单（账务明细）")
	wantedSubFunds = reason.Define("bill.wanted_sub_funds", "fund-flow bill of sub-merchants (二级商户资金账单)", "二级商户资金账单")
	wantedSharing  = reason.Define("bill.wanted_sharing",
		"sharing bill (分账账单) with the columns {titles}",
		"带有{titles}这些列的分账账单")
	isTradeBill = reason.Define("bill.is_trade_bill", "{table} is a trade bill", "{table}的内容是交易账单")
	isFundsBill = reason.Define("bill.is_funds_bill",
		"{table} is a fund-flow bill (资金账单, 账务明细)",
		"{table}的内容是资金账单（账务明细）")
	isAlipaySummary = reason.Define("bill.is_alipay_summary",
		"{table} is Alipay's summary by store (汇总), which goes with the bill 业务明细",
		"{table}是支付宝按门店的汇总表，不是业务明细")
	readAsOne = reason.Define("bill.read_as_one", "These bills were read as one: {tables}.", "以下账单已合并读取：{tables}。")
	notRead   = reason.Define("bill.not_read", "Not read, as it is no trade bill: {what}.", "不是交易账单，未读取：{what}。")
)

// These refuse a bill that is not whole, or not alone.
var (
	mixedChannels = reason.Define("bill.mixed_channels",
		"is from {channel} and {other} is from {other_channel}: give one channel at a time",
		"来自{channel}，而 {other} 来自{other_channel}，请每次只提供一个渠道的账单")
	mixedLayouts = reason.Define("bill.mixed_layouts",
		"repeats lines of {other}, as one is a full bill and the other lists only payments or refunds: give the full bill alone",
		"与 {other} 有重复：一份是全部账单，另一份只含支付或退款。请只提供全部账单")
	inTwoBills = reason.Define("bill.in_two_bills",
		"this {kind} of order {order} is also in {other}, so it would be counted twice: keep only one of the two bills",
		"订单{order}的这笔{kind}也出现在 {other} 中，会被重复计算。请只保留其中一份账单")
	secondSharing = reason.Define("bill.second_sharing",
		"is a second sharing bill: give one at a time",
		"这是第二份分账账单，请每次只提供一份")
	lacksColumns = reason.Define("bill.lacks_columns",
		"lacks the columns {missing}; it has {titles}",
		"缺少这些列：{missing}；现有的列是{titles}")
	balancesBroken = reason.Define("bill.balances_broken",
		"its first and last balances do not follow from its lines: some are missing or repeated, or it covers several accounts",
		"期初、期末余额与明细对不上：明细有缺漏或重复，或包含了多个账户")
	cutOff = reason.Define("bill.cut_off",
		"the bill ends here without {missing}, so it is cut off or was edited: download it again",
		"账单到此结束，缺少{missing}，说明文件不完整或被修改过，请重新下载")
	itsSummary       = reason.Define("bill.its_summary", "its summary ({title})", "汇总行（{title}）")
	itsTotals        = reason.Define("bill.its_totals", "its totals ({first} and {second})", "合计行（{first}、{second}）")
	summaryDisagrees = reason.Define("bill.summary_disagrees",
		"the bill's summary says {total} is {stated}, but its rows give {sum}: it is cut off or was edited; download it again",
		"账单汇总中的{total}是 {stated}，而明细合计是 {sum}，说明文件不完整或被修改过，请重新下载")
	numberOfRows   = reason.Define("bill.number_of_rows", "the number of rows (总交易单数)", "总交易单数")
	countOfType    = reason.Define("bill.count_of_type", "the number of {type} rows", "{type}笔数")
	receivedOfType = reason.Define("bill.received_of_type", "商家实收 of {type} rows", "{type}的商家实收")
	summaryCutOff  = reason.Define("bill.summary_cut_off",
		"the summary stops before {title}, so the bill is cut off: download it again",
		"汇总行缺少{title}，说明账单不完整，请重新下载")
	rowAfterSummary = reason.Define("bill.row_after_summary",
		"there is more after the bill's summary: put each bill in a file or sheet of its own",
		"汇总行之后还有内容，请把每份账单放在单独的文件或工作表中")
	badTotal      = reason.Define("bill.bad_total", "the total {total} is not an amount in yuan and fen", "合计{total}不是有效的金额")
	totalTooLarge = reason.Define("bill.total_too_large", "the bill's total is too large", "账单的合计金额过大")
)

// These continue the text of a cell.
var (
	overflowsTotal      = reason.Define("bill.overflows_total", "makes the bill's total too large", "使账单的合计金额过大")
	negative            = reason.Define("bill.negative", "is negative", "是负数")
	wrongSign           = reason.Define("bill.wrong_sign", "has the wrong sign for a {kind}", "的正负号与{kind}不符")
	unknownBusiness     = reason.Define("bill.unknown_business", "is neither 交易 nor 退款", "既不是“交易”也不是“退款”")
	unknownDirection    = reason.Define("bill.unknown_direction", "is neither 收入 nor 支出", "既不是“收入”也不是“支出”")
	unknownState        = reason.Define("bill.unknown_state", "is not a state that this kind of bill lists", "不是这类账单应有的状态")
	unknownStatus       = reason.Define("bill.unknown_status", "is not a known status", "不是已知的状态")
	unknownRefundStatus = reason.Define("bill.unknown_refund_status",
		"is not SUCCESS, PROCESSING, FAIL or CHANGE",
		"不是 SUCCESS、PROCESSING、FAIL 或 CHANGE")
	unknownKind    = reason.Define("bill.unknown_kind", "is not a known kind of line", "不是已知的业务类型")
	unknownAccount = reason.Define("bill.unknown_account",
		"is not 基本账户, 运营账户, 手续费账户 or 保证金账户",
		"不是基本账户、运营账户、手续费账户或保证金账户")
	otherCurrency     = reason.Define("bill.other_currency", "is not supported: only CNY is", "不受支持，只支持人民币（CNY）")
	notTradeNumber    = reason.Define("bill.not_trade_number", "is not a trade number", "不是交易号")
	notOrderNumber    = reason.Define("bill.not_order_number", "is not an order number", "不是订单号")
	notMerchantNumber = reason.Define("bill.not_merchant_number", "is not a merchant number", "不是商户号")
	notShareNumber    = reason.Define("bill.not_share_number", "is no number", "不是单号")
)
