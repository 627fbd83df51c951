package recon

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// These name the kinds of bill.
var (
	theBill          = reason.Define("recon.the_bill", "the {bill}", "收到的{bill}")
	tradeBill        = reason.Define("recon.trade_bill", "trade bill", "交易账单")
	fundsBill        = reason.Define("recon.funds_bill", "funds bill", "资金账单")
	operationBill    = reason.Define("recon.operation_bill", "operation bill", "运营账户账单")
	feesBill         = reason.Define("recon.fees_bill", "fees bill", "手续费账户账单")
	sharingBill      = reason.Define("recon.sharing_bill", "sharing bill", "分账账单")
	subMerchantsBill = reason.Define("recon.sub_merchants_bill", "sub_funds bill", "二级商户资金账单")
)

// These refuse a file that is not the bill that it is taken for.
var (
	ofOtherDay = reason.Define("recon.of_other_day",
		"is of {found}, not of {day}: bring that day's bill",
		"这份文件是 {found} 的账单，不是 {day} 的。请改选账单日期，或上传 {day} 的账单")
	ofSeveralDays = reason.Define("recon.of_several_days",
		"is of {found}, not of {day} alone: bring each day's bill by itself",
		"这份文件包含 {found} 的明细，不只是 {day} 一天的。请按天分别上传")
	ofOtherChannel = reason.Define("recon.of_other_channel",
		"is from {found}, and {account} is an account at {channel}",
		"这份文件是{found}的账单，而商户账户 {account} 属于{channel}。请改选商户账户")
	ofOtherMerchant = reason.Define("recon.of_other_merchant",
		"is for merchant {found}, and {account} is merchant {merchant}",
		"这份文件是商户号 {found} 的账单，而商户账户 {account} 的商户号是 {merchant}。请改选商户账户，或上传该商户号的账单")
	listsOtherAccount = reason.Define("recon.lists_other_account",
		"lists {type} {record} of merchant account {owner}, so it is not a bill of {account}",
		"文件中的{type} {record} 属于商户账户 {owner}，所以这不是 {account} 的账单。请改选商户账户")
	ofBasicAccount = reason.Define("recon.of_basic_account",
		"lists payment {payment}, so it is of the basic account: upload it as the funds bill",
		"文件中有支付 {payment}，说明这是基本账户的账单。请把账单类型改为资金账单")
	takenThatDay = reason.Define("recon.taken_that_day",
		"is the file that was taken for that day's {bill}: bring the right file for each",
		"这份文件已用作当日的{bill}，请为每类账单上传各自的文件")
	takenElsewhere = reason.Define("recon.taken_elsewhere",
		"is the file that was taken for the {bill} of {account} for {day}: bring the right file for each",
		"这份文件已用作商户账户 {account} 在 {day} 的{bill}，请上传对应的文件")
	nothingInCommon = reason.Define("recon.nothing_in_common",
		"has no line in common with the one that the channel gave for {account} on {day}, so it is another account's",
		"这份文件与渠道提供的 {account} 在 {day} 的账单没有一行相同，应属于其他商户账户")
	openingDiffers = reason.Define("recon.opening_differs",
		"opens at {opening}, the bill of {day} closed at {closing}, and it lists no record of {account}: it is another account's, or that earlier bill is wrong",
		"期初余额是 {opening}，而 {day} 账单的期末余额是 {closing}，文件中也没有 {account} 的任何记录。它属于其他商户账户，或此前那份账单有误")
	listsOneKind = reason.Define("recon.lists_one_kind",
		"lists only {kind}s: bring the full bill (ALL, 全部)",
		"这份文件只含{kind}，请上传类型为“全部”（ALL）的账单")
	namesOnlyPlatform = reason.Define("recon.names_only_platform",
		"names only the platform, merchant {merchant}, and no sub-merchant",
		"文件中只有平台自己的商户号 {merchant}，没有二级商户")
	ofOtherPlatform = reason.Define("recon.of_other_platform",
		"lists none of the sub-merchants of {account}: bring that platform's bill",
		"文件中没有 {account} 的任何二级商户，请上传该平台的账单")
	fileTooLarge = reason.Define("recon.file_too_large",
		"a bill may be {most} MiB at most: compress it with gzip",
		"账单文件不能超过 {most} MiB，请先用 gzip 压缩")
)

// These refuse a request about a bill or a recovery.
var (
	notADay         = reason.Define("recon.not_a_day", "must be a day such as 2026-01-05", "必须是 2026-01-05 这样的日期")
	dayNotOver      = reason.Define("recon.day_not_over", "must be a day that is over", "必须是已经结束的一天")
	notAccountsKind = reason.Define("recon.not_accounts_kind",
		"must be one of {account}'s: {bills}",
		"必须是商户账户 {account} 在当日应有的账单之一：{bills}")
	noSuchBill = reason.Define("recon.no_such_bill",
		"merchant account {account} has no {bill}",
		"商户账户 {account} 没有{bill}")
	hasNoFile = reason.Define("recon.has_no_file",
		"the {bill} is {status}, and has no file",
		"{bill}的状态是“{status}”，没有文件")
	noSuchFile = reason.Define("recon.no_such_file",
		"the {bill} has never had a file with that sha256",
		"{bill}从未有过该 sha256 对应的文件")
	needNotWaive = reason.Define("recon.need_not_waive",
		"nothing waits for the {bill}, so it need not be waived",
		"余额比对和日结不等待{bill}，无需放弃")
	alreadyChecked = reason.Define("recon.already_checked",
		"the {bill} has been checked; upload another to replace it",
		"{bill}已核对，不能放弃；如需更换，请上传新的文件")
	checkUnfinished = reason.Define("recon.check_unfinished",
		"the check of the {bill} of {account} for {day} has not finished; wait for it, or run the job reconcile",
		"商户账户 {account} 在 {day} 的{bill}尚未核对完毕。请稍候，或立即运行对账任务（reconcile）")
	recoveryUnresolved = reason.Define("recon.recovery_unresolved",
		"{count} discrepancies that were found since the restore are not resolved",
		"恢复备份后发现的差异还有 {count} 条未处理，请先处理")
	recoveryUnchecked = reason.Define("recon.recovery_unchecked",
		"the bills of {count} merchant accounts have not been checked up to {day}; that day's come the next morning",
		"还有 {count} 个商户账户的账单没有核对到 {day}；当日的账单要到次日上午才有")
)
