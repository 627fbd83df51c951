package jd

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Why a call brought no rows.
var (
	notAnOrderNumber = reason.Define("jd.not_an_order_number", "{number} is not an order number of JD's", "{number}不是京东的订单号")
	noResult         = reason.Define("jd.no_result", "the reply has no result: {reply}", "应答中没有查询结果：{reply}")
)
