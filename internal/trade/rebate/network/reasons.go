package network

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Why a call to a network brought nothing.
var (
	callFailed    = reason.Define("network.call_failed", "{method}: {problem}", "调用 {method} 失败：{problem}")
	limitedFor    = reason.Define("network.limited_for", "rate limited for {wait}: {message}", "联盟限流 {wait}：{message}")
	limitedForDay = reason.Define("network.limited_for_day",
		"rate limited until the next day: {message}",
		"联盟限流至次日：{message}")
	notJSON = reason.Define("network.not_json",
		"the reply, with status {status}, is not JSON",
		"应答不是 JSON，HTTP 状态码为 {status}")
	rowWithoutID = reason.Define("network.row_without_id",
		"a row has no id or no order number: {row}",
		"有一条记录缺少子订单号或订单号：{row}")
)

// What both networks' clients report.
var (
	ErrorCode    = reason.Define("network.error_code", "code {code}, {message}", "错误码 {code}，{message}")
	TooManyPages = reason.Define("network.too_many_pages",
		"the window from {start} has more than {pages} pages",
		"从 {start} 开始的时段超过了 {pages} 页")
)

// Why a row was not understood.
var (
	notAnAmount = reason.Define("network.not_an_amount",
		"{field} {value} is not a usable amount",
		"{field} 的值{value}不是有效的金额")
	notATime   = reason.Define("network.not_a_time", "{field} {value} is not a time", "{field} 的值{value}不是有效的时间")
	notAStatus = reason.Define("network.not_a_status",
		"{field} {value} is not a known status",
		"{field} 的值{value}是未知的状态")
)
