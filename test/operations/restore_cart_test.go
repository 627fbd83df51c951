package operations_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestCartRepeatedAfterARestoreIsNotPaidAgain(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		m := s.OpenMarket(harness.WeChatPartner, s.AddLeader(harness.WeChatPartner))
		orders := harness.PlaceInEach(m, m, m, m, m)
		restore := takeBackup(s)

		repeated := harness.CartRequest(orders[0], orders[1])
		forgotten := harness.Create[payment.Payment](s, "/v1/payments", repeated)
		s.Pay(forgotten.Number, sandbox.Paying{})
		unpaid := s.StartCart(orders[2], orders[3])
		restoreBackup(s, restore)

		// The channel's callback comes again before the request does.
		s.Pay(forgotten.Number, sandbox.Paying{})
		require.Equal(t, []string{"channel_only open"}, s.DiscrepanciesOf(forgotten.Payments[1].Number))
		cart := harness.Create[payment.Payment](s, "/v1/payments", repeated)
		require.Equal(t, []string{forgotten.Number, "succeeded"}, []string{cart.Number, string(cart.Status)})
		require.Equal(t, []order.Status{order.Paid, order.Paid}, s.OrderStatuses(orders[:2]...))
		require.Equal(t, []string{"channel_only repaired"}, s.DiscrepanciesOf(forgotten.Payments[1].Number))

		// A forgotten reference is used for other orders, and the payer then pays the old checkout.
		changed := harness.CartRequest(orders[2], orders[4])
		changed.Reference = unpaid.Reference
		cart = harness.Create[payment.Payment](s, "/v1/payments", changed)
		require.Equal(t, payment.Failed, cart.Status)
		require.Contains(t, cart.Reason.String(), "other orders")
		s.Pay(unpaid.Number, sandbox.Paying{})
		require.Equal(t, payment.Failed, s.GetPayment(cart.Number).Status)
		require.Equal(t, payment.Late, s.GetPayment(cart.Payments[0].Number).Surplus)
		require.Equal(t, []string{"channel_only open"}, s.DiscrepanciesOf(unpaid.Payments[1].Number))
		require.Equal(t, []order.Status{order.Unpaid, order.Unpaid, order.Unpaid}, s.OrderStatuses(orders[2:]...))
	})
}
