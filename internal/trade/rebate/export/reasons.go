package export

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// These refuse a whole file.
var (
	taobaoUnion = reason.Define("export.taobao_union", "Taobao Union", "淘宝联盟")
	jdUnion     = reason.Define("export.jd_union", "JD Union", "京东联盟")
	busy        = reason.Define("export.busy",
		"another large export is being imported; send this one again later",
		"正在导入另一份大报表，请稍后再上传")
	noReport = reason.Define("export.no_report",
		"no order report of {network} was found: it needs a header with {order_titles} and {own_titles}. {found}",
		"没有找到{network}的订单报表：表头须有「{order_titles}」和「{own_titles}」。{found}")
	ofOtherNetwork = reason.Define("export.of_other_network",
		"this is an export of {network}: send it with network={code}",
		"这是{network}的报表，请把联盟改选为{network}（network={code}）")
	secondHeader = reason.Define("export.second_header",
		"a second header has other columns: import the two reports separately",
		"这里出现了列不相同的另一个表头，请把两份报表分开导入")
	tooManyRows = reason.Define("export.too_many_rows",
		"has more than {most} rows: export a shorter period",
		"超过 {most} 行，请缩短导出的时间范围")
	tooMuchText = reason.Define("export.too_much_text",
		"has more than {most} MiB of titles and ids: export a shorter period",
		"商品标题和编号超过 {most} MiB，请缩短导出的时间范围")
	roundedByExcel = reason.Define("export.rounded_by_excel",
		"the long order numbers end in zeros, as {example} does: Excel keeps only 15 digits. Use the original export",
		"长订单号的末尾都是 0（如 {example}），因为 Excel 只保留 15 位数字。请使用原始导出文件")
	orderTooLarge = reason.Define("export.order_too_large",
		"order {order} has more than {most} rows: check the column of order numbers",
		"订单 {order} 超过 {most} 行，请检查订单号列")
)

// These are faults of a row, or continue the text of its cell.
var (
	settledWithout = reason.Define("export.settled_without",
		"the row is settled, but has no {title}",
		"这一行已结算，但没有「{title}」")
	notOrderNumber    = reason.Define("export.not_order_number", "is not an order number", "不是订单号")
	unknownStatus     = reason.Define("export.unknown_status", "is not a known status", "不是已知的状态")
	formattedAsNumber = reason.Define("export.formatted_as_number",
		"has been formatted as a number: use the original export, or format this column as text (文本)",
		"被设成了数字格式。请使用原始导出文件，或把该列设为文本")
	amountOutOfRange = reason.Define("export.amount_out_of_range", "must be from 0 to {most}", "必须在 0 到 {most} 元之间")
)
