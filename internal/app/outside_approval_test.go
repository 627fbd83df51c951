package app_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/approval"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// awaitApproval makes a proposal, and returns the calls with which a colleague decides on it.
func (s *service) awaitApproval(kind approval.Kind, subject string, amount money.Fen) (approve, reject func()) {
	s.t.Helper()
	ctx := s.t.Context()
	approvals := approval.Service{DB: s.DB, Directory: s.Directory, Orders: s.Orders, Debts: s.Debts}
	proposer, colleague := idempotency.Caller{Application: "shop", Actor: "user:li"}, idempotency.Caller{Application: "shop", Actor: "user:wang"}
	proposed, err := approvals.Propose(ctx, proposer, reference(), approval.Proposal{Kind: kind, Subject: subject, Amount: amount, Reason: "回单"})
	require.NoError(s.t, err)
	approve = func() {
		_, err := approvals.Approve(ctx, colleague, proposed.Record.Number, "已核对")
		require.NoError(s.t, err)
	}
	reject = func() {
		_, err := approvals.Reject(ctx, colleague, proposed.Record.Number, "未见回单")
		require.NoError(s.t, err)
	}
	return approve, reject
}

func TestLineWaitsWhileItsOutsidePayoutAwaitsApproval(t *testing.T) {
	eachMode(t, []mode{{}, alipayPage}, func(t *testing.T, m *market) {
		paidByBank, mistaken := m.sell(), m.sell()
		m.onSheet(paidByBank, mistaken)
		approve, _ := m.awaitApproval(approval.OutsidePayout, m.commissionOf(paidByBank, split.Helper).Number, 1000)
		_, reject := m.awaitApproval(approval.OutsidePayout, m.commissionOf(mistaken, split.Helper).Number, 1000)
		m.run("payout")
		require.Zero(t, m.atChannel().Helper)
		require.Equal(t, "an outside payout awaits approval", m.commissionOf(paidByBank, split.Helper).Waiting)

		approve()
		reject()
		m.payoutEvery(time.Hour, 1)
		require.EqualValues(t, 1000, m.atChannel().Helper)
		require.Equal(t, order.Earnings{Paid: 2000}, m.earnings(m.helper))
	})
}

func TestDebtIsNotNettedWhileItsRepaymentAwaitsApproval(t *testing.T) {
	eachMode(t, []mode{{}}, func(t *testing.T, m *market) {
		m.owe(m.helper, leader.Leader{}, 1, 300)
		approve, _ := m.awaitApproval(approval.Repayment, m.openDebts()[0].Number, 300)
		m.paidOut(m.sell())
		require.EqualValues(t, 1000, m.atChannel().Helper)
		approve()
		require.Empty(t, m.debts())
	})
}

func TestCheckOfAnOutsidePayoutRefusesWhatRecordingWould(t *testing.T) {
	eachMode(t, []mode{alipayPage}, func(t *testing.T, m *market) {
		o := m.sell()
		number := m.commissionOf(o, split.Helper).Number
		check := func(amount money.Fen) error {
			return m.Orders.CheckOutsidePayout(t.Context(), "shop", number, amount)
		}
		require.ErrorContains(t, check(1000), "it is not due")

		m.onSheet(o)
		before := m.dump()
		require.ErrorContains(t, check(999), "1000 is owed")
		require.NoError(t, check(1000))
		require.Equal(t, before, m.dump())

		m.outage(sandbox.OpShare, "")
		m.run("payout")
		require.ErrorContains(t, check(1000), "an instruction of its order is open")
	})
}

func TestRefundWhileAnOutsidePayoutAwaitsApprovalLeavesADebtAndPaysNothingTwice(t *testing.T) {
	for refund, overpaid := range map[money.Fen]money.Fen{2000: 200, 10000: 1000} {
		t.Run(fmt.Sprint(refund), func(t *testing.T) {
			eachMode(t, []mode{{}, alipayPage}, func(t *testing.T, m *market) {
				o := m.sell()
				m.onSheet(o)
				number := m.commissionOf(o, split.Helper).Number
				approve, _ := m.awaitApproval(approval.OutsidePayout, number, 1000)
				m.refundOrder(o, order.OrderRefundRequest{Reference: reference(), Amount: refund})
				approve()
				_, err := m.Orders.PayOutsideAsChecked(t.Context(), idempotency.Caller{Application: "shop", Actor: "user:wang"}, number,
					order.OutsidePayout{Amount: 1000, Evidence: "回单"})
				require.NoError(t, err, "as after a crash")

				m.payoutEvery(time.Hour, 2)
				require.Zero(t, m.atChannel().Helper)
				require.Equal(t, overpaid, m.earnings(m.helper).Owes)
			})
		})
	}
}

func TestAdjustmentInTheSuppliersRoleWaitsLikeAnother(t *testing.T) {
	eachMode(t, []mode{{}}, func(t *testing.T, m *market) {
		create[order.Commission](m.service, "/v1/commissions", order.AdjustmentRequest{
			Reference: reference(), Leader: m.helper.Number, Role: split.Supplier, Amount: 300, Reason: "补贴",
		})
		m.blockOwner(m.helper.Reference)
		m.run("settle")
		m.run("payout")
		require.Equal(t, order.Earnings{Paying: 300}, m.earnings(m.helper))
	})
}
