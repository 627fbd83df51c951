package idempotency

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Why a request is not taken for a repeat of an earlier one.
var (
	referenceUsed = reason.Define("idempotency.reference_used",
		"reference {reference} was already used with a different {field}; look at that record, or use a new reference",
		"业务单号{reference}已提交过，且{field}与本次不同。请先查看已有记录；如是另一笔业务，请重新发起")
)
