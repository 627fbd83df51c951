package web

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

var (
	notDay   = reason.Define("web.not_day", "must be a day such as 2026-01-05", "必须是 2026-01-05 这样的日期")
	notMonth = reason.Define("web.not_month", "must be a month such as 2026-01", "必须是 2026-01 这样的月份")
)
