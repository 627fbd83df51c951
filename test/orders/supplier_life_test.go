package orders_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/advance"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/supplier"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// Every call that changes something at WeChat loses its first answer.
func TestASuppliersWholeLifeAtWeChat(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		loseAnswer := func(operations ...sandbox.Operation) {
			for _, operation := range operations {
				s.InjectFault(operation, sandbox.ExecuteThenDrop)
			}
		}

		loseAnswer(sandbox.OpEnrol)
		m := &harness.Market{Service: s, PayMode: harness.WeChatPartner, Supplier: s.EnrolSupplier(), Helper: s.AddLeader(harness.WeChatPartner)}
		m.Campaign = harness.Create[order.Campaign](s, "/v1/campaigns", s.CampaignRequest(m.Supplier.Number)).Number
		require.Zero(t, s.SupplierBalance(m.Supplier).Available)

		o := m.Sell()
		require.EqualValues(t, 9940, s.SupplierBalance(m.Supplier).Pending)
		loseAnswer(sandbox.OpShare, sandbox.OpRelease)
		s.SettleAndPayOut(o)
		payoutEvery(s, 2*time.Minute, 3)
		require.EqualValues(t, 8000, s.SupplierBalance(m.Supplier).Available)

		loseAnswer(sandbox.OpSupplierWithdrawal)
		withdrawal := s.WithdrawFor(m.Supplier, 8000)
		s.Restart()
		s.FollowWithdrawalsAfter(2 * harness.Day)
		s.RequireSupplierWithdrawal(withdrawal, supplier.Succeeded, "", 1)
		require.Zero(t, s.SupplierBalance(m.Supplier).Available)

		refund := harness.Create[order.OrderRefund](s, harness.OrderRefundsPath(o), harness.OrderRefundRequest(10000))
		require.Contains(t, refund.Reason.String(), "NOT_ENOUGH")
		s.Advance(harness.Day)
		loseAnswer(sandbox.OpRefund)
		s.PostOK(harness.AdvancePath(refund), harness.AdvanceReason)
		s.Restart()
		s.QueryPendingAfter(2 * time.Minute)
		require.Equal(t, order.Succeeded, getOrderRefund(s, refund).Status)
		require.Equal(t, []string{"supplier platform 10000"}, m.DebtsByRole())
		require.Equal(t, sandbox.OpeningBalance-10000, s.OperationBalance())

		// The shares and the fee have come back to the supplier, and the next sale brings the rest.
		require.EqualValues(t, 2000, s.SupplierBalance(m.Supplier).Available)
		loseAnswer(sandbox.OpReturnAdvance)
		s.SettleAndPayOut(m.Sell(), m.Sell())
		require.Equal(t, advance.Recovering, s.AdvanceOf(refund).Status)
		s.Restart()
		s.Advance(10 * time.Minute)
		s.RunJob("recover-advances")
		require.Equal(t, advance.Recovered, s.AdvanceOf(refund).Status)
		require.Empty(t, m.DebtsByRole())
		require.Equal(t, sandbox.OpeningBalance, s.OperationBalance())
		require.EqualValues(t, 8000, s.SupplierBalance(m.Supplier).Available)
		require.EqualValues(t, 16000, s.Earnings(m.Supplier).Paid)

		requireCleanReconciliation(m)
		var events []string
		for _, item := range harness.Items[report.TimelineItem](s, "/v1/timeline?q="+o.Number) {
			events = append(events, item.Event)
		}
		require.Subset(t, events, []string{"advance.allowed", "advance.owed", "transaction.refund_advance", "debt.recovery", "advance.recovered"})
	})
}
