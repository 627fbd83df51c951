package tabular

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// LineOf is the entry behind [Place].
var LineOf = reason.Define("tabular.line_of", "{table} line {line}", "{table} 第 {line} 行")

// These put a message together.
var (
	theFile = reason.Define("tabular.the_file", "the file", "该文件")
	atPlace = reason.Define("tabular.at_place", "{place}: {problem}", "{place}：{problem}")
	inRow   = reason.Define("tabular.in_row",
		"{table} line {line}: {problem}",
		"{table} 第 {line} 行：{problem}")
	inCell = reason.Define("tabular.in_cell",
		"{table} line {line}: {title} {cell} {problem}",
		"{table} 第 {line} 行：「{title}」列的{cell}{problem}")
	memberOf   = reason.Define("tabular.member_of", "{file} > {member}", "{file} > {member}")
	twoClauses = reason.Define("tabular.two_clauses", "{first}; {second}", "{first}；{second}")
	either     = reason.Define("tabular.either", "{first} or {second}", "{first}或{second}")
	moreFaults = reason.Define("tabular.more_faults", "and {count} more", "另有 {count} 处错误未列出")
)

// These say what a file holds, when it is not the table that was looked for.
var (
	isEmpty   = reason.Define("tabular.is_empty", "{table} is empty", "{table}是空的")
	hasLine   = reason.Define("tabular.has_line", "{table} has {line}", "{table}的内容是{line}")
	isWebPage = reason.Define("tabular.is_web_page",
		"{table} is a web page or XML: open it in Excel or WPS and choose Save As (另存为) and .xlsx",
		"{table}是网页或 XML 文件，请用 Excel 或 WPS 打开后另存为 .xlsx")
	isPicture = reason.Define("tabular.is_picture",
		"{table} is a picture ({format}), not a table: use the original CSV or xlsx file",
		"{table}是一张 {format} 图片，不是表格，请使用原始的 CSV 或 xlsx 文件")
	isBinary = reason.Define("tabular.is_binary",
		"{table} is a binary file, not a table: use the original CSV or xlsx file",
		"{table}是二进制文件，不是表格，请使用原始的 CSV 或 xlsx 文件")
)

// These refuse a whole file.
var (
	isOldWorkbook = reason.Define("tabular.is_old_workbook",
		"this is an old .xls workbook, or one with a password: in Excel or WPS choose Save As (另存为) and .xlsx, with no password",
		"这是旧版 .xls 工作簿，或设有密码。请用 Excel 或 WPS 另存为不带密码的 .xlsx")
	isPDF = reason.Define("tabular.is_pdf",
		"this is a PDF: export the table as CSV or xlsx",
		"这是 PDF 文件，请把表格导出为 CSV 或 xlsx")
	isOtherArchive = reason.Define("tabular.is_other_archive",
		"this is a {format} archive: unpack it first",
		"这是 {format} 压缩包，请先解压")
	damagedFile = reason.Define("tabular.damaged_file",
		"the file is cut off or damaged: download or export it again",
		"文件不完整或已损坏，请重新下载或导出")
	unreadable    = reason.Define("tabular.unreadable", "cannot be read: {problem}", "无法读取：{problem}")
	nestedTooDeep = reason.Define("tabular.nested_too_deep",
		"archives are nested more than {most} deep: unpack it first",
		"压缩包嵌套超过 {most} 层，请先解压")
	tooManyTables = reason.Define("tabular.too_many_tables",
		"holds more than {most} sheets or files",
		"工作表或文件超过 {most} 个，请拆分")
	tooManyRows     = reason.Define("tabular.too_many_rows", "has more than {most} rows: split it", "超过 {most} 行，请拆分文件")
	unpacksTooLarge = reason.Define("tabular.unpacks_too_large",
		"it unpacks to more than {most} bytes",
		"解压后超过 {most} 字节")
	zipTooLarge = reason.Define("tabular.zip_too_large",
		"a zip or xlsx may be {most} MiB at most: use CSV, plain or gzip",
		"zip 或 xlsx 文件不能超过 {most} MiB，请改用 CSV（可用 gzip 压缩）")
	zipHasPassword  = reason.Define("tabular.zip_has_password", "the zip has a password: unpack it first", "压缩包设有密码，请先解压")
	zipTooManyFiles = reason.Define("tabular.zip_too_many_files", "the zip holds too many files", "压缩包内的文件过多")
	tooManyPictures = reason.Define("tabular.too_many_pictures",
		"has more than {most} MiB of pictures and styles: save the table as CSV",
		"图片和样式超过 {most} MiB，请把表格另存为 CSV")
	lineTooLong = reason.Define("tabular.line_too_long",
		"the line is longer than {most} bytes, so this is not a table",
		"这一行超过 {most} 字节，该文件不是表格")
	tooManyQuotes = reason.Define("tabular.too_many_quotes",
		"the row has too many misplaced quotation marks, so this is not a table",
		"这一行错位的引号过多，该文件不是表格")
	quoteNotClosed = reason.Define("tabular.quote_not_closed",
		"a quotation mark opens here and is never closed: remove it, or export the file again if it is cut off",
		"此处的引号没有闭合。请删除该引号；若文件不完整，请重新导出")
	columnRepeated = reason.Define("tabular.column_repeated",
		"columns {first} and {second} are both called {title}: rename or remove one",
		"第 {first} 列和第 {second} 列都叫{title}，请改名或删除其中一列")
	columnMissing = reason.Define("tabular.column_missing", "the column {titles} is missing", "缺少「{titles}」列")
)

// These say what is wrong with the structure of a workbook.
var (
	damagedWorkbook = reason.Define("tabular.damaged_workbook",
		"the workbook is damaged ({problem}): export it as CSV, or open it in Excel or WPS, check that every row is there, and save it again as .xlsx",
		"工作簿已损坏（{problem}）。请导出为 CSV；或用 Excel 或 WPS 打开，确认没有缺行后另存为 .xlsx")
	endsEarly    = reason.Define("tabular.ends_early", "unexpected EOF", "内容提前结束")
	badXML       = reason.Define("tabular.bad_xml", "bad XML: {problem}", "XML 有误：{problem}")
	partMissing  = reason.Define("tabular.part_missing", "{part} is missing", "缺少 {part}")
	notARow      = reason.Define("tabular.not_a_row", "<{element}> stands among the rows", "行之间夹有 <{element}>")
	sheetMissing = reason.Define("tabular.sheet_missing", "the sheet is missing", "缺少该工作表")
	notAWorkbook = reason.Define("tabular.not_a_workbook", "it is another kind of Office file", "这是其他类型的 Office 文件")
	noSheets     = reason.Define("tabular.no_sheets", "it has no sheets", "没有任何工作表")
	rowTooLarge  = reason.Define("tabular.row_too_large",
		"more than {most} bytes of text in one row",
		"一行的文字超过 {most} 字节")
	cellHasNoColumn = reason.Define("tabular.cell_has_no_column", "a cell has no column, but {place}", "单元格的位置{place}无效")
	cellsOverlap    = reason.Define("tabular.cells_overlap", "two cells stand in one place", "两个单元格的位置相同")
	textMissing     = reason.Define("tabular.text_missing",
		"a cell refers to text {number}, which the workbook lacks",
		"单元格引用的文本{number}不存在")
	deepXML  = reason.Define("tabular.deep_xml", "XML nested more than {most} deep", "XML 嵌套超过 {most} 层")
	largeXML = reason.Define("tabular.large_xml",
		"more than {most} MiB of XML in one place",
		"单处 XML 超过 {most} MiB")
)

// These are faults of a row.
var (
	cellIsEmpty  = reason.Define("tabular.cell_is_empty", "{title} is empty", "「{title}」列为空")
	tooManyCells = reason.Define("tabular.too_many_cells",
		"the row has {cells} cells and the header {columns}: a cell holds a separator without quotes around it, or a column has no title",
		"这一行有 {cells} 格，表头只有 {columns} 列：可能是某格含有分隔符却没加引号，或某列没有标题")
	rowCutOff = reason.Define("tabular.row_cut_off",
		"the file is cut off: it ends after {cells} of this row's {columns} cells; download or export it again",
		"文件不完整：这一行应有 {columns} 格，到第 {cells} 格就结束了。请重新下载或导出")
)

// These continue the text of a cell.
var (
	notAnAmount    = reason.Define("tabular.not_an_amount", "is not an amount", "不是金额")
	tooFine        = reason.Define("tabular.too_fine", "has too many decimal places", "小数位数过多")
	fractionOfFen  = reason.Define("tabular.fraction_of_fen", "has a fraction of a fen", "含有不足一分的零头")
	amountTooLarge = reason.Define("tabular.amount_too_large", "is too large", "过大")
	strayComma     = reason.Define("tabular.stray_comma",
		"has a comma that does not mark thousands: write amounts as 1200.50",
		"中的逗号不是千位分隔符，金额请写成 1200.50 的形式")
	ambiguousAmount = reason.Define("tabular.ambiguous_amount",
		"could be thousands or a fraction: write amounts as 1200.50",
		"分不清是千位还是小数，金额请写成 1200.50 的形式")
	yuanAmongFen = reason.Define("tabular.yuan_among_fen", "is in yuan, but the column is in fen", "以元为单位，但该列的单位是分")
	notATime     = reason.Define("tabular.not_a_time",
		"is not a time: write it as 2024-01-31 18:30:00",
		"不是时间，请写成 2024-01-31 18:30:00 的形式")
	dayOrMonth = reason.Define("tabular.day_or_month",
		"could be day first or month first: write it as 2024-01-31 18:30:00",
		"分不清日和月，请写成 2024-01-31 18:30:00 的形式")
	idTooLong = reason.Define("tabular.id_too_long", "is longer than {most} bytes", "超过 {most} 字节")
	garbled   = reason.Define("tabular.garbled",
		"has unreadable characters: save the file as CSV UTF-8 or xlsx",
		"含有乱码，请把文件另存为 CSV UTF-8 或 xlsx")
	spreadsheetError = reason.Define("tabular.spreadsheet_error",
		"is a spreadsheet error, not a number",
		"是表格软件的错误值，不是单号")
	lostDigits = reason.Define("tabular.lost_digits",
		"has lost digits: Excel turned it into scientific notation. Use the original export, or import this column into Excel as text (文本)",
		"已被 Excel 转成科学记数法，丢失了位数。请使用原始导出文件，或在 Excel 中把该列按文本导入")
)
