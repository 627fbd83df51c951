package debt

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Imported is what remains of a debt in another system. Its source is that system's id for it.
type Imported struct {
	idempotency.Identity
	Draft
}

// Import saves debts from another system. Unlike a debt that arises here, an imported one is not in its
// leaders' accounts yet, so Import posts it. The opening account stands for the platform.
func (s *Service) Import(ctx context.Context, tx *db.Tx, caller idempotency.Caller, imported []Imported) error {
	var carries []ledger.OpeningBalance
	debts := make([]Debt, len(imported))
	for i, row := range imported {
		d := row.debt().opened(row.Identity, tx.Now())
		d.Application = caller.Application
		d.Cause = cmp.Or(d.Cause, importedCause.With())
		debts[i] = d
		if row.Debtor.ID != 0 {
			carries = append(carries, ledger.OpeningBalance{Account: row.Debtor.Account, Amount: -d.Amount, Reference: d.Source, Source: d.Number})
		}
		if row.Creditor.ID != 0 {
			carries = append(carries, ledger.OpeningBalance{Account: row.Creditor.Account, Amount: d.Amount, Reference: d.Source, Source: d.Number})
		}
	}
	if err := db.Insert(ctx, tx, "debts", debts...); err != nil {
		return fmt.Errorf("insert imported debts: %w", err)
	}
	book, err := s.Ledger.PostOpeningBalances(ctx, tx, caller, nil, carries)
	if err != nil {
		return fmt.Errorf("post imported debts: %w", err)
	}
	if err := book.Save(ctx); err != nil {
		return fmt.Errorf("save the transactions of imported debts: %w", err)
	}
	return nil
}
