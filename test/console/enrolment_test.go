package console_test

import (
	"maps"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

func testEnrolment(t *testing.T, d demo.Demo) {
	const jpeg = fileMark + "\xff\xd8\xff a portrait"
	added, err := d.Leaders.Add(t.Context(), shop, leader.LeaderRequest{Reference: "applicant", Name: "申请人", Payout: &leader.PayoutDetails{}})
	require.NoError(t, err)
	number := added.Record.Number
	p := logInAs(t, d, user.Operator)
	micro := formValues{
		"merchant_account": "wechat-partner", "merchant_shortname": "申请人小店",
		"id_card_info.id_card_copy": jpeg, "id_card_info.id_card_national": jpeg, "id_card_info.id_card_name": "欧阳果农",
		"id_card_info.id_card_number": "110105 19491231 002x", "id_card_info.id_card_valid_time_begin": "2015-06-01",
		"account_info.account_bank": "工商银行", "account_info.account_number": "6222 0202 0099 8877 665",
		"contact_info.mobile_phone": "13917654321", "sales_scene_info.store_name": "小店", "sales_scene_info.store_qr_code": jpeg,
	}
	with := func(changes formValues) formValues {
		values := maps.Clone(micro)
		maps.Copy(values, changes)
		return values
	}
	enrol := actionPath("leaders", "enrol", number)
	for message, changes := range map[string]formValues{
		"check digit":                    {"id_card_info.id_card_number": "110105194912310021"},
		"HEIC":                           {"id_card_info.id_card_national": fileMark + "\x00\x00\x00\x18ftypheic"},
		"“Business licence” is required": {"organization_type": "4"},
	} {
		refused := p.submit(enrol, with(changes))
		require.Equal(t, http.StatusUnprocessableEntity, refused.status, message)
		require.Contains(t, refused.alert(), message)
		address, kept := refused.dialog(nil)
		require.Equal(t, "欧阳果农", kept["id_card_info.id_card_name"])
		require.NotContains(t, address, "110105")
	}

	// WeChat refuses the form, and then takes it under the same number.
	refused := p.submit(enrol, with(formValues{"merchant_shortname": "微信小店"}))
	require.Contains(t, refused.alert(), "敏感字段")
	submitted := p.post(refused.dialog(micro))
	shown := p.open(submitted.location())
	enrolment, _, _ := strings.Cut(path.Base(submitted.location()), "?")
	require.Equal(t, 1, queryOne[int](t, d, `SELECT COUNT(*) FROM enrolments WHERE leader = $1`, number))
	require.Regexp(t, `^data:image/png;base64,.{100}`, attribute(shown.all("img")[1], "src"))
	require.Contains(t, p.open("/leaders/"+number).body, "/enrolments/"+enrolment)

	resolve := func(decision sandbox.EnrolmentDecision) page {
		_, err := d.Sandbox.ResolveEnrolment(t.Context(), enrolment, decision)
		require.NoError(t, err)
		return p.do(actionPath("enrolments", "query", enrolment), nil)
	}
	licensed := formValues{
		"organization_type": "4", "business_license_info.business_license_copy": jpeg,
		"business_license_info.business_license_number": "91350100m000100y43", "business_license_info.merchant_name": "果业公司",
	}
	amend := actionPath("enrolments", "amend", enrolment)
	rejection := sandbox.EnrolmentDecision{Step: sandbox.StepReject, Reasons: []sandbox.AuditDetail{{Field: "id_card_copy", Reason: markup}}}
	require.Contains(t, resolve(rejection).text("table"), "portrait side "+markup)
	require.Contains(t, p.open(amend).text("main"), "Rejected: "+markup)
	require.Contains(t, p.do(amend, with(licensed)).text("main"), "Sole proprietor")

	resolve(rejection)
	maps.Copy(licensed, formValues{
		"organization_type": "2", "account_info.bank_account_type": "74", "contact_info.contact_type": "66", "contact_info.contact_name": "司马经办",
		"contact_info.contact_id_card_number": "440524188001010014", "contact_info.contact_id_doc_period_begin": "2020-01-01",
		"contact_info.contact_id_doc_copy": jpeg, "contact_info.contact_id_doc_copy_back": jpeg,
	})
	shown = p.do(amend, with(licensed))
	require.Contains(t, shown.text("main"), "入驻账户验证")
	require.Len(t, shown.all("img"), 3, "the logo, and the links to sign and to verify")
	require.Contains(t, resolve(sandbox.EnrolmentDecision{}).text("main"), "The leader collects")

	require.Contains(t, p.do(actionPath("leaders", "check-sub-merchants", number), nil).text("main"), "Confirmed Verified")
	require.Equal(t, http.StatusForbidden, p.submit(enrol, micro).status, "only finance replaces a sub-merchant")
	finance := logInAs(t, d, user.Finance)
	set := actionPath("leaders", "set-sub-merchant", number)
	entered := formValues{"merchant_account": "wechat-partner", "sub_merchant": "1800000101", "reason": "已在别处进件"}
	require.Contains(t, finance.submit(set, entered).alert(), "not a sub-merchant")
	entered["sub_merchant"] = "1900000102"
	require.Contains(t, finance.do(set, entered).text("main"), "1900000102 Confirmed")

	for _, private := range []string{"欧阳果农", "司马经办", "19491231", "440524", "020200998877", "0099 8877", "13917654321", "m000100", "M000100", "upload.csv"} {
		found := queryOne[int](t, d, `SELECT COUNT(*) FROM audit_log WHERE subject IN ($1, $2) AND "before" || "after" LIKE $3`, number, enrolment, "%"+private+"%")
		require.Zero(t, found, private)
	}
}
