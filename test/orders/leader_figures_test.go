package orders_test

import (
	"encoding/json"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// paidNotices returns the events commission.paid of one commission, as "paid order_reference receipt".
func paidNotices(s *harness.Service, commission string) (all []string) {
	s.T.Helper()
	for _, e := range s.FeedPage("type=commission.paid&limit=1000").Items {
		var notice order.PaidNotice
		require.NoError(s.T, json.Unmarshal(e.Data, &notice))
		if notice.Number == commission {
			all = append(all, fmt.Sprint(notice.Paid, " ", notice.OrderReference, " ", notice.Receipt))
		}
	}
	return all
}

func requirePaidOnce(s *harness.Service, number string, amount money.Fen) {
	s.T.Helper()
	c := harness.Get[order.Commission](s, "/v1/commissions/"+number)
	require.NotEmpty(s.T, c.Receipt)
	require.Equal(s.T, []string{fmt.Sprint(amount, " ", c.OrderReference, " ", c.Receipt)}, paidNotices(s, number))
	require.NotZero(s.T, c.PaidAt)
	require.Zero(s.T, c.ExpectedAt)
	require.Empty(s.T, c.WaitingCode)
}

func TestCommissionsArriveWhenTheyWereExpected(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatDirect}, func(t *testing.T, m *harness.Market) {
		runJobsAt := func(at time.Time) {
			m.Advance(at.Sub(m.DB.Clock().Now()))
			for _, job := range []string{"unfreeze", "settle", "payout"} {
				m.RunJob(job)
			}
		}
		monday := order.Weekly.Next(m.DB.Clock().Now()).Add(10 * time.Hour)
		runJobsAt(monday)
		first, second, unconfirmed := m.Sell(), m.Sell(), m.Sell()
		m.AddRule("commission", `{"freeze_days":15}`)
		nearDeadline := m.Sell()

		runJobsAt(monday.Add(harness.Day))
		m.PostOK("/v1/orders/"+first.Number+"/complete", nil)
		runJobsAt(monday.Add(2 * harness.Day))
		m.PostOK("/v1/orders/"+second.Number+"/complete", nil)

		c := m.CommissionOf(first, split.Helper)
		require.Equal(t, first.Reference, c.OrderReference)
		require.Equal(t, []split.Item{{SKU: "box", Quantity: 1}}, c.Goods)
		require.NotEmpty(t, c.CampaignTitle)
		require.Equal(t, order.WaitsForFreeze, c.WaitingCode)
		require.Equal(t, order.WaitsForCompletion, m.CommissionOf(unconfirmed, split.Helper).WaitingCode)

		// A dispute shows at once, and has no known end. The supplier would be paid at the channel's deadline.
		m.PostOK("/v1/leaders/"+m.Helper.Number+"/dispute", map[string]string{"reason": "调查"})
		c = m.CommissionOf(first, split.Helper)
		require.Equal(t, "leader_dispute 调查", fmt.Sprint(c.WaitingCode, " ", c.WaitingDetail))
		require.Equal(t, "its freeze has not run out", c.Waiting)
		require.Zero(t, c.ExpectedAt)
		require.WithinDuration(t, m.GetPayout(first).Deadline, m.CommissionOf(first, split.Supplier).ExpectedAt, 2*time.Hour)
		m.PostOK("/v1/leaders/"+m.Helper.Number+"/end-dispute", map[string]string{"reason": "结束"})

		all := []order.Order{first, second, unconfirmed, nearDeadline}
		var promised []time.Time
		for _, o := range all {
			promised = append(promised, m.CommissionOf(o, split.Helper).ExpectedAt)
			require.Equal(t, promised[len(promised)-1], m.CommissionOf(o, split.Supplier).ExpectedAt)
		}
		for i, o := range all {
			runJobsAt(promised[i].Add(-3 * time.Hour))
			require.Equal(t, 1000*money.Fen(i), m.ReceivedAtChannel().Helper, "order %d came early", i)
			require.Equal(t, promised[i], m.CommissionOf(o, split.Helper).ExpectedAt)
			require.Empty(t, paidNotices(m.Service, m.CommissionOf(o, split.Helper).Number))

			runJobsAt(promised[i].Add(-time.Minute))
			n := money.Fen(i + 1)
			require.Equal(t, harness.Parts(8000*n, 1000*n, 940*n), m.ReceivedAtChannel(), "order %d is late", i)
			requirePaidOnce(m.Service, m.CommissionOf(o, split.Helper).Number, 1000)
			requirePaidOnce(m.Service, m.CommissionOf(o, split.Supplier).Number, 8000)
		}
		early := m.CommissionOf(nearDeadline, split.Helper)
		require.Equal(t, order.Settleable, early.Status, "it went ahead of its settlement")
		runJobsAt(promised[3].Add(2 * harness.Day))
		requirePaidOnce(m.Service, early.Number, 1000)
	})
}

func TestOwedCommissionIsAnnouncedOnlyWhenItsMoneyHasArrived(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		sold := sellUnshared(m, 5)
		orderOf := map[string]order.Order{}
		for _, o := range sold {
			orderOf[o.Number] = o
			c := m.CommissionOf(o, split.Helper)
			require.Equal(t, order.WaitsForSupplier, c.WaitingCode)
			require.Zero(t, c.ExpectedAt)
			require.Empty(t, paidNotices(m.Service, c.Number))
		}
		oldestOwed := func() (order.Order, string) {
			o := orderOf[m.OpenDebts()[0].Source]
			return o, m.CommissionOf(o, split.Helper).Number
		}

		_, repaid := oldestOwed()
		reduceDebt(m, "repayments", 300)
		require.Empty(t, paidNotices(m.Service, repaid))
		reduceDebt(m, "repayments", 700)
		requirePaidOnce(m.Service, repaid, 1000)

		_, givenUp := oldestOwed()
		reduceDebt(m, "write-offs", 1000)
		require.Empty(t, paidNotices(m.Service, givenUp))

		o, refunded := oldestOwed()
		m.RefundOrder(o, harness.OrderRefundRequest(10000))
		require.Empty(t, paidNotices(m.Service, refunded), "the refund ended the debt, and nothing arrived")

		o, halved := oldestOwed()
		reduceDebt(m, "repayments", 500)
		m.RefundOrder(o, harness.OrderRefundRequest(5000))
		requirePaidOnce(m.Service, halved, 500)

		_, netted := oldestOwed()
		month := harness.Items[order.MonthlyEarnings](m.Service, "/v1/leaders/"+m.Helper.Number+"/earnings/months")[0]
		require.Equal(t, order.EarningsFigures{Orders: 5, Earned: 5000, Refunded: 1500, Net: 3500, Paid: 1500, Owed: 1000, WrittenOff: 1000}, month.EarningsFigures)

		// The next order's share fails once, and is expected with its retry.
		next := m.Sell()
		m.AddFault(sandbox.Fault{Operation: sandbox.OpShare, Effect: sandbox.Fail, Number: m.Helper.Payout.WeChat.Account})
		m.SettleAndPayOut(next)
		failed := m.CommissionOf(next, split.Helper)
		require.Equal(t, order.WaitsForRetry, failed.WaitingCode)
		require.WithinRange(t, failed.ExpectedAt, failed.RetryAt, failed.RetryAt.Add(2*time.Hour))
		require.Equal(t, failed.ExpectedAt, m.CommissionOf(next, split.Supplier).ExpectedAt)
		payoutEvery(m.Service, harness.Day, 1)
		requirePaidOnce(m.Service, failed.Number, 1000)

		// A creditor whose share has failed gets nothing more out of that order. The one after it pays the last debt.
		require.Empty(t, paidNotices(m.Service, netted))
		m.SettleAndPayOut(m.Sell())
		requirePaidOnce(m.Service, netted, 1000)
	})
}

func TestLeadersMonthsAndTheListOfRefunds(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
		other := s.OpenMarket(harness.FromWallet, m.Supplier) // in which the supplier is the helper
		kept, paidOutside, returned, elsewhere := m.Sell(), m.Sell(), m.Sell(), other.Sell()
		abandoned := harness.Create[order.Order](s, "/v1/orders", m.OrderRequest(1))
		require.Equal(t, order.WaitsForPayment, m.CommissionOf(abandoned, split.Helper).WaitingCode)
		require.Zero(t, m.CommissionOf(abandoned, split.Helper).ExpectedAt)
		s.PostOK("/v1/orders/"+abandoned.Number+"/cancel", nil)
		s.RefundOrder(returned, harness.OrderRefundRequest(10000))
		refundElsewhere := s.RefundOrder(elsewhere, harness.OrderRefundRequest(1000))

		s.Settle(kept, paidOutside)
		byBank := m.CommissionOf(paidOutside, split.Helper).Number
		s.PostOK("/v1/commissions/"+byBank+"/outside-payout", order.OutsidePayout{Amount: 1000, Evidence: "回单"})
		requirePaidOnce(s, byBank, 1000)
		s.RunJob("payout")
		requirePaidOnce(s, m.CommissionOf(kept, split.Helper).Number, 1000)

		// It is still January in UTC.
		s.Clock.Set(order.Monthly.Next(harness.Epoch))
		late := s.RefundOrder(kept, harness.OrderRefundRequest(2500))
		adjust := func(amount money.Fen) order.Commission {
			return harness.Create[order.Commission](s, "/v1/commissions", order.AdjustmentRequest{
				Reference: harness.NewReference(), Leader: m.Supplier.Number, Amount: amount, Reason: "更正", Related: m.CommissionOf(kept, split.Supplier).Number,
			})
		}
		reward := adjust(500)
		adjust(-200)
		require.Equal(t, kept.Reference, reward.OrderReference)
		require.Equal(t, order.WaitsForSettlement, reward.WaitingCode)

		path := "/v1/leaders/" + m.Supplier.Number + "/earnings/months"
		february := order.EarningsFigures{Adjusted: 500, Net: 500, Settleable: 500, Deducted: 200}
		months := harness.Items[order.MonthlyEarnings](s, path)
		require.Equal(t, []order.MonthlyEarnings{
			{Month: "2026-02", EarningsFigures: february, Roles: []order.RoleEarnings{{Role: split.Supplier, EarningsFigures: february}}},
			{
				Month:           "2026-01",
				EarningsFigures: order.EarningsFigures{Orders: 4, Earned: 25000, Refunded: 10100, Net: 14900, Frozen: 900, Paid: 14000},
				Roles: []order.RoleEarnings{
					{Role: split.Helper, EarningsFigures: order.EarningsFigures{Orders: 1, Earned: 1000, Refunded: 100, Net: 900, Frozen: 900}},
					{Role: split.Supplier, EarningsFigures: order.EarningsFigures{Orders: 3, Earned: 24000, Refunded: 10000, Net: 14000, Paid: 14000}},
				},
			},
		}, months)
		require.Equal(t, order.Earnings{Frozen: 900, Settleable: 500, Paid: 14000, Owes: 200}, s.Earnings(m.Supplier))
		require.Equal(t, months[1:], harness.Items[order.MonthlyEarnings](s, path+"?month=2026-01"))

		s.RunJob("settle")
		s.RunJob("payout")
		requirePaidOnce(s, reward.Number, 500)

		for query, want := range map[string]int{
			"": 3, "status=succeeded": 3, "status=failed": 0, "campaign=" + m.Campaign: 2, "campaign=CP0": 0, "month=2026-02": 1,
			"leader=" + other.Supplier.Number: 1, "order=" + kept.Number: 1, "order=OD0": 0, "reference=unknown": 0,
			"campaign=" + other.Campaign + "&order=" + kept.Number: 0,
		} {
			require.Len(t, harness.Items[order.OrderRefund](s, "/v1/order-refunds?"+query), want, query)
		}
		require.Equal(t, []order.OrderRefund{refundElsewhere}, harness.Items[order.OrderRefund](s, "/v1/order-refunds?reference="+refundElsewhere.Reference))
		page := harness.Get[db.Page[order.OrderRefund]](s, "/v1/order-refunds?limit=1&campaign="+m.Campaign)
		require.Equal(t, []order.OrderRefund{late}, page.Items)
		rest := harness.Items[order.OrderRefund](s, "/v1/order-refunds?limit=1&campaign="+m.Campaign+"&cursor="+page.NextCursor)
		require.Equal(t, returned.Number, rest[0].OrderNumber)
	})
}

func TestListOfCommissionsMakesNoQueryForEachRow(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		m := s.OpenMarket(harness.FromWallet, s.AddLeader(harness.FromWallet))
		queries := func() int64 {
			var count atomic.Int64
			watched := db.Watch(t.Context(), func(string, []any) { count.Add(1) })
			_, err := s.Orders.ListCommissions(watched, "shop", order.CommissionFilter{}, db.Paging{})
			require.NoError(t, err)
			return count.Load()
		}
		m.Sell()
		forOne := queries()
		require.Positive(t, forOne)
		for range 4 {
			m.Sell()
		}
		require.Equal(t, forOne, queries())
	})
}
