package order

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// recordDebts turns into debts whatever the channel will not move between an order's parties.
func (s *Service) recordDebts(ctx context.Context, tx *db.Tx, f *orderFunds) error {
	if !f.viaChannel() {
		return nil
	}
	for _, d := range f.snapshot(tx.Now()).Debts() {
		if err := s.recordDebt(ctx, tx, f, d); err != nil {
			return err
		}
	}
	return nil
}

// recordDebt records a debt between two parties. From then on the order counts the amount as moved.
func (s *Service) recordDebt(ctx context.Context, tx *db.Tx, f *orderFunds, d split.Debt) error {
	f.addPaid(d.Debtor, -d.Amount)
	f.addPaid(d.Creditor, d.Amount)

	debtor := f.leaderOf(d.Debtor)
	creditor := f.leaderOf(d.Creditor)
	recorded, writeOffUndone, err := s.Debts.RecordForOrder(ctx, tx, debt.Draft{
		Application: f.Application,
		Debtor:      debtor,
		Creditor:    creditor,
		Amount:      d.Amount,
		Source:      f.OrderNumber,
		Cause:       d.Cause,
		Actor:       f.actor,
	})
	if err != nil {
		return fmt.Errorf("record the %s's debt to the %s on order %s: %w", d.Debtor, d.Creditor, f.OrderNumber, err)
	}

	// A party that had written its share off does not owe it back after a refund.
	income := s.Ledger.Platform.CommissionIncome
	f.post(movement{
		cause:  recorded.Number,
		kind:   ledger.WriteOff,
		from:   cmp.Or(creditor.Account, income),
		to:     cmp.Or(debtor.Account, income),
		amount: writeOffUndone,
	})

	if d.Creditor.EarnsByShare() {
		f.commission(d.Creditor).markOwed(recorded.Number)
	}
	return nil
}
