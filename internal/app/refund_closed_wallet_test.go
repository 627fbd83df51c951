package app_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

func TestRefundThatIsAllFeeIsBookedThoughItsWalletWasClosed(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		s.addRule("fee", `{"kind":"recharge","minimum":400,`+onePercent+`}`)
		refund := s.heldRefund(s.paid(buyer, channel.WeChat, 400))
		s.has(buyer, 0, 0)
		s.setStatus(buyer, "close")

		require.Equal(t, payment.Succeeded, s.resolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Succeeded}))
		for _, account := range []string{buyer, s.Ledger.Platform.FeeIncome, s.Ledger.Platform.Suspense, s.platformAccount("clearing:wechat")} {
			s.has(account, 0, 0)
		}
	})
}
