package operations_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestARestoreFindsTheSubsidiesThatWerePaidAndPaysNoOther(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		m := s.OpenSubsidisedMarket()
		paidOut, refundedAfter, refundedBefore, onlyRefunded := m.SellSubsidised(), m.SellSubsidised(), m.SellSubsidised(), m.SellSubsidised()
		s.Settle(paidOut, refundedAfter, refundedBefore)
		restore := takeBackup(s)

		requests := map[string]order.OrderRefundRequest{}
		for _, o := range []order.Order{refundedAfter, refundedBefore, onlyRefunded} {
			requests[o.Number] = harness.OrderRefundRequest(4250)
		}
		s.RefundOrder(refundedBefore, requests[refundedBefore.Number])
		s.RefundOrder(onlyRefunded, requests[onlyRefunded.Number])
		s.RunJob("payout")
		s.RefundOrder(refundedAfter, requests[refundedAfter.Number])
		s.RunJob("payout")
		require.EqualValues(t, 551+275+275, s.SubsidiesPaid())
		balances := channelBalances(s)

		restoreBackup(s, restore)
		for _, o := range []order.Order{refundedAfter, refundedBefore, onlyRefunded} {
			harness.Create[order.OrderRefund](s, harness.OrderRefundsPath(o), requests[o.Number])
		}
		for range 3 {
			s.QueryPendingAfter(10 * time.Minute)
			s.RunJob("payout")
		}
		require.Equal(t, balances, channelBalances(s), "nothing moves during a recovery")
		require.Equal(t, order.Frozen, s.CommissionOf(onlyRefunded, split.Helper).Status)
		require.Empty(t, s.ShareOrders(onlyRefunded))
		require.Contains(t, s.ShareOrders(paidOut), "subsidy platform 551 succeeded")
		require.Contains(t, s.ShareOrders(refundedBefore), "subsidy platform 275 succeeded")
		require.Contains(t, s.ShareOrders(refundedAfter), "subsidy_return platform 276 succeeded")

		s.ReconcileTomorrow()
		require.Empty(t, s.AllDiscrepancies(nil))
		s.PostOK("/v1/recoveries/"+openRecovery(s).Number+"/end", recon.RecoveryEnding{Reason: "已核对"})
		s.SettleAndPayOut(onlyRefunded)
		require.Equal(t, harness.Parts(20000, 2500, 0), m.RequireBooksMatchChannel())
		require.EqualValues(t, 551+3*275, s.SubsidiesPaid())
		require.Empty(t, m.DebtsByRole())
	})
}
