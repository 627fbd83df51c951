package orders_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

const complaint = harness.Raw(`{"reason":"投诉"}`)

func TestHelperWhoCanNoLongerReceiveDoesNotStrandTheSupplier(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		o, gone := m.Sell(), m.Helper
		gone.Payout.Alipay = nil
		m.SavePayoutDetails(gone)
		m.SettleAndPayOut(o)
		require.Contains(t, m.CommissionOf(o, split.Helper).Waiting, "no account to receive at alipay")
		for range 2 {
			m.Advance(harness.Day)
			m.RunJob("payout")
		}
		require.Equal(t, []string{"supplier helper 1000"}, m.DebtsByRole())
		require.Equal(t, harness.Parts(9000, 0, 940), m.RequireBooksMatchChannel())
	})
}

func TestLineWaitsWhileItsWalletIsSuspendedOrClosed(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.FromWallet}, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		m.PostOK("/v1/accounts/"+m.Helper.Wallet+"/suspend", complaint)
		m.PostOK("/v1/accounts/"+m.Supplier.Wallet+"/close", complaint)
		m.SettleAndPayOut(o)
		require.Equal(t, "the leader's wallet is suspended", m.CommissionOf(o, split.Helper).Waiting)
		require.Equal(t, "the leader's wallet is closed", m.CommissionOf(o, split.Supplier).Waiting)
		m.RefundOrder(o, harness.OrderRefundRequest(1000))
		require.Equal(t, []string{"failed 900 1"}, m.Settlements(m.Helper))

		for _, l := range []*leader.Leader{&m.Helper, &m.Supplier} {
			*l = harness.Decode[leader.Leader](
				m.Call(http.MethodPatch, "/v1/leaders/"+l.Number, leader.LeaderChange{Wallet: m.FundedAccount(harness.NewReference(), 0)}),
				http.StatusOK,
			)
		}
		retried := m.CommissionOf(o, split.Helper)
		require.Equal(t, order.WaitsForPayout, retried.WaitingCode, "the new wallet is active")
		require.True(t, retried.ExpectedAt.After(retried.RetryAt))
		m.Advance(harness.Day)
		m.RunJob("payout")
		require.Equal(t, harness.Parts(7200, 900, 0), m.RequireBooksMatchChannel())
	})
}

func TestLeadersDisputeDoesNotCostThePlatformItsShareAtTheDeadline(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		m.PostOK("/v1/leaders/"+m.Helper.Number+"/dispute", complaint)
		m.SettleAndPayOut(o)
		require.Empty(t, m.ShareOrders(o))

		m.Advance(21 * harness.Day)
		m.RunJob("payout")
		require.Equal(t, []string{"share platform 940 succeeded"}, m.ShareOrders(o))
		require.Equal(t, []alert.Kind{alert.DeadlineNear}, m.AlertKinds(o.Number))

		m.PostOK("/v1/leaders/"+m.Helper.Number+"/end-dispute", nil)
		m.RunJob("payout")
		require.Equal(t, harness.Parts(8000, 1000, 940), m.RequireBooksMatchChannel())
	})
}

func TestShareThatFailsOnTheLastDayIsRetriedBeforeTheDeadline(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		m.Sell()
		// It fails beside the platform's share, and then alone.
		m.AddFault(sandbox.Fault{Operation: sandbox.OpShare, Effect: sandbox.Fail, Number: m.Helper.Payout.Alipay.Account, Times: 2})
		m.Advance(30*harness.Day - 10*time.Hour)
		m.RunJob("unfreeze")
		m.RunJob("payout")
		require.Equal(t, harness.Parts(0, 0, 940), m.ReceivedAtChannel())
		m.Advance(6 * time.Hour)
		m.RunJob("payout")
		require.Equal(t, harness.Parts(8000, 1000, 940), m.RequireBooksMatchChannel())
	})
}

func TestDeadlineIsWarnedOfWhileAShareOrARefundHasNoResult(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatDirect}, func(t *testing.T, m *harness.Market) {
		sharing, refunding := m.Sell(), m.Sell()
		m.InjectFault(sandbox.OpShare, sandbox.Hold)
		m.InjectFault(sandbox.OpRefund, sandbox.Hold)
		harness.Create[order.OrderRefund](m.Service, harness.OrderRefundsPath(refunding), harness.OrderRefundRequest(100))
		m.SettleAndPayOut(sharing, refunding)
		m.Advance(21 * harness.Day)
		m.RunJob("payout")
		require.ElementsMatch(t, []alert.Kind{alert.DeadlineNear, alert.PayoutStuck}, m.AlertKinds(sharing.Number))
		require.Equal(t, []alert.Kind{alert.DeadlineNear}, m.AlertKinds(refunding.Number))
	})
}

func TestRetryingASettlementRetriesItsFailedReleaseAtOnce(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		m.InjectFault(sandbox.OpRelease, sandbox.Fail)
		m.SettleAndPayOut(m.Sell())
		m.PostOK("/v1/settlements/"+harness.Items[order.Settlement](m.Service, "/v1/settlements?status=failed")[0].Number+"/retry", nil)
		m.RunJob("payout")
		require.Equal(t, harness.Parts(8000, 1000, 940), m.RequireBooksMatchChannel())
	})
}

func TestOrderWhoseLinesWerePaidOutsideIsSharedOutWhenItsDisputeEnds(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		m.Settle(o)
		m.PostOK("/v1/orders/"+o.Number+"/dispute", complaint)
		for _, c := range harness.Items[order.Commission](m.Service, "/v1/commissions?order="+o.Number) {
			m.PostOK("/v1/commissions/"+c.Number+"/outside-payout", order.OutsidePayout{Amount: c.Net, Evidence: "回单"})
		}
		m.RunJob("payout")
		require.Empty(t, m.ShareOrders(o))

		m.PostOK("/v1/orders/"+o.Number+"/end-dispute", nil)
		m.RunJob("payout")
		require.Equal(t, harness.Parts(6940, 0, 3000), m.ReceivedAtChannel(), "the platform gets what the cap allows")
		require.Equal(t, []string{"supplier platform 6940"}, m.DebtsByRole())
	})
}

func TestCommissionStopsCitingAShareThatHasEnded(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		// The supplier gets this period's settlement before the order matures, so only the helper's line is due.
		o := m.Sell()
		harness.Create[order.Commission](m.Service, "/v1/commissions", order.AdjustmentRequest{
			Reference: harness.NewReference(),
			Leader:    m.Supplier.Number,
			Amount:    1,
			Reason:    "补贴",
		})
		m.PostOK("/v1/orders/"+o.Number+"/complete", nil)
		m.Advance(7 * harness.Day)
		m.RunJob("settle")
		m.RunJob("unfreeze")
		m.RunJob("settle")
		m.InjectFault(sandbox.OpShare, sandbox.ExecuteThenDrop)
		m.RunJob("payout")
		require.Equal(t, []string{"share helper 1000 succeeded"}, m.ShareOrders(o))
		require.Equal(t, "it goes on the leader's next sheet", m.CommissionOf(o, split.Supplier).Waiting)
	})
}

func TestReturnThatStallsDoesNotHoldUpAnother(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		m.SettleAndPayOut(o)
		m.AddFault(sandbox.Fault{Operation: sandbox.OpReturnShare, Effect: sandbox.Hold})
		m.AddFault(sandbox.Fault{Operation: sandbox.OpReturnShare, Effect: sandbox.ExecuteThenDrop, Times: 2})
		m.RefundOrder(o, harness.OrderRefundRequest(10000))
		m.RunJob("payout")
		require.Equal(t, []string{"return helper 1000 processing", "return platform 940 succeeded"}, m.ShareOrders(o)[3:])
	})
}

func TestReturnThatAlipayAcceptsButDoesNotListIsNotGivenUp(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		m.SettleAndPayOut(o)
		m.InjectFault(sandbox.OpReturnShare, sandbox.Hold)
		m.RefundOrder(o, harness.OrderRefundRequest(5000))
		for range 6 {
			m.Advance(2 * time.Minute)
			m.RunJob("payout")
		}
		m.PostOK("/sandbox/shares/"+m.GetPayout(o).ShareOrders[3].Number+"/resolve", nil)
		m.Advance(2 * time.Minute)
		m.RunJob("payout")
		require.Equal(t, harness.Parts(4000, 500, 440), m.RequireBooksMatchChannel())
	})
}

// Another worker's query can overtake a release: WeChat has no such release, and a moment later holds nothing.
func TestReleaseIsNotTakenAsMadeWhileItIsStillOpen(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		m.InjectFault(sandbox.OpRelease, sandbox.Hold)
		m.SettleAndPayOut(o)
		m.AddFault(sandbox.Fault{
			Operation: sandbox.OpQueryShare,
			Effect:    sandbox.Error,
			Code:      "RESOURCE_NOT_EXISTS",
			Status:    http.StatusNotFound,
		})
		m.RunJob("payout")
		require.Equal(t, "release supplier 8000 processing", m.ShareOrders(o)[2])
	})
}

func TestRefundThatTheChannelMakesAtOnceIsAnsweredAsMade(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		require.Equal(t,
			order.Succeeded,
			harness.Create[order.OrderRefund](m.Service, harness.OrderRefundsPath(o), harness.OrderRefundRequest(1000)).Status,
		)
		require.EqualValues(t, 900, m.CommissionOf(o, split.Helper).Net)
	})
}

func TestOrdersOfARemovedMerchantAccountHoldUpNoOthers(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		paid := m.Sell()
		m.Advance(11 * harness.Day)
		unpaid := harness.Create[order.Order](m.Service, "/v1/orders", m.OrderRequest(1))
		m.Advance(time.Hour)
		require.NoError(t, m.Payments.SetMerchants(t.Context(), nil))
		require.Equal(t, 2, m.RunJob("advance-orders"))
		require.Equal(t, order.Completed, m.GetOrder(paid).Status)
		require.Equal(t, order.Expired, m.GetOrder(unpaid).Status)
	})
}

func TestOrderThatCannotAdvanceHoldsUpNoOthers(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
		damaged := harness.Create[order.Order](s, "/v1/orders", m.OrderRequest(1))
		sound := harness.Create[order.Order](s, "/v1/orders", m.OrderRequest(1))
		require.NoError(t, s.Exec("UPDATE commissions SET source = 'lost' WHERE source_reference = '"+damaged.Number+"'"))
		s.Clock.Advance(time.Hour)
		_, err := s.Orders.AdvanceOrders(t.Context())
		require.ErrorContains(t, err, damaged.Number)
		require.Equal(t, order.Expired, s.GetOrder(sound).Status)
		require.NoError(t, s.Exec("UPDATE commissions SET source = 'order'"))
	})
}

func TestOrdersCommissionsIncludeAdjustmentsToThem(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.FromWallet}, func(t *testing.T, m *harness.Market) {
		o, other := m.Sell(), m.Sell()
		harness.Create[order.Commission](m.Service, "/v1/commissions", order.AdjustmentRequest{
			Reference: harness.NewReference(), Leader: m.Helper.Number, Amount: 5, Reason: "少算", Related: m.CommissionOf(o, split.Helper).Number,
		})
		require.Len(t, harness.Items[order.Commission](m.Service, "/v1/commissions?order="+o.Number), 3)
		require.Len(t, harness.Items[order.Commission](m.Service, "/v1/commissions?order="+other.Number), 2)
	})
}

// A deadlock is run again, so it loses nothing; but each stalls every payout on its settlements for a second.
func TestLeadersWhoHelpEachOtherArePaidAndRefundedWithoutDeadlock(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, app.Options{Database: dbtest.Postgres(t), Sandbox: true, NoTimetable: true})
	one := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
	other := &harness.Market{Service: s, Supplier: one.Helper, Helper: one.Supplier}
	other.Campaign = harness.Create[order.Campaign](s, "/v1/campaigns", s.CampaignRequest(other.Supplier.Number)).Number
	var all []order.Order
	for range 6 {
		all = append(all, one.Sell(), other.Sell())
	}
	for _, m := range []*harness.Market{one, other} {
		harness.Create[order.Commission](s, "/v1/commissions", order.AdjustmentRequest{
			Reference: harness.NewReference(),
			Leader:    m.Helper.Number,
			Amount:    -30000,
			Reason:    "罚款",
		})
	}
	s.Settle(all...)
	require.Equal(t, map[int]int{http.StatusCreated: len(all)}, harness.Race(len(all), func(i int) harness.Response {
		if i%4 == 0 {
			if _, err := s.Orders.PayOut(t.Context()); err != nil {
				t.Error(err)
			}
		}
		return s.Post(harness.OrderRefundsPath(all[i]), harness.OrderRefundRequest(1000))
	}))
	require.Empty(t, s.Breaches())

	s.Restart() // a connection reports its counts when it closes
	deadlocks, err := db.One[int64](t.Context(), s.DB, "SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()")
	require.NoError(t, err)
	require.Zero(t, deadlocks)
}
