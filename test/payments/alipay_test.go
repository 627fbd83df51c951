package payments_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

const alipayOpenID = "074a1CcTG1LelxKe4xQC0zgNdId0nxi95b5lsNpazWYoCo5"

func miniProgramRequest(account string, via channel.Name, payer string) payment.PaymentRequest {
	request := harness.PaymentRequest(account, via, 800)
	request.Method = channel.JSAPI
	request.Payer.OpenID = payer
	return request
}

func TestAlipayMiniProgramPayment(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		account := s.FundedAccount("buyer", 0)
		for _, payer := range []string{alipayOpenID, "2088102000000042"} {
			request := miniProgramRequest(account, channel.Alipay, payer)
			p := harness.Create[payment.Payment](s, "/v1/payments", request)
			require.Equal(t, payment.Processing, p.Status, p.Reason.String()+p.LastError.String())
			trade, err := s.Sandbox.Payment(t.Context(), p.Number)
			require.NoError(t, err)
			require.Equal(t, payer, trade.Payer)
			require.Equal(t, &channel.Checkout{TradeNo: trade.ChannelNumber}, p.Checkout)

			s.Advance(5 * time.Minute)
			renewed := harness.Decode[payment.Payment](s.Post("/v1/payments", request), http.StatusOK)
			require.Equal(t, p.Checkout, renewed.Checkout)
			require.Equal(t, []int{200}, s.Pay(p.Number, sandbox.Paying{}))
			require.Equal(t, payment.Succeeded, s.RefundPayment(p.Number, 300).Status)
		}
		s.RequireBalance(account, 1000, 0)

		unpaid := harness.Create[payment.Payment](s, "/v1/payments", miniProgramRequest(account, channel.Alipay, alipayOpenID))
		s.PostOK("/v1/payments/"+unpaid.Number+"/close", nil)
		require.Equal(t, payment.Closed, s.GetPayment(unpaid.Number).Status, "the trade exists before its buyer comes")

		misnamed := harness.Create[payment.Payment](s, "/v1/payments", miniProgramRequest(account, channel.Alipay, "a@example.com"))
		require.Equal(t, payment.Failed, misnamed.Status)
		require.Contains(t, misnamed.Reason.String(), "openid or user id")
	})
}

func TestJSAPIGoesToAlipayOnlyWhenAskedTo(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		account := s.FundedAccount("buyer", 0)
		wechatPayer := harness.Payees[channel.WeChat].Account
		patch := func(name, change string) {
			harness.Decode[payment.MerchantAccount](s.Call(http.MethodPatch, "/v1/merchant-accounts/"+name, harness.Raw(change)), http.StatusOK)
		}
		patch("alipay", `{"rate_bp":1}`)
		require.Equal(t, channel.WeChat, harness.Create[payment.Payment](s, "/v1/payments", miniProgramRequest(account, "", wechatPayer)).Channel)
		patch("wechat", `{"enabled":false}`)
		s.Refused("no_channel", "/v1/payments", miniProgramRequest(account, "", wechatPayer))

		byApp := miniProgramRequest(account, "", alipayOpenID)
		byApp.AppID = s.Sandbox.Credentials().Alipay.MiniAppID
		require.NotEmpty(t, harness.Create[payment.Payment](s, "/v1/payments", byApp).Checkout.TradeNo)
		byApp.Reference, byApp.AppID = harness.NewReference(), "2021000000009999"
		s.Refused("no_channel", "/v1/payments", byApp)
	})
}

func TestUnpaidAlipayTradeWithAPayDateCreditsNothing(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		s.ChangeSandboxRules(func(r *sandbox.Rules) { r.AlipayUnpaidHasPayDate = true })
		account := s.FundedAccount("buyer", 0)
		number := s.StartPayment(account, channel.Alipay, 800)
		_, err := s.Sandbox.Scan(t.Context(), number)
		require.NoError(t, err)
		s.QueryPendingAfter(time.Hour)
		require.Equal(t, payment.Closed, s.GetPayment(number).Status)
		s.RequireBalance(account, 0, 0)
	})
}

func TestAlipayIsFollowedThroughACertificateChange(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		account := s.FundedAccount("buyer", 0)
		early := s.StartPayment(account, channel.Alipay, 800)
		s.ChangeSandboxRules(func(r *sandbox.Rules) { r.AlipayNewCertificate, r.AlipayZeroRefundFee = true, true })
		require.NotEqual(t, []int{200}, s.Pay(early, sandbox.Paying{}), "a callback names no certificate to fetch")

		// A call brings the certificate. The callback is then believed, although it has a refund_fee.
		require.Equal(t, payment.Succeeded, s.PaidPayment(account, channel.Alipay, 500).Status)
		s.Advance(5 * time.Minute)
		s.RequireBalance(account, 1300, 0)
	})
}

func TestAlipayWithdrawalFailsForItsPayeeAndWaitsForItsMerchant(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		s.ChangeSandboxRules(func(r *sandbox.Rules) { r.AlipayNeedsTransferScene = true })
		account := s.FundedAccount("owner", 1000)
		s.AddFault(sandbox.Fault{Operation: sandbox.OpTransfer, Effect: sandbox.Error, Code: "PAYEE_NOT_RELNAME_CERTIFY"})
		require.Equal(t, payment.Failed, s.Withdraw(account, channel.Alipay, 400).Status)
		s.RequireBalance(account, 1000, 0)

		s.AddFault(sandbox.Fault{Operation: sandbox.OpTransfer, Effect: sandbox.Error, Code: "TRANSFER_SCENE_INFO_ADMIT_FAIL"})
		waiting := s.Withdraw(account, channel.Alipay, 400)
		require.Equal(t, payment.Processing, waiting.Status)
		s.QueryPendingAfter(10 * time.Minute)
		require.Equal(t, payment.Succeeded, s.GetWithdrawal(waiting.Number).Status)
		s.RequireBalance(account, 600, 0)
	})
}
