package union

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// Refusals of an order that its network could not have.
var (
	claimsOnlyAtTaobao = reason.Define("sandbox.claims_only_at_taobao",
		"exist only at Taobao: JD lowers the row's commission",
		"仅淘宝联盟有，京东联盟是直接调低该行的佣金")
	penaltiesOnlyAtTaobao = reason.Define("sandbox.penalties_only_at_taobao",
		"exist only at Taobao: JD changes the row's valid_code",
		"仅淘宝联盟有，京东联盟是修改该行的 valid_code")
	onlyAtJD   = reason.Define("sandbox.only_at_jd", "exists only at JD", "仅京东联盟有")
	unknownRow = reason.Define("sandbox.unknown_row",
		"name the row {row}, which Taobao does not have",
		"所指的订单行{row}在淘宝联盟不存在")
)
