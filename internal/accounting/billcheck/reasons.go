package billcheck

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// These refuse a flag or a file.
var (
	unknownField = reason.Define("billcheck.unknown_field",
		"--column {name}: the fields are {fields}",
		"--column {name}：可用的字段是 {fields}")
	unknownMeaning = reason.Define("billcheck.unknown_meaning",
		"{flag} {word}={meaning}: the meaning must be one of {meanings}",
		"{flag} {word}={meaning}：含义只能是 {meanings} 之一")
	kindNotListed = reason.Define("billcheck.kind_not_listed",
		"--only {kind}s: this bill lists only {listed}s",
		"--only {kind}s：这份账单只含{listed}")
	yuanNotFen = reason.Define("billcheck.yuan_not_fen",
		"the column {title} says yuan, but --fen was given",
		"「{title}」列的单位是元，但指定了 --fen")
	filesSwapped = reason.Define("billcheck.files_swapped",
		"this is the bill and {other} is not: swap --bill and --orders",
		"这份才是账单，而 {other} 不是。请对调 --bill 和 --orders")
	isABill = reason.Define("billcheck.is_a_bill",
		"this is a channel's bill, not an export of your orders",
		"这是渠道的账单，不是你的订单导出文件")
	noHeader = reason.Define("billcheck.no_header",
		"no header with an order number (商户订单号, order_no) and an amount (金额, amount) was found; {found}. "+
			"Name the columns with --column order_no=TITLE --column amount=TITLE",
		"没有找到含订单号（商户订单号）和金额的表头；{found}。请用 --column order_no=列名 --column amount=列名 指定")
	noSuchColumn = reason.Define("billcheck.no_such_column",
		"no column is called {title}, as --column {name} says",
		"没有 --column {name} 所指定的{title}列")
	tableIsABill  = reason.Define("billcheck.table_is_a_bill", "{table} is a channel's bill", "{table} 是渠道的账单")
	totalTooLarge = reason.Define("billcheck.total_too_large", "the file's total is too large", "文件的合计金额过大")
	numberTooLong = reason.Define("billcheck.number_too_long",
		"an order, refund or channel number is longer than 255 bytes",
		"订单号、退款单号或渠道单号超过 255 字节")
	tooManyRecords = reason.Define("billcheck.too_many_records",
		"there are too many records to reconcile at once: take fewer days",
		"记录太多，无法一次对账，请减少天数")
)

// These are faults of a row.
var (
	notOrderNumber   = reason.Define("billcheck.not_order_number", "is not an order number", "不是订单号")
	notAnAmount      = reason.Define("billcheck.not_an_amount", "is not an amount", "不是金额")
	needsOrderNumber = reason.Define("billcheck.needs_order_number",
		"the row needs an order number, and no column has one: name it with --column order_no=TITLE",
		"这一行需要订单号，但没有订单号列。请用 --column order_no=列名 指定")
	unknownType = reason.Define("billcheck.unknown_type",
		"{title} {cell} is not a known type: add --type {word}=payment or =refund, or --column type= if this column says something else",
		"「{title}」列的{cell}不是已知的类型。请加上 --type {word}=payment（支付）或 =refund（退款）；若该列另有含义，请加上 --column type=")
	unknownStatus = reason.Define("billcheck.unknown_status",
		"{title} {cell} is not a known status: add --status {word}=succeeded, =pending or =failed",
		"「{title}」列的{cell}不是已知的状态。请加上 --status {word}=succeeded（成功）、=pending（处理中）或 =failed（失败）")
)

// These are notes on how the files were read.
var (
	readAs = reason.Define("billcheck.read_as",
		"{table} was read as {columns}, with amounts in {unit}.",
		"{table} 按这些列读取：{columns}；金额单位为{unit}。")
	inYuan         = reason.Define("billcheck.in_yuan", "yuan", "元")
	inFen          = reason.Define("billcheck.in_fen", "fen", "分")
	takenAsRefunds = reason.Define("billcheck.taken_as_refunds",
		"{table} was taken as a list of refunds.",
		"{table} 被视为退款清单。")
	noTypeWithRefunds = reason.Define("billcheck.no_type_with_refunds",
		"{table} has no type column, so each row was taken as a payment, and its {title} as a refund.",
		"{table} 没有类型列，每行视为一笔支付，其「{title}」视为一笔退款。")
	noType = reason.Define("billcheck.no_type",
		"{table} has no type column, so rows with a refund number or a negative amount were taken as refunds, and all others as payments.",
		"{table} 没有类型列，有退款单号或金额为负的行视为退款，其余视为支付。")
	noStatus = reason.Define("billcheck.no_status",
		"{table} has no status column, so its rows were taken as succeeded.",
		"{table} 没有状态列，各行均视为成功。")
	noTime = reason.Define("billcheck.no_time",
		"{table} has no time column, so its rows were all expected in this bill.",
		"{table} 没有时间列，各行均视为应出现在这份账单中。")
	notRead       = reason.Define("billcheck.not_read", "Not read, as it has no orders: {what}.", "不含订单，未读取：{what}。")
	billOfOneKind = reason.Define("billcheck.bill_of_one_kind",
		"This bill lists only {listed}s, so no {other}s were compared.",
		"这份账单只含{listed}，因此未比对{other}。")
	ordersLackRefunds = reason.Define("billcheck.orders_lack_refunds",
		"The bill has refunds and the orders have none. To compare payments alone, add --only payments.",
		"账单中有退款，而订单中没有。如只需比对支付，请加上 --only payments。")
	daysDiffer = reason.Define("billcheck.days_differ",
		"The bill is of {bill} but the orders are of {orders}. Check that the files belong together: no order was set aside for its day.",
		"账单的日期是 {bill}，而订单的日期是 {orders}。请确认两份文件是否对应；本次没有按日期排除任何订单。")
)

// These are notes on rows.
var (
	moreLikeIt = reason.Define("billcheck.more_like_it",
		"{note} There are {count} more like it.",
		"{note}另有 {count} 处类似情况。")
	rowLeftOut = reason.Define("billcheck.row_left_out",
		"{place} was left out as {what}: {text}.",
		"{place}是{what}，已跳过：{text}。")
	repeatedHeader  = reason.Define("billcheck.repeated_header", "a repeated header", "重复的表头")
	totalsRow       = reason.Define("billcheck.totals_row", "a totals row", "合计行")
	remarkRow       = reason.Define("billcheck.remark_row", "a remark", "备注行")
	negativePayment = reason.Define("billcheck.negative_payment",
		"{place} is a payment with a negative amount, and was taken as a refund.",
		"{place}是金额为负的支付，已视为退款。")
	amountUnused = reason.Define("billcheck.amount_unused",
		"{place} was taken as a refund of {refund}, so its {title} of {amount} was not compared.",
		"{place}被视为 {refund} 的退款，其「{title}」{amount} 未参与比对。")
	placeholderTime = reason.Define("billcheck.placeholder_time",
		"{place}: {title} {cell} was taken as no time, so the {kind} was expected in this bill.",
		"{place}：「{title}」列的{cell}视为没有时间，因此这笔{kind}应出现在这份账单中。")
	carriedTaken = reason.Define("billcheck.carried_taken",
		"{place} is a payment with a refund amount of {amount}, and was taken as both the payment and its refund.",
		"{place}是带有退款金额 {amount} 的支付，已视为一笔支付和一笔退款。")
	carriedRepeats = reason.Define("billcheck.carried_repeats",
		"{place} is a payment with a refund amount of {amount}, which was taken to repeat the order's refund rows.",
		"{place}是带有退款金额 {amount} 的支付，该金额与订单的退款行相同，未重复计算。")
	carriedDiffers = reason.Define("billcheck.carried_differs",
		"{place} is a payment with a refund amount of {amount}, but the order's refund rows come to {sum}. Only those rows were compared.",
		"{place}是带有退款金额 {amount} 的支付，但该订单的退款行合计 {sum}。只比对了退款行。")
	digitsLost = reason.Define("billcheck.digits_lost",
		"{place}: {ours} looks like the bill's {theirs} with digits lost. Excel drops leading zeros and keeps only 15 digits of a number: "+
			"use the original export, or import the column as text (文本).",
		"{place}：{ours} 像是账单中的{theirs} 丢失了位数。Excel 会去掉开头的 0，且只保留 15 位数字。请使用原始导出文件，或把该列按文本导入。")
	seemsInFen = reason.Define("billcheck.seems_in_fen",
		"{place}: the amount is 100 times the bill's. If the file is in fen, add --fen.",
		"{place}：金额是账单的 100 倍。若文件以分为单位，请加上 --fen。")
	refundElsewhere = reason.Define("billcheck.refund_elsewhere",
		"{place}: refund {refund} is on order {ours}, but the bill has it on order {theirs}.",
		"{place}：退款 {refund} 记在订单 {ours} 上，而账单记在订单 {theirs} 上。")
)
