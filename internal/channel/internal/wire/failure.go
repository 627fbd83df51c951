package wire

import (
	"cmp"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Failure returns a channel's word for why something has failed, or else its state. A code that it knows gets its meaning.
func Failure(said, state string) reason.Reason {
	code := cmp.Or(Clean(said), state)
	if meaning, known := failures[code]; known {
		return meaning
	}
	return reason.Text(code)
}

// failures has the codes that come without a message. English keeps the code alone, which callers compare.
var failures = map[string]reason.Reason{
	"CLOSED":                          reason.Define("failure.closed", "CLOSED", "渠道已关闭该单（CLOSED）").With(),
	"TRADE_CLOSED":                    reason.Define("failure.trade_closed", "TRADE_CLOSED", "交易已关闭（TRADE_CLOSED）").With(),
	"ABNORMAL":                        reason.Define("failure.abnormal", "ABNORMAL", "退款异常，未能退到付款人（ABNORMAL）").With(),
	"CANCELLED":                       reason.Define("failure.cancelled", "CANCELLED", "已撤销（CANCELLED）").With(),
	"FAIL":                            reason.Define("failure.fail", "FAIL", "渠道处理失败（FAIL）").With(),
	"FAILED":                          reason.Define("failure.failed", "FAILED", "渠道处理失败（FAILED）").With(),
	"PAYERROR":                        reason.Define("failure.payerror", "PAYERROR", "支付失败（PAYERROR）").With(),
	"REFUND":                          reason.Define("failure.refund", "REFUND", "款项已退回（REFUND）").With(),
	"ACCOUNT_ABNORMAL":                reason.Define("failure.account_abnormal", "ACCOUNT_ABNORMAL", "接收方账户异常（ACCOUNT_ABNORMAL）").With(),
	"NO_RELATION":                     reason.Define("failure.no_relation", "NO_RELATION", "分账关系已解除（NO_RELATION）").With(),
	"NO_AUTH":                         reason.Define("failure.no_auth", "NO_AUTH", "分账权限已解除（NO_AUTH）").With(),
	"RECEIVER_HIGH_RISK":              reason.Define("failure.receiver_high_risk", "RECEIVER_HIGH_RISK", "接收方被判定为高风险（RECEIVER_HIGH_RISK）").With(),
	"RECEIVER_REAL_NAME_NOT_VERIFIED": reason.Define("failure.receiver_real_name_not_verified", "RECEIVER_REAL_NAME_NOT_VERIFIED", "接收方未实名认证（RECEIVER_REAL_NAME_NOT_VERIFIED）").With(),
	"RECEIVER_RECEIPT_LIMIT":          reason.Define("failure.receiver_receipt_limit", "RECEIVER_RECEIPT_LIMIT", "接收方已达收款限额（RECEIVER_RECEIPT_LIMIT）").With(),
	"PAYER_ACCOUNT_ABNORMAL":          reason.Define("failure.payer_account_abnormal", "PAYER_ACCOUNT_ABNORMAL", "出资方账户异常（PAYER_ACCOUNT_ABNORMAL）").With(),
	"INVALID_REQUEST":                 reason.Define("failure.invalid_request", "INVALID_REQUEST", "请求参数有误（INVALID_REQUEST）").With(),
	"BALANCE_NOT_ENOUGH":              reason.Define("failure.balance_not_enough", "BALANCE_NOT_ENOUGH", "余额不足（BALANCE_NOT_ENOUGH）").With(),
	"TIME_OUT_CLOSED":                 reason.Define("failure.time_out_closed", "TIME_OUT_CLOSED", "超时关单（TIME_OUT_CLOSED）").With(),
	"ACQ.TRADE_SETTLE_ERROR":          reason.Define("failure.acq_trade_settle_error", "ACQ.TRADE_SETTLE_ERROR", "分账信息校验失败（ACQ.TRADE_SETTLE_ERROR）").With(),
	"ACCOUNT_FROZEN":                  reason.Define("failure.account_frozen", "ACCOUNT_FROZEN", "收款人账户已冻结（ACCOUNT_FROZEN）").With(),
	"ACCOUNT_NOT_EXIST":               reason.Define("failure.account_not_exist", "ACCOUNT_NOT_EXIST", "收款人账户不存在（ACCOUNT_NOT_EXIST）").With(),
	"PAYEE_ACCOUNT_ABNORMAL":          reason.Define("failure.payee_account_abnormal", "PAYEE_ACCOUNT_ABNORMAL", "收款人账户异常（PAYEE_ACCOUNT_ABNORMAL）").With(),
	"REAL_NAME_CHECK_FAIL":            reason.Define("failure.real_name_check_fail", "REAL_NAME_CHECK_FAIL", "收款人未实名认证（REAL_NAME_CHECK_FAIL）").With(),
	"NAME_NOT_CORRECT":                reason.Define("failure.name_not_correct", "NAME_NOT_CORRECT", "收款人姓名不符（NAME_NOT_CORRECT）").With(),
	"OPENID_INVALID":                  reason.Define("failure.openid_invalid", "OPENID_INVALID", "收款人的 openid 无效（OPENID_INVALID）").With(),
	"OVERDUE_CLOSE":                   reason.Define("failure.overdue_close", "OVERDUE_CLOSE", "超时未完成，转账已关闭（OVERDUE_CLOSE）").With(),
	"TRANSFER_QUOTA_EXCEED":           reason.Define("failure.transfer_quota_exceed", "TRANSFER_QUOTA_EXCEED", "超过单笔转账限额（TRANSFER_QUOTA_EXCEED）").With(),
	"DAY_RECEIVED_QUOTA_EXCEED":       reason.Define("failure.day_received_quota_exceed", "DAY_RECEIVED_QUOTA_EXCEED", "超过收款人的单日收款限额（DAY_RECEIVED_QUOTA_EXCEED）").With(),
	"DAY_RECEIVED_COUNT_EXCEED":       reason.Define("failure.day_received_count_exceed", "DAY_RECEIVED_COUNT_EXCEED", "超过收款人的单日收款次数（DAY_RECEIVED_COUNT_EXCEED）").With(),
	"MONTH_RECEIVED_QUOTA_EXCEED":     reason.Define("failure.month_received_quota_exceed", "MONTH_RECEIVED_QUOTA_EXCEED", "超过收款人的单月收款限额（MONTH_RECEIVED_QUOTA_EXCEED）").With(),
	"TRANSFER_RISK":                   reason.Define("failure.transfer_risk", "TRANSFER_RISK", "转账存在风险，已被拦截（TRANSFER_RISK）").With(),
	"OTHER_FAIL_REASON_TYPE":          reason.Define("failure.other_fail_reason_type", "OTHER_FAIL_REASON_TYPE", "渠道未说明具体原因（OTHER_FAIL_REASON_TYPE）").With(),
}
