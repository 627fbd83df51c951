package payments_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func setRouting(s *harness.Service, name, change string) {
	s.T.Helper()
	harness.Decode[payment.MerchantAccount](s.Call(http.MethodPatch, "/v1/merchant-accounts/"+name, harness.Raw(change)), http.StatusOK)
}

func TestRoutingFollowsSettingsChangedOnAnotherInstance(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		other := s.StartSibling()
		buyer := s.FundedAccount("buyer", 0)
		verdicts := func() string {
			routing := harness.Create[payment.Payment](other, "/v1/payments", harness.PaymentRequest(buyer, "", 10000)).Routing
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
			setRouting(s, "alipay", step.change)
			require.Equal(t, step.want, verdicts(), step.change)
		}
		require.Equal(t, "合同到期", harness.Items[audit.Record](s, "/v1/audit-log?subject=alipay")[0].Reason.String())
		require.Equal(t, http.StatusUnprocessableEntity, s.Call(http.MethodPatch, "/v1/merchant-accounts/alipay", harness.Raw(`{"max_amount":1}`)).Status)

		s.Restart() // which must not bring the configured settings back
		setRouting(s, "wechat", `{"enabled":false}`)
		require.Contains(t,
			s.Refused("no_channel", "/v1/payments", harness.PaymentRequest(buyer, "", 10000)).Detail,
			"alipay: disabled, wechat: disabled, wechat-partner: wrong_mode",
		)
	})
}
