package accounting_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestCouponThatThePlatformBearsOnAnOrderIsBooked(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatDirect, harness.AlipayQR}, func(t *testing.T, m *harness.Market) {
		today := m.AdvanceTo(11 * time.Hour)
		o := harness.Create[order.Order](m.Service, "/v1/orders", m.OrderRequest(1))
		m.Pay(
			harness.Create[harness.Identity](m.Service, "/v1/payments", m.PaymentRequestFor(o)).Number,
			sandbox.Paying{Coupon: 1000, MerchantCoupon: true},
		)
		m.ReconcileTomorrow()
		m.PostOK("/v1/reconciliations/"+reconciliationOf(m.Service, m.MerchantAccount, today).Number+"/rerun", nil)

		require.Equal(t, money.Fen(-1000), m.PlatformBalance("marketing"))
		held := -m.PlatformBalance("clearing:"+m.MerchantAccount) - m.PlatformBalance("escrow:"+m.MerchantAccount)
		require.Equal(t, *requireBalanced(m.Service, m.MerchantAccount, today).Channel, held, "the books hold what the channel does")
		require.Empty(t, m.AllDiscrepancies(nil))
	})
}
