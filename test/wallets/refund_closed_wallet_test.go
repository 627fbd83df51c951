package wallets_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestRefundThatIsAllFeeIsBookedThoughItsWalletWasClosed(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		s.AddRule("fee", `{"kind":"recharge","minimum":400,`+harness.OnePercent+`}`)
		refund := s.StartHeldRefund(s.PaidPayment(buyer, channel.WeChat, 400))
		s.RequireBalance(buyer, 0, 0)
		s.SetAccountStatus(buyer, "close")

		require.Equal(t, payment.Succeeded, s.ResolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Succeeded}))
		for _, account := range []string{buyer, s.Ledger.Platform.FeeIncome, s.Ledger.Platform.Suspense, s.PlatformAccount("clearing:wechat")} {
			s.RequireBalance(account, 0, 0)
		}
	})
}
