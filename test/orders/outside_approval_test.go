package orders_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/approval"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// awaitApproval makes a proposal, and returns the calls with which a colleague decides on it.
func awaitApproval(s *harness.Service, kind approval.Kind, subject string, amount money.Fen) (approve, reject func()) {
	s.T.Helper()
	ctx := s.T.Context()
	approvals := approval.Service{DB: s.DB, Directory: s.Directory, Orders: s.Orders, Debts: s.Debts}
	proposer := idempotency.Caller{Application: "shop", Actor: "user:li"}
	colleague := idempotency.Caller{Application: "shop", Actor: "user:wang"}
	proposed, err := approvals.Propose(ctx, proposer, harness.NewReference(), approval.Proposal{
		Kind:    kind,
		Subject: subject,
		Amount:  amount,
		Reason:  "回单",
	})
	require.NoError(s.T, err)
	approve = func() {
		_, err := approvals.Approve(ctx, colleague, proposed.Record.Number, "已核对")
		require.NoError(s.T, err)
	}
	reject = func() {
		_, err := approvals.Reject(ctx, colleague, proposed.Record.Number, "未见回单")
		require.NoError(s.T, err)
	}
	return approve, reject
}

func TestLineWaitsWhileItsOutsidePayoutAwaitsApproval(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.FromWallet, harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		paidByBank, mistaken := m.Sell(), m.Sell()
		m.Settle(paidByBank, mistaken)
		approve, _ := awaitApproval(m.Service, approval.OutsidePayout, m.CommissionOf(paidByBank, split.Helper).Number, 1000)
		_, reject := awaitApproval(m.Service, approval.OutsidePayout, m.CommissionOf(mistaken, split.Helper).Number, 1000)
		m.RunJob("payout")
		require.Zero(t, m.ReceivedAtChannel().Helper)
		require.Equal(t, "an outside payout awaits approval", m.CommissionOf(paidByBank, split.Helper).Waiting)

		approve()
		reject()
		require.Equal(t, order.WaitsForPayout, m.CommissionOf(mistaken, split.Helper).WaitingCode, "before the payout has looked again")
		payoutEvery(m.Service, time.Hour, 1)
		require.EqualValues(t, 1000, m.ReceivedAtChannel().Helper)
		require.Equal(t, order.Earnings{Paid: 2000}, m.Earnings(m.Helper))
	})
}

func TestDebtIsNotNettedWhileItsRepaymentAwaitsApproval(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.FromWallet}, func(t *testing.T, m *harness.Market) {
		addDebts(m.Service, m.Helper, leader.Leader{}, 1, 300)
		approve, _ := awaitApproval(m.Service, approval.Repayment, m.OpenDebts()[0].Number, 300)
		m.SettleAndPayOut(m.Sell())
		require.EqualValues(t, 1000, m.ReceivedAtChannel().Helper)
		approve()
		require.Empty(t, m.DebtsByRole())
	})
}

func TestCheckOfAnOutsidePayoutRefusesWhatRecordingWould(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		o := m.Sell()
		number := m.CommissionOf(o, split.Helper).Number
		check := func(amount money.Fen) error {
			return m.Orders.CheckOutsidePayout(t.Context(), "shop", number, amount)
		}
		require.ErrorContains(t, check(1000), "it is not due")

		m.Settle(o)
		before := m.Dump()
		require.ErrorContains(t, check(999), "¥10.00 is owed")
		require.NoError(t, check(1000))
		require.Equal(t, before, m.Dump())

		startOutage(m.Service, sandbox.OpShare, "")
		m.RunJob("payout")
		require.ErrorContains(t, check(1000), "an instruction of its order is open")
	})
}

func TestRefundWhileAnOutsidePayoutAwaitsApprovalLeavesADebtAndPaysNothingTwice(t *testing.T) {
	for refund, overpaid := range map[money.Fen]money.Fen{2000: 200, 10000: 1000} {
		t.Run(fmt.Sprint(refund), func(t *testing.T) {
			harness.EachMode(t, []harness.PayMode{harness.FromWallet, harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
				o := m.Sell()
				m.Settle(o)
				number := m.CommissionOf(o, split.Helper).Number
				approve, _ := awaitApproval(m.Service, approval.OutsidePayout, number, 1000)
				m.RefundOrder(o, order.OrderRefundRequest{Reference: harness.NewReference(), Amount: refund})
				approve()
				_, err := m.Orders.PayOutsideAsChecked(t.Context(), idempotency.Caller{Application: "shop", Actor: "user:wang"}, number,
					order.OutsidePayout{Amount: 1000, Evidence: "回单"})
				require.NoError(t, err, "as after a crash")

				payoutEvery(m.Service, time.Hour, 2)
				require.Zero(t, m.ReceivedAtChannel().Helper)
				require.Equal(t, overpaid, m.Earnings(m.Helper).Owes)
			})
		})
	}
}

func TestAdjustmentInTheSuppliersRoleWaitsLikeAnother(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.FromWallet}, func(t *testing.T, m *harness.Market) {
		harness.Create[order.Commission](m.Service, "/v1/commissions", order.AdjustmentRequest{
			Reference: harness.NewReference(), Leader: m.Helper.Number, Role: split.Supplier, Amount: 300, Reason: "补贴",
		})
		blockOwner(m.Service, m.Helper.Reference)
		m.RunJob("settle")
		m.RunJob("payout")
		require.Equal(t, order.Earnings{Paying: 300}, m.Earnings(m.Helper))
	})
}
