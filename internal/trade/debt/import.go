package debt

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Imported is what remains of a debt in another system. Its source is that system's id for it.
type Imported struct {
	idempotency.Identity
	Draft
}

// Import saves debts. Unlike one that arises here, an imported debt is not in its
// leaders' accounts yet, so it is posted. The opening account stands for the platform.
func (reg *Service) Import(ctx context.Context, tx *db.Tx, caller idempotency.Caller, imported []Imported) error {
	var carries []ledger.Carry
	debts := make([]Debt, len(imported))
	for i, c := range imported {
		debts[i] = Debt{
			ID: c.ID, Number: c.Number, Application: caller.Application, Source: c.Source, Cause: c.Cause, Status: Open, Amount: c.Amount, Remaining: c.Amount,
			DebtorID: c.Debtor.ID, Debtor: nameOf(c.Debtor), CreditorID: c.Creditor.ID, Creditor: nameOf(c.Creditor), CreatedAt: tx.Now(), UpdatedAt: tx.Now(),
		}
		if c.Debtor.ID != 0 {
			carries = append(carries, ledger.Carry{Account: c.Debtor.Account, Amount: -c.Amount, Reference: c.Source, Source: c.Number})
		}
		if c.Creditor.ID != 0 {
			carries = append(carries, ledger.Carry{Account: c.Creditor.Account, Amount: c.Amount, Reference: c.Source, Source: c.Number})
		}
	}
	if err := db.Insert(ctx, tx, "debts", debts...); err != nil {
		return err
	}
	book, err := reg.Ledger.BringForward(ctx, tx, caller, nil, carries)
	if err != nil {
		return err
	}
	return book.Save(ctx)
}
