package importer

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// These refuse a file, or stop an import.
var (
	unknownKind = reason.Define("importer.unknown_kind",
		"{kind} is not a kind of file that can be imported",
		"{kind}不是可以导入的文件类型")
	noHeader = reason.Define("importer.no_header",
		"has no header with the columns of {kind}, which are {columns}. {found}",
		"没有找到{kind}数据的表头，必需的列是 {columns}。{found}")
	headerLacks = reason.Define("importer.header_lacks",
		"the header lacks {columns}. {found}",
		"表头缺少 {columns}。{found}")
	justWritten = reason.Define("importer.just_written",
		"{place} has just been written with another {field}",
		"{place}刚被另一次导入写入，且 {field} 不同")
	stopped = reason.Define("importer.stopped",
		"stopped after {imported} of {rows} rows; run the same command again to finish: {problem}",
		"共 {rows} 行，导入 {imported} 行后中断，再次运行同一命令即可继续：{problem}")
)

// These are faults of a row.
var (
	inColumn = reason.Define("importer.in_column",
		"{table} line {line}: {title} {problem}",
		"{table} 第 {line} 行：「{title}」列{problem}")
	needsColumn = reason.Define("importer.needs_column", "this row needs the column {title}", "这一行需要「{title}」列")
	sumTooLarge = reason.Define("importer.sum_too_large", "the file's total is too large", "文件的合计金额过大")
)

// These continue the title of any column, or the text of its cell.
var (
	valueNeeded = reason.Define("importer.value_needed", "stands for nothing, and a value is needed", "表示空值，但此处必须填写")
	tooLong     = reason.Define("importer.too_long", "is longer than {most} characters", "超过 {most} 个字")
	invisible   = reason.Define("importer.invisible",
		"must not hold invisible characters, or begin or end with a space",
		"不能含有不可见字符，首尾也不能有空格")
	formattedAsAmount = reason.Define("importer.formatted_as_amount",
		"has been formatted as an amount: export this column as text, or if it is right, write ' before it",
		"被设成了金额格式。请把该列按文本导出；若确实如此，请在前面加上 '")
	garbled = reason.Define("importer.garbled",
		"has unreadable characters: save the file as CSV UTF-8 or xlsx",
		"含有乱码，请把文件另存为 CSV UTF-8 或 xlsx")
	runsOn = reason.Define("importer.runs_on",
		"starts with a quotation mark, and so has taken in the rows below: remove the mark",
		"以引号开头，把下面几行也包含了进来，请删除该引号")
	roundedByExcel = reason.Define("importer.rounded_by_excel",
		"has only zeros after the 15th digit, in every row: Excel has taken it for a number. "+
			"Use the original export, or import this column into Excel as text (文本)",
		"每一行第 15 位之后都是 0，已被 Excel 当作数字处理。请使用原始导出文件，或在 Excel 中把该列按文本导入")
	negative    = reason.Define("importer.negative", "is negative", "是负数")
	notPositive = reason.Define("importer.not_positive", "must be more than 0", "必须大于 0")
	tooLarge    = reason.Define("importer.too_large", "is too large", "过大")
	unitMissing = reason.Define("importer.unit_missing",
		"has no unit, in a file that says {unit}: end the column's title with _yuan (元) or _fen (分)",
		"没有单位，而文件中写有{unit}。请在列名后加上（元）或（分）")
	splitAmount = reason.Define("importer.split_amount",
		"and the next cell look like one amount with an unquoted comma: write amounts as 1200.50",
		"和下一格像是被逗号拆开的同一个金额，金额请写成 1200.50 的形式")
	notWholePoints = reason.Define("importer.not_whole_points", "is not a whole number of points", "不是整数积分")
	inFuture       = reason.Define("importer.in_future",
		"is in the future; a time without an offset is read as Beijing time",
		"晚于当前时间；不带时区的时间按北京时间处理")
	noneOf       = reason.Define("importer.none_of", "is none of {words}", "不是以下之一：{words}")
	totalDiffers = reason.Define("importer.total_differs",
		"is a total, but the rows above add up to {sum}: a row is missing, or this one is out of date",
		"是合计，但以上各行之和是 {sum}：可能缺行，或合计没有更新")
	repeatsRow  = reason.Define("importer.repeats_row", "repeats {place}", "与 {place}重复")
	repeatsLine = reason.Define("importer.repeats_line", "repeats line {line}", "与第 {line} 行重复")
	usedByOther = reason.Define("importer.used_by_other",
		"is already used by a record that did not come from a file like this",
		"的值已被一条并非由此类文件导入的记录占用")
	differsFromBooks = reason.Define("importer.differs_from_books",
		"differs from what the books already have for this row; an import never changes a record",
		"与此前导入的这一行不同；导入不会修改已有记录")
)
