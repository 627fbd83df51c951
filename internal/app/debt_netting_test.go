package app_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// owe imports debts of one amount. A zero leader is the platform.
func (s *service) owe(debtor, creditor leader.Leader, count int, amount money.Fen) {
	s.t.Helper()
	ctx := s.t.Context()
	stored := func(l leader.Leader) leader.Leader {
		known, err := leader.ByNumbers(ctx, s.DB, l.Number)
		require.NoError(s.t, err)
		return known[l.Number]
	}
	debtor, creditor = stored(debtor), stored(creditor)
	require.NoError(s.t, s.DB.Write(ctx, func(tx *db.Tx) error {
		var debts []debt.Imported
		for range count {
			source := reference()
			identity, err := s.Directory.Next(ctx, tx, idempotency.Debts, source)
			if err != nil {
				return err
			}
			debts = append(debts, debt.Imported{Identity: identity, Draft: debt.Draft{Debtor: debtor, Creditor: creditor, Amount: amount, Source: source, Cause: "旧账"}})
		}
		return s.Debts.Import(ctx, tx, idempotency.Caller{Application: "shop", Actor: "test"}, debts)
	}))
}

func TestDebtIsNettedPastManyThatCannotBeCollected(t *testing.T) {
	eachMode(t, []mode{{}, alipayPage}, func(t *testing.T, m *market) {
		unreachable := m.addLeader(m.mode)
		m.do("/v1/leaders/"+unreachable.Number+"/dispute", complaint)
		m.owe(m.helper, unreachable, 120, 10)
		m.owe(m.helper, leader.Leader{}, 150, 2)

		m.paidOut(m.sell())
		require.EqualValues(t, 700, m.atChannel().Helper)
		require.EqualValues(t, 1200, m.earnings(m.helper).Owes)
	})
}

func TestPlatformsManyDebtsAreAllNettedAndOffset(t *testing.T) {
	eachMode(t, []mode{alipayPage}, func(t *testing.T, m *market) {
		m.owe(leader.Leader{}, m.helper, 150, 2)
		create[order.Commission](m.service, "/v1/commissions", order.AdjustmentRequest{Reference: reference(), Leader: m.helper.Number, Amount: -300, Reason: "罚款"})
		require.Empty(t, m.debts())

		m.owe(leader.Leader{}, m.supplier, 450, 2)
		m.paidOut(m.sell())
		require.Empty(t, m.debts())
		require.Equal(t, parts(8900, 1000, 40), m.atChannel())
	})
}
