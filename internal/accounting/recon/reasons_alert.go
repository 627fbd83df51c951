package recon

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// These are the messages of alerts.
var (
	ofBills = reason.Define("recon.of_bills",
		"Merchant account {account}, bills of {day}: {problem}",
		"商户账户 {account} 在 {day} 的账单：{problem}")
	billLate = reason.Define("recon.bill_late",
		"The {bill} of {account} for {day} is late: {problem}",
		"商户账户 {account} 在 {day} 的{bill}迟迟未能取得：{problem}")
	billUnreadable = reason.Define("recon.bill_unreadable",
		"The {bill} of {account} for {day} cannot be read, so it is not checked ({problem}). The file is kept in run {run}. "+
			"Please report its layout, and rerun once it can be read. Other days' unreadable bills raise no further alert.",
		"商户账户 {account} 在 {day} 的{bill}无法识别，未核对（{problem}）。文件已保存在对账记录 {run} 中。请向开发者反馈其格式，待支持后重新对账。其他日期的同类账单不再告警。")
	feeAccountUnknown = reason.Define("recon.fee_account_unknown",
		"WeChat Pay has a fee account for {account}, and the settings have none. If that account pays the fees of payments, the platform now bears them twice: "+
			"set fee_account_since to when it began to, and rerun the reconciliations since then.",
		"商户账户 {account} 在微信支付已有手续费账户，但配置中没有。若交易手续费由该账户扣收，平台目前会重复承担：请将 fee_account_since 设为开始扣收的时间，并对此后各日重新对账。")
	feeAccountAbsent = reason.Define("recon.fee_account_absent",
		"WeChat Pay has no fee account for {account}, so it takes its fees from the payments, and holds less of each order than the books say. "+
			"Remove fee_account_since, and rerun the reconciliations since then.",
		"商户账户 {account} 在微信支付没有手续费账户，手续费从交易款中扣收，每笔订单的实际冻结金额低于账面。请删除 fee_account_since，并对此后各日重新对账。")
	feeAccountLow = reason.Define("recon.fee_account_low",
		"The balance of the fee account of {account} is {balance} {when}. {consequence}",
		"商户账户 {account} 的手续费账户{when}余额为 {balance}。{consequence}")
	asOfNow    = reason.Define("recon.as_of_now", "now", "当前")
	asOfDayEnd = reason.Define("recon.as_of_day_end", "at the end of {day}", "在 {day} 的日终")
	topItUp    = reason.Define("recon.top_it_up",
		"Top it up: under {floor} WeChat Pay stops settling payments, and no share can be paid.",
		"请及时充值：低于 {floor} 时微信支付会停止结算，分账也无法进行。")
	settlementStopped = reason.Define("recon.settlement_stopped",
		"Under {floor} WeChat Pay settles no payment. Shares wait until an hour after a top-up.",
		"低于 {floor} 时微信支付不再结算，请立即充值；分账要到充值一小时后才能继续。")
	noSupplierBalance = reason.Define("recon.no_supplier_balance",
		"WeChat Pay gives no balance of sub-merchant {sub_merchant} for {day}, so its money is not checked: {problem}. "+
			"GET /v1/supplier-days?status=unavailable lists all such days.",
		"微信支付未返回二级商户 {sub_merchant} 在 {day} 的日终余额，其资金未核对：{problem}。在二级商户资金列表中按“无法获取”筛选，可查看所有这样的日期。")
	supplierBalancesLate = reason.Define("recon.supplier_balances_late",
		"The suppliers' balances of {account} for {day} are late: {problem}",
		"商户账户 {account} 在 {day} 的二级商户日终余额迟迟未能取得：{problem}")
)
