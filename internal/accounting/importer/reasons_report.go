package importer

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// These name the kinds of file.
var (
	kindBalances = reason.Define("importer.kind_balances", "balances", "余额")
	kindHolds    = reason.Define("importer.kind_holds", "holds", "冻结")
	kindLeaders  = reason.Define("importer.kind_leaders", "leaders", "团长")
	kindDebts    = reason.Define("importer.kind_debts", "debts", "欠款")
	kindPayments = reason.Define("importer.kind_payments", "payments", "支付")
	kindOrders   = reason.Define("importer.kind_orders", "orders", "订单")
)

// These name control totals. Their English is in the JSON report, so it never changes.
var (
	totalAvailable          = reason.Define("importer.total_available", "{type} available", "{type}（可用）")
	totalFrozen             = reason.Define("importer.total_frozen", "{type} frozen", "{type}（冻结）")
	totalPaid               = reason.Define("importer.total_paid", "{account} paid", "{account} 实付")
	totalRefunded           = reason.Define("importer.total_refunded", "{account} refunded", "{account} 已退款")
	totalWalletPaid         = reason.Define("importer.total_wallet_paid", "wallet paid", "钱包实付")
	totalWalletRefunded     = reason.Define("importer.total_wallet_refunded", "wallet refunded", "钱包已退款")
	totalOwedToPlatform     = reason.Define("importer.total_owed_to_platform", "owed to the platform", "欠平台")
	totalOwedByPlatform     = reason.Define("importer.total_owed_by_platform", "owed by the platform", "平台所欠")
	totalOwedBetweenLeaders = reason.Define("importer.total_owed_between_leaders", "owed between leaders", "团长之间的欠款")
	totalUnpaidSuppliers    = reason.Define("importer.total_unpaid_suppliers", "unpaid to suppliers", "待付供货团长")
	totalUnpaidHelpers      = reason.Define("importer.total_unpaid_helpers", "unpaid to helpers", "待付帮卖团长")
	totalUnpaidInviters     = reason.Define("importer.total_unpaid_inviters", "unpaid to inviters", "待付邀请人")
	totalSubsidies          = reason.Define("importer.total_subsidies", "subsidies to send", "待发起的补差")
)

// These are the lines of the report.
var (
	reportHeading = reason.Define("importer.report_heading",
		"{file}: {kind} for the application {application}",
		"{file}：接入方 {application} 的{kind}数据")
	reportRows = reason.Define("importer.report_rows",
		"Rows: {rows} ({new} new, {present} already imported, {bad} bad)",
		"共 {rows} 行：新增 {new} 行，此前已导入 {present} 行，有误 {bad} 行")
	reportNote     = reason.Define("importer.report_note", "Note: {note}", "说明：{note}")
	headingTotal   = reason.Define("importer.heading_total", "Control total", "控制总数")
	headingRows    = reason.Define("importer.heading_rows", "Rows", "行数")
	headingSum     = reason.Define("importer.heading_sum", "Sum", "合计")
	outcomeBadRows = reason.Define("importer.outcome_bad_rows",
		"Nothing was imported. Mend the bad rows above, and run it again.",
		"未导入任何数据。请改正上面有误的行，再重新运行。")
	outcomeDryRun = reason.Define("importer.outcome_dry_run",
		"Dry run: the file is sound, and nothing was imported.",
		"试运行：文件没有问题，未导入任何数据。")
	outcomeNothingNew = reason.Define("importer.outcome_nothing_new", "There was nothing new to import.", "没有需要导入的新数据。")
	outcomeImported   = reason.Define("importer.outcome_imported", "Imported: {count}.", "已导入 {count} 行。")
)

// These are its notes.
var (
	noKeyYet = reason.Define("importer.no_key_yet",
		"There is no API key yet. The first that 'zhangfang key create NAME' makes will reach these records, whatever its name.",
		"还没有 API 密钥。用“zhangfang key create 名称”创建的第一个密钥即可访问这些记录，名称不限。")
	noKeyOfName = reason.Define("importer.no_key_of_name",
		"There is no API key yet. 'zhangfang key create {name}' makes one that reaches these records.",
		"还没有 API 密钥。运行“zhangfang key create {name}”，创建的密钥即可访问这些记录。")
	tableLeftOut = reason.Define("importer.table_left_out",
		"{table} was left out: it has no header of {kind}.",
		"{table} 没有{kind}数据的表头，已跳过。")
	columnsNotRead = reason.Define("importer.columns_not_read",
		"{table}: these columns were not read: {titles}.",
		"{table}：这些列未读取：{titles}。")
	totalsLeftOut = reason.Define("importer.totals_left_out",
		"{place} was left out as a row of totals, since it starts with {text}.",
		"{place}以{text}开头，视为合计行，已跳过。")
)
