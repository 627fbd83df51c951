package report

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

var (
	noSuchMoney = reason.Define("report.no_such_money",
		"no money goes by the number or reference {name}",
		"没有单号或业务单号为{name}的资金记录，请核对后重试")
	notAFilter = reason.Define("report.not_a_filter",
		"is no filter of the {report} report. {filters}",
		"不是 {report} 报表的筛选条件。{filters}")
	onlyMonth    = reason.Define("report.only_month", "Its one filter is month.", "该报表只能按月份筛选。")
	filtersAre   = reason.Define("report.filters_are", "Its filters are {filters}.", "可用的筛选条件：{filters}。")
	sinceTooLate = reason.Define("report.since_too_late",
		"must be before {until}, and at least {delay} ago",
		"必须早于{until}，且距现在至少 {delay}")
	notMidnight = reason.Define("report.not_midnight",
		"must be a midnight in Beijing, since the {report} report adds up whole days",
		"必须是北京时间零点，因为 {report} 报表按整天汇总")
	dayNotClosed = reason.Define("report.day_not_closed",
		"{day} is not closed yet; a day is closed about ten minutes after its end",
		"{day} 尚未日结。每天结束约十分钟后会自动日结，请届时再试")
	noSubject = reason.Define("report.no_subject",
		"the account {account} has no subject; give it one under [subjects] in the configuration",
		"账户 {account} 没有对应的会计科目，请在配置文件的 [subjects] 中指定")
	voucherPeriod = reason.Define("report.voucher_period",
		"must be day or month: a voucher belongs to one accounting period",
		"只能是按日或按月：一张凭证只属于一个会计期间")
	needsWholeMonths = reason.Define("report.needs_whole_months",
		"is month, which needs whole months: give month, or use by=day",
		"为按月时，时间范围必须是整月。请选择月份，或改为按日")
	voucherNotClosed = reason.Define("report.voucher_not_closed",
		"vouchers are made from closed days, and {day} is not closed yet",
		"凭证只能按已日结的日期生成，而 {day} 尚未日结")
)
