package orders_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// addDebts imports debts of one amount. A zero leader is the platform.
func addDebts(s *harness.Service, debtor, creditor leader.Leader, count int, amount money.Fen) {
	s.T.Helper()
	ctx := s.T.Context()
	stored := func(l leader.Leader) leader.Leader {
		known, err := leader.ByNumbers(ctx, s.DB, l.Number)
		require.NoError(s.T, err)
		return known[l.Number]
	}
	debtor = stored(debtor)
	creditor = stored(creditor)
	require.NoError(s.T, s.DB.Write(ctx, func(tx *db.Tx) error {
		var debts []debt.Imported
		for range count {
			source := harness.NewReference()
			identity, err := s.Directory.Next(ctx, tx, idempotency.Debts, source)
			if err != nil {
				return err
			}
			debts = append(debts, debt.Imported{Identity: identity, Draft: debt.Draft{
				Debtor:   debtor,
				Creditor: creditor,
				Amount:   amount,
				Source:   source,
				Cause:    reason.Text("旧账"),
			}})
		}
		return s.Debts.Import(ctx, tx, idempotency.Caller{Application: "shop", Actor: "test"}, debts)
	}))
}

func TestDebtIsNettedPastManyThatCannotBeCollected(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.FromWallet, harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		unreachable := m.AddLeader(m.PayMode)
		m.PostOK("/v1/leaders/"+unreachable.Number+"/dispute", complaint)
		addDebts(m.Service, m.Helper, unreachable, 120, 10)
		addDebts(m.Service, m.Helper, leader.Leader{}, 150, 2)

		m.SettleAndPayOut(m.Sell())
		require.EqualValues(t, 700, m.ReceivedAtChannel().Helper)
		require.EqualValues(t, 1200, m.Earnings(m.Helper).Owes)
	})
}

func TestPlatformsManyDebtsAreAllNettedAndOffset(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.AlipayPage}, func(t *testing.T, m *harness.Market) {
		addDebts(m.Service, leader.Leader{}, m.Helper, 150, 2)
		harness.Create[order.Commission](m.Service, "/v1/commissions", order.AdjustmentRequest{
			Reference: harness.NewReference(),
			Leader:    m.Helper.Number,
			Amount:    -300,
			Reason:    "罚款",
		})
		require.Empty(t, m.DebtsByRole())

		addDebts(m.Service, leader.Leader{}, m.Supplier, 450, 2)
		m.SettleAndPayOut(m.Sell())
		require.Empty(t, m.DebtsByRole())
		require.Equal(t, harness.Parts(8900, 1000, 40), m.ReceivedAtChannel())
	})
}
