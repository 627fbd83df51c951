package payments_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestPaymentFailsOnlyIfWeChatRefusesItForGood(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		for _, c := range []struct {
			code   string
			status int
			want   payment.Status
		}{
			{"ACCOUNT_ERROR", http.StatusForbidden, payment.Failed},
			{"OPENID_MISMATCH", http.StatusInternalServerError, payment.Failed},
			{"BANK_ERROR", http.StatusInternalServerError, payment.Created},
			{"RULE_LIMIT", http.StatusForbidden, payment.Created},
		} {
			s.AddFault(sandbox.Fault{Operation: sandbox.OpCreatePayment, Effect: sandbox.Error, Code: c.code, Status: c.status})
			answer := s.Post("/v1/payments", harness.PaymentRequest(buyer, channel.WeChat, 500))
			p := harness.Decode[payment.Payment](answer, http.StatusCreated)
			require.Equal(t, c.want, p.Status, c.code)
			require.Nil(t, p.Checkout)
			require.Contains(t, string(answer.Body), c.code)
		}
		s.RequireBalance(buyer, 0, 0)
	})
}

func TestWithdrawalToARestrictedPayeeFailsAtOnce(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		seller := s.FundedAccount("seller", 1000)
		s.AddFault(sandbox.Fault{Operation: sandbox.OpTransfer, Effect: sandbox.Error, Code: "USER_ERROR"})
		w := s.Withdraw(seller, channel.WeChat, 1000)
		require.Equal(t, payment.Failed, w.Status)
		require.Zero(t, movedAtChannel(s, w.Number))
		s.RequireBalance(seller, 1000, 0)
	})
}

func TestWithdrawalWaitsWithAnAlertWhileTheMerchantIsPenalised(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		seller := s.FundedAccount("seller", 1000)
		merchant := s.Sandbox.Credentials().WeChat.MerchantID
		require.NoError(t, s.Sandbox.Penalise(t.Context(), merchant, sandbox.Penalty{Transfers: true}))
		w := s.Withdraw(seller, channel.WeChat, 1000)
		require.Contains(t, w.LastError.String(), "USER_ERROR")

		s.QueryPendingAfter(time.Hour)
		require.Equal(t, payment.Processing, s.GetWithdrawal(w.Number).Status)
		require.Equal(t, []alert.Kind{alert.PayoutStuck}, s.AlertKinds(w.Number))
		s.RequireBalance(seller, 0, 1000)

		require.NoError(t, s.Sandbox.Penalise(t.Context(), merchant, sandbox.Penalty{}))
		s.QueryPendingAfter(time.Hour)
		require.Equal(t, payment.Succeeded, s.ResolveTransfer(w.Number, sandbox.TransferEnding{}))
		require.Equal(t, 1, movedAtChannel(s, w.Number))
		s.RequireBalance(seller, 0, 0)
	})
}

func TestUnsignedRefusalDoesNotFailAWithdrawal(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		rules, err := s.Sandbox.Rules(t.Context())
		require.NoError(t, err)
		rules.UnsignedErrors = true
		require.NoError(t, s.Sandbox.SetRules(t.Context(), rules))
		seller := s.FundedAccount("seller", 1000)
		s.AddFault(sandbox.Fault{Operation: sandbox.OpTransfer, Effect: sandbox.Error, Code: "USER_ERROR"})
		w := s.Withdraw(seller, channel.WeChat, 1000)
		require.Equal(t, payment.Processing, w.Status)
		s.RequireBalance(seller, 0, 1000)

		s.QueryPendingAfter(5 * time.Minute)
		require.Equal(t, payment.AwaitsPayee, s.GetWithdrawal(w.Number).Status)
	})
}
