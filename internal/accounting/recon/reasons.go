package recon

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

var (
	ofBills = reason.Define("recon.of_bills",
		"Merchant account {account}, bills of {day}: {problem}",
		"商户账户 {account} 在 {day} 的账单：{problem}")
)
