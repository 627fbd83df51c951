package app_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

func TestCouponThatThePlatformBearsOnAnOrderIsBooked(t *testing.T) {
	eachMode(t, []mode{direct, alipayQR}, func(t *testing.T, m *market) {
		today, o := m.advanceTo(11*time.Hour), create[order.Order](m.service, orders, m.ordering(1))
		m.pay(create[identity](m.service, payments, m.payingFor(o)).Number, sandbox.Paying{Coupon: 1000, MerchantCoupon: true})
		m.reconcileTomorrow()
		m.do(reconciliations+"/"+m.reconciliation(m.merchantAccount, today).Number+"/rerun", nil)

		require.Equal(t, money.Fen(-1000), m.platformBalance("marketing"))
		held := -m.platformBalance("clearing:"+m.merchantAccount) - m.platformBalance("escrow:"+m.merchantAccount)
		require.Equal(t, *m.balanced(m.merchantAccount, today).Channel, held, "the books hold what the channel does")
		require.Empty(t, m.found(nil))
	})
}
