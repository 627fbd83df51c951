package debt

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// The package's reasons.
var (
	importedCause = reason.Define("debt.imported", "imported", "从原系统导入")
	exceedsDebt   = reason.Define("debt.exceeded",
		"only {open} of debt {debt} is open",
		"欠款 {debt} 仅剩 {open} 可还款或核销，请改小金额")
	writeOffReversed = reason.Define("debt.write_off_reversed",
		"the debtor never had this money: they had written off their own claim to it",
		"欠款方从未收到这笔钱：其此前已核销了自己对该款项的债权")
)
