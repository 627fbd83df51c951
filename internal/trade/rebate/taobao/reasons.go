package taobao

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// What is wrong with a reply.
var (
	noContent    = reason.Define("taobao.no_content", "the reply has no {envelope}", "应答中没有 {envelope}")
	noRefundData = reason.Define("taobao.no_refund_data",
		"the refund report has no data: {reply}",
		"维权退款报表的应答中没有数据：{reply}")
	claimWithoutID = reason.Define("taobao.claim_without_id",
		"a claim has no id or no sub-order: {row}",
		"有一条维权记录缺少编号或子订单号：{row}")
	penaltyWithoutID = reason.Define("taobao.penalty_without_id",
		"a penalty has no sub-order: {row}",
		"有一条处罚记录缺少子订单号：{row}")
	tooManyPenalties = reason.Define("taobao.too_many_penalties",
		"the penalties from {start} have more than {pages} pages",
		"从 {start} 开始的处罚订单超过了 {pages} 页")
)
