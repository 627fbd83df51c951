package orders_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestAnOrderWithEverythingIsRefundedInEachWindowAndAgreesWithTheChannel(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		m := s.OpenMarket(harness.WeChatPartner, s.AddLeader(harness.WeChatPartner))
		neighbour := s.OpenMarket(harness.WeChatPartner, s.AddLeader(harness.WeChatPartner))
		inviter := s.AddLeader(harness.WeChatPartner)
		invite(m, inviter, m.Helper)
		s.AddRule("commission", `{"inviter_bp":2000,"max_subsidy":400}`)
		bonus := s.OpenAccount("buyer", ledger.Bonus)
		s.Transact(ledger.Gift, "", bonus, 3000)

		request := m.OrderRequest(2)
		request.Freight = 600
		request.Discounts = []split.Discount{{Amount: 500, FundedBy: split.Supplier}, {Amount: 2000, FundedBy: split.Platform}}
		request.Account = bonus
		request.AccountAmount = 3000
		o := harness.Create[order.Order](s, "/v1/orders", request)
		require.Equal(t, split.Parts{Supplier: 16100, Helper: 2000, Inviter: 400, Platform: -400}, o.Parts)
		require.EqualValues(t, 15100, o.Due)
		other := harness.PlaceInEach(neighbour)[0]
		s.Pay(s.StartCart(o, other).Number, sandbox.Paying{})
		require.EqualValues(t, 400+3000+91, s.GetOrder(o).Funding.Subsidy, "the coupon beyond its part, the wallet's part and the fee")

		require.Equal(t, split.Parts{Supplier: 600}, refundOf(m, o, order.OrderRefundRequest{Freight: 600}))
		s.Settle(o, other)
		require.Equal(t, split.Parts{Supplier: 1550, Helper: 200, Inviter: 40, Platform: -40}, refundOf(m, o, order.OrderRefundRequest{Amount: 1750}))
		s.RunJob("payout")
		require.Equal(t, split.Parts{Supplier: 7750, Helper: 1000, Inviter: 200, Platform: -200}, refundOf(m, o, order.OrderRefundRequest{Items: theBox}))
		s.Advance(2 * time.Minute)
		s.RunJob("payout")

		require.Equal(t, []string{
			"subsidy platform 3049 succeeded",
			"share helper 1800 succeeded",
			"share inviter 360 succeeded",
			"release supplier 13950 succeeded",
			"return helper 1000 succeeded",
			"return inviter 200 succeeded",
			"subsidy_return platform 1694 succeeded",
		}, s.ShareOrders(o))
		require.Equal(t, harness.Parts(6200, 800, 940), m.RequireBooksMatchChannel(), "the platform's 940 is from the other order")
		require.Equal(t, harness.Parts(8000, 1000, 940), neighbour.RequireBooksMatchChannel())
		require.EqualValues(t, 160, receivedAsHelper(m, inviter))
		require.EqualValues(t, 160, s.Earnings(inviter).Paid)
		require.EqualValues(t, 160+1160+35, s.SubsidiesPaid())
		require.Equal(t, s.SubsidiesPaid(), s.PlatformBalance("clearing:wechat-partner:operation"))
		s.RequireBalance(bonus, 100+290+1450, 0)
		theirs, err := s.Sandbox.Payment(t.Context(), s.GetOrder(o).Funding.Payment)
		require.NoError(t, err)
		require.EqualValues(t, 500+1460+7300, theirs.Refunded)
		require.Empty(t, s.OpenDebts())

		s.ReconcileTomorrow()
		require.Empty(t, s.AllDiscrepancies(nil))
	})
}
