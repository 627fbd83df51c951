package app_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

func (s *service) setRouting(name, change string) {
	s.t.Helper()
	decode[payment.MerchantAccount](s.call(http.MethodPatch, "/v1/merchant-accounts/"+name, raw(change)), http.StatusOK)
}

func TestRoutingFollowsSettingsChangedOnAnotherInstance(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		other, buyer := s.sibling(), s.funded("buyer", 0)
		verdicts := func() string {
			routing := create[payment.Payment](other, payments, paying(buyer, "", 10000)).Routing
			return fmt.Sprintf("%s %s, %s %s", routing[0].MerchantAccount, routing[0].Verdict, routing[1].MerchantAccount, routing[1].Verdict)
		}
		at := func(d time.Duration) string { return s.Sandbox.Now().Add(d).Format(time.RFC3339) }

		require.Equal(t, "wechat chosen, alipay lower_priority", verdicts())
		for _, step := range []struct{ change, want string }{
			{`{"rate_bp":55}`, "alipay chosen, wechat higher_fee"},
			{`{"max_amount":9999}`, "wechat chosen, alipay above_maximum"},
			{`{"max_amount":0,"min_amount":10001}`, "wechat chosen, alipay below_minimum"},
			{`{"min_amount":10000,"maintenance":true}`, "wechat chosen, alipay maintenance"},
			{`{"maintenance":true,"maintenance_from":"` + at(time.Hour) + `"}`, "alipay chosen, wechat higher_fee"},
			{`{"maintenance":true,"maintenance_until":"` + at(-time.Hour) + `"}`, "alipay chosen, wechat higher_fee"},
			{`{"enabled":false,"reason":"合同到期"}`, "wechat chosen, alipay disabled"},
		} {
			s.setRouting("alipay", step.change)
			require.Equal(t, step.want, verdicts(), step.change)
		}
		require.Equal(t, "合同到期", items[audit.Record](s, "/v1/audit-log?subject=alipay")[0].Reason)
		require.Equal(t, http.StatusUnprocessableEntity, s.call(http.MethodPatch, "/v1/merchant-accounts/alipay", raw(`{"max_amount":1}`)).status)

		s.restart() // which must not bring the configured settings back
		s.setRouting("wechat", `{"enabled":false}`)
		require.Contains(t, s.refused("no_channel", payments, paying(buyer, "", 10000)).Detail, "alipay: disabled, wechat: disabled, wechat-partner: wrong_mode")
	})
}
