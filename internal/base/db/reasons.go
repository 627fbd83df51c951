package db

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

var (
	tooManyWaiting = reason.Define("db.too_many_waiting",
		"too many requests are waiting for the database; retry under the same reference",
		"等待数据库的请求过多，请稍后用同一业务单号重试")
	foreignCursor = reason.Define("db.foreign_cursor",
		"does not belong to this list: send it unchanged, with the filters and order of the first page",
		"不属于这个列表：请原样传回，并保持与第一页相同的筛选条件和排序")
)
