package report

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

var (
	noSuchMoney = reason.Define("report.no_such_money",
		"no money goes by the number or reference {name}",
		"没有单号或业务单号为{name}的资金记录，请核对后重试")
)
