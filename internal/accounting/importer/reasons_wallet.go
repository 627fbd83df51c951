package importer

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// These continue a column or a cell about accounts, holds and debts.
var (
	mayIncludeFrozen = reason.Define("importer.may_include_frozen",
		"may or may not include what is frozen: title the column available (可用余额), and leave frozen money out of it",
		"无法确定是否包含冻结金额。请把列名改为“可用余额”，且不要计入冻结金额")
	secondAccount = reason.Define("importer.second_account",
		"{reference} would be a second {type} account of {owner}, beside {usual}",
		"的{reference}会成为{owner}的第二个{type}账户，已有的是{usual}")
	accountClosed = reason.Define("importer.account_closed",
		"{owner} has closed their {type} account",
		"的{owner}已注销{type}账户")
	holdsImported = reason.Define("importer.holds_imported",
		"would count twice: this account's holds have been imported",
		"会重复计算：该账户的冻结记录已经导入")
	frozenImported = reason.Define("importer.frozen_imported",
		"would count twice: the frozen money of {owner} came with the balances, as hold {hold}",
		"会重复计算：{owner}的冻结金额已随余额导入，冻结单号为 {hold}")
	notOfMoney      = reason.Define("importer.not_of_money", "is not an account of money", "不是资金账户")
	severalAccounts = reason.Define("importer.several_accounts",
		"{owner} has {count} {type} accounts: add the column account, with the reference of the one that is meant",
		"的{owner}有 {count} 个{type}账户。请增加 account 列，填写所指账户的业务单号")
	notOwnersAccount = reason.Define("importer.not_owners_account",
		"{reference} is not a {type} account of {owner}: import the balances first",
		"的{reference}不是{owner}的{type}账户，请先导入余额")
	noAccount = reason.Define("importer.no_account",
		"{owner} has no {type} account: import the balances first, with a row of 0 if need be",
		"的{owner}没有{type}账户。请先导入余额，必要时加一行余额为 0 的记录")
	referenceTaken = reason.Define("importer.reference_taken",
		"leads to a reference that an account of another owner or type has",
		"对应的业务单号已被其他户主或类型的账户占用")
	ownDebtor = reason.Define("importer.own_debtor", "is also the debtor", "与欠款方相同")
)
