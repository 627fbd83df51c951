package app_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

const complaint = raw(`{"reason":"投诉"}`)

func TestHelperWhoCanNoLongerReceiveDoesNotStrandTheSupplier(t *testing.T) {
	eachMode(t, []mode{alipayPage}, func(t *testing.T, m *market) {
		o, gone := m.sell(), m.helper
		gone.Payout.Alipay = nil
		m.setPayout(gone)
		m.paidOut(o)
		require.Contains(t, m.commissionOf(o, split.Helper).Waiting, "no account to receive at alipay")
		for range 2 {
			m.advance(day)
			m.run("payout")
		}
		require.Equal(t, []string{"supplier helper 1000"}, m.debts())
		require.Equal(t, parts(9000, 0, 940), m.agrees())
	})
}

func TestLineWaitsWhileItsWalletIsSuspendedOrClosed(t *testing.T) {
	eachMode(t, []mode{{}}, func(t *testing.T, m *market) {
		o := m.sell()
		m.do("/v1/accounts/"+m.helper.Wallet+"/suspend", complaint)
		m.do("/v1/accounts/"+m.supplier.Wallet+"/close", complaint)
		m.paidOut(o)
		require.Equal(t, "the leader's wallet is suspended", m.commissionOf(o, split.Helper).Waiting)
		require.Equal(t, "the leader's wallet is closed", m.commissionOf(o, split.Supplier).Waiting)
		m.refundOrder(o, returning(1000))
		require.Equal(t, []string{"failed 900 1"}, m.sheets(m.helper))

		for _, l := range []*leader.Leader{&m.helper, &m.supplier} {
			*l = decode[leader.Leader](m.call(http.MethodPatch, "/v1/leaders/"+l.Number, leader.LeaderChange{Wallet: m.funded(reference(), 0)}), http.StatusOK)
		}
		m.advance(day)
		m.run("payout")
		require.Equal(t, parts(7200, 900, 0), m.agrees())
	})
}

func TestLeadersDisputeDoesNotCostThePlatformItsShareAtTheDeadline(t *testing.T) {
	eachMode(t, []mode{alipayPage}, func(t *testing.T, m *market) {
		o := m.sell()
		m.do("/v1/leaders/"+m.helper.Number+"/dispute", complaint)
		m.paidOut(o)
		require.Empty(t, m.instructions(o))

		m.advance(21 * day)
		m.run("payout")
		require.Equal(t, []string{"share platform 940 succeeded"}, m.instructions(o))
		require.Equal(t, []alert.Kind{alert.DeadlineNear}, m.alerts(o.Number))

		m.do("/v1/leaders/"+m.helper.Number+"/end-dispute", nil)
		m.run("payout")
		require.Equal(t, parts(8000, 1000, 940), m.agrees())
	})
}

func TestShareThatFailsOnTheLastDayIsRetriedBeforeTheDeadline(t *testing.T) {
	eachMode(t, []mode{alipayPage}, func(t *testing.T, m *market) {
		m.sell()
		m.trouble(sandbox.OpShare, sandbox.Fail)
		m.advance(30*day - 10*time.Hour)
		m.run("unfreeze")
		m.run("payout")
		require.Equal(t, parts(0, 0, 940), m.atChannel())
		m.advance(6 * time.Hour)
		m.run("payout")
		require.Equal(t, parts(8000, 1000, 940), m.agrees())
	})
}

func TestDeadlineIsWarnedOfWhileAShareOrARefundHasNoResult(t *testing.T) {
	eachMode(t, []mode{direct}, func(t *testing.T, m *market) {
		sharing, refunding := m.sell(), m.sell()
		m.trouble(sandbox.OpShare, sandbox.Hold)
		m.trouble(sandbox.OpRefund, sandbox.Hold)
		create[order.OrderRefund](m.service, refundsOfOrder(refunding), returning(100))
		m.paidOut(sharing, refunding)
		m.advance(21 * day)
		m.run("payout")
		require.ElementsMatch(t, []alert.Kind{alert.DeadlineNear, alert.PayoutStuck}, m.alerts(sharing.Number))
		require.Equal(t, []alert.Kind{alert.DeadlineNear}, m.alerts(refunding.Number))
	})
}

func TestRetryingASheetRetriesItsFailedReleaseAtOnce(t *testing.T) {
	eachMode(t, []mode{alipayPage}, func(t *testing.T, m *market) {
		m.trouble(sandbox.OpRelease, sandbox.Fail)
		m.paidOut(m.sell())
		m.do("/v1/settlements/"+items[order.Settlement](m.service, "/v1/settlements?status=failed")[0].Number+"/retry", nil)
		m.run("payout")
		require.Equal(t, parts(8000, 1000, 940), m.agrees())
	})
}

func TestOrderWhoseLinesWerePaidOutsideIsSharedOutWhenItsDisputeEnds(t *testing.T) {
	eachMode(t, []mode{alipayPage}, func(t *testing.T, m *market) {
		o := m.sell()
		m.onSheet(o)
		m.do(orders+"/"+o.Number+"/dispute", complaint)
		for _, c := range items[order.Commission](m.service, "/v1/commissions?order="+o.Number) {
			m.do("/v1/commissions/"+c.Number+"/outside-payout", order.OutsidePayout{Amount: c.Net, Evidence: "回单"})
		}
		m.run("payout")
		require.Empty(t, m.instructions(o))

		m.do(orders+"/"+o.Number+"/end-dispute", nil)
		m.run("payout")
		require.Equal(t, parts(6940, 0, 3000), m.atChannel(), "the platform gets what the cap allows")
		require.Equal(t, []string{"supplier platform 6940"}, m.debts())
	})
}

func TestCommissionStopsCitingAShareThatHasEnded(t *testing.T) {
	eachMode(t, []mode{alipayPage}, func(t *testing.T, m *market) {
		// The supplier gets this period's sheet before the order matures, so only the helper's line is due.
		o := m.sell()
		create[order.Commission](m.service, "/v1/commissions", order.AdjustmentRequest{Reference: reference(), Leader: m.supplier.Number, Amount: 1, Reason: "补贴"})
		m.do(orders+"/"+o.Number+"/complete", nil)
		m.advance(7 * day)
		m.run("settle")
		m.run("unfreeze")
		m.run("settle")
		m.trouble(sandbox.OpShare, sandbox.ExecuteThenDrop)
		m.run("payout")
		require.Equal(t, []string{"share helper 1000 succeeded"}, m.instructions(o))
		require.Equal(t, "it goes on the leader's next sheet", m.commissionOf(o, split.Supplier).Waiting)
	})
}

func TestReturnThatStallsDoesNotHoldUpAnother(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		o := m.sell()
		m.paidOut(o)
		m.addFault(sandbox.Fault{Operation: sandbox.OpReturnShare, Effect: sandbox.Hold})
		m.addFault(sandbox.Fault{Operation: sandbox.OpReturnShare, Effect: sandbox.ExecuteThenDrop, Times: 2})
		m.refundOrder(o, returning(10000))
		m.run("payout")
		require.Equal(t, []string{"return helper 1000 processing", "return platform 940 succeeded"}, m.instructions(o)[3:])
	})
}

func TestReturnThatAlipayAcceptsButDoesNotListIsNotGivenUp(t *testing.T) {
	eachMode(t, []mode{alipayPage}, func(t *testing.T, m *market) {
		o := m.sell()
		m.paidOut(o)
		m.trouble(sandbox.OpReturnShare, sandbox.Hold)
		m.refundOrder(o, returning(5000))
		for range 6 {
			m.advance(2 * time.Minute)
			m.run("payout")
		}
		m.do("/sandbox/shares/"+m.payout(o).Sent[3].Number+"/resolve", nil)
		m.advance(2 * time.Minute)
		m.run("payout")
		require.Equal(t, parts(4000, 500, 440), m.agrees())
	})
}

// Another worker's query can overtake a release: WeChat has no such release, and a moment later holds nothing.
func TestReleaseIsNotTakenAsMadeWhileItIsStillOpen(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		o := m.sell()
		m.trouble(sandbox.OpRelease, sandbox.Hold)
		m.paidOut(o)
		m.addFault(sandbox.Fault{Operation: sandbox.OpQueryShare, Effect: sandbox.Error, Code: "RESOURCE_NOT_EXISTS", Status: http.StatusNotFound})
		m.run("payout")
		require.Equal(t, "release supplier 8000 processing", m.instructions(o)[2])
	})
}

func TestRefundThatTheChannelMakesAtOnceIsAnsweredAsMade(t *testing.T) {
	eachMode(t, []mode{partner}, func(t *testing.T, m *market) {
		o := m.sell()
		require.Equal(t, order.Succeeded, create[order.OrderRefund](m.service, refundsOfOrder(o), returning(1000)).Status)
		require.EqualValues(t, 900, m.commissionOf(o, split.Helper).Net)
	})
}

func TestOrdersOfARemovedMerchantAccountHoldUpNoOthers(t *testing.T) {
	eachMode(t, []mode{alipayPage}, func(t *testing.T, m *market) {
		paid := m.sell()
		m.advance(11 * day)
		unpaid := create[order.Order](m.service, orders, m.ordering(1))
		m.advance(time.Hour)
		m.Payments.Merchants = nil
		require.Equal(t, 2, m.run("advance-orders"))
		require.Equal(t, order.Completed, m.order(paid).Status)
		require.Equal(t, order.Expired, m.order(unpaid).Status)
	})
}

func TestOrderThatCannotAdvanceHoldsUpNoOthers(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		m := s.market(mode{}, s.addLeader(mode{}))
		damaged, sound := create[order.Order](s, orders, m.ordering(1)), create[order.Order](s, orders, m.ordering(1))
		require.NoError(t, s.exec("UPDATE commissions SET source = 'lost' WHERE source_reference = '"+damaged.Number+"'"))
		s.clock.Advance(time.Hour)
		_, err := s.Orders.AdvanceOrders(t.Context())
		require.ErrorContains(t, err, damaged.Number)
		require.Equal(t, order.Expired, s.order(sound).Status)
		require.NoError(t, s.exec("UPDATE commissions SET source = 'order'"))
	})
}

func TestOrdersCommissionsIncludeAdjustmentsToThem(t *testing.T) {
	eachMode(t, []mode{{}}, func(t *testing.T, m *market) {
		o, other := m.sell(), m.sell()
		create[order.Commission](m.service, "/v1/commissions", order.AdjustmentRequest{
			Reference: reference(), Leader: m.helper.Number, Amount: 5, Reason: "少算", Related: m.commissionOf(o, split.Helper).Number,
		})
		require.Len(t, items[order.Commission](m.service, "/v1/commissions?order="+o.Number), 3)
		require.Len(t, items[order.Commission](m.service, "/v1/commissions?order="+other.Number), 2)
	})
}

// A deadlock is run again, so it loses nothing; but each stalls every payout on its sheets for a second.
func TestLeadersWhoHelpEachOtherArePaidAndRefundedWithoutDeadlock(t *testing.T) {
	t.Parallel()
	s := start(t, app.Options{Database: dbtest.Postgres(t), Sandbox: true, NoTimetable: true})
	one := s.market(mode{}, s.addLeader(mode{}))
	other := &market{service: s, supplier: one.helper, helper: one.supplier}
	other.campaign = create[order.Campaign](s, "/v1/campaigns", s.campaigning(other.supplier.Number)).Number
	var all []order.Order
	for range 6 {
		all = append(all, one.sell(), other.sell())
	}
	for _, m := range []*market{one, other} {
		create[order.Commission](s, "/v1/commissions", order.AdjustmentRequest{Reference: reference(), Leader: m.helper.Number, Amount: -30000, Reason: "罚款"})
	}
	s.onSheet(all...)
	require.Equal(t, map[int]int{http.StatusCreated: len(all)}, race(len(all), func(i int) response {
		if i%4 == 0 {
			if _, err := s.Orders.PayOut(t.Context()); err != nil {
				t.Error(err)
			}
		}
		return s.post(refundsOfOrder(all[i]), returning(1000))
	}))
	require.Empty(t, s.breaches())

	s.restart() // a connection reports its counts when it closes
	deadlocks, err := db.One[int64](t.Context(), s.DB, "SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()")
	require.NoError(t, err)
	require.Zero(t, deadlocks)
}
