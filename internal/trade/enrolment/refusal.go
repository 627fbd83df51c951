package enrolment

import (
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// refusalOf words WeChat's refusal of an application or a file for the caller. It is nil for any other result.
func refusalOf(err error, what reason.Reason) *fault.Error {
	switch sendRefusals[channel.OutcomeOf(err)] {
	case Refused:
		return fault.Refuse("enrolment_refused", channelRefused.With(what, reason.Of(err))).On(fieldIn(err.Error()))
	case NotPermitted:
		return fault.Refuse("enrolment_not_permitted", mayNotEnrol.With(what, reason.Of(err)))
	case Throttled:
		return fault.New(fault.Unavailable, "enrolment_throttled", channelThrottled.With(what, reason.Of(err)))
	default:
		return nil
	}
}

// fieldClues tell which field one of WeChat's messages is about, by the field's name or by its Chinese title.
// A message may mention a second field that the first must match, so the order matters.
var fieldClues = []struct{ field, title string }{
	{"account_info.account_name", "开户名称"},
	{"account_info.account_number", "银行账号"},
	{"account_info.bank_branch_id", "联行号"},
	{"account_info.bank_name", "支行"},
	{"account_info.account_bank", "开户银行"},
	{"account_info.bank_account_type", "账户类型"},
	{"contact_info.mobile_phone", "手机"},
	{"contact_info.contact_name", "管理员姓名"},
	{"contact_info.contact_id_card_number", "管理员证件号"},
	{"contact_info.contact_id_doc_copy_back", "管理员证件反面"},
	{"contact_info.contact_id_doc_copy", "管理员证件正面"},
	{"ubo_info_list", "受益人"},
	{"id_card_info.id_card_copy", "人像面"},
	{"id_card_info.id_card_national", "国徽面"},
	{"id_card_info.id_card_name", "身份证姓名"},
	{"id_card_info.id_card_number", "身份证号"},
	{"id_card_info.id_card_valid_time_begin", "身份证开始"},
	{"id_card_info.id_card_valid_time", "身份证结束"},
	{"business_license_info.business_license_copy", "扫描件"},
	{"business_license_info.business_license_number", "注册号"},
	{"business_license_info.merchant_name", "商户名称"},
	{"business_license_info.business_time", "营业期限"},
	{"sales_scene_info.store_url", "店铺链接"},
	{"sales_scene_info.store_qr_code", "店铺二维码"},
	{"settlement_info.settlement_id", "结算规则"},
	{"merchant_shortname", "商户简称"},
	{"qualifications", "资质"},
	{"business_addition_pics", "补充材料"},
	{"business_addition_desc", "补充说明"},
}

// fieldIn returns the field that one of WeChat's messages is about, or "".
func fieldIn(message string) string {
	for _, clue := range fieldClues {
		name := clue.field[strings.LastIndex(clue.field, ".")+1:]
		if strings.Contains(message, name) || strings.Contains(message, clue.title) {
			return clue.field
		}
	}
	return ""
}
