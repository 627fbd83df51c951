package wallet

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// A spending can be held first, as a wallet's part of an order is until the rest is paid. The hold is its source's
// main reserve. The rules apply when it is made, so that nothing can refuse its capture after the buyer has paid the rest.

// Hold freezes the amount of one of the spendings for which the batch was made, or refuses it. It posts nothing.
func (b *SpendBatch) Hold(spending Spending) error {
	if err := b.admit(spending); err != nil {
		return err
	}
	hold := Hold{
		Reference: spending.Reference,
		Account:   spending.From,
		Source:    spending.Source,
		Amount:    spending.Amount,
		Metadata:  spending.Metadata,
		Actor:     spending.Actor,
	}
	if err := hold.freeze(b.book); err != nil {
		return err
	}
	b.holds = append(b.holds, hold)
	b.check.count(spending.intent(), b.book.Now())
	return nil
}

func (b *SpendBatch) saveHolds(ctx context.Context) error {
	for _, hold := range b.holds {
		identity, err := b.service.directory.Derive(ctx, b.tx, idempotency.SystemHolds, hold.Source+mainReserve)
		if err != nil {
			return fmt.Errorf("number a hold for %s: %w", hold.Source, err)
		}
		hold.ID = identity.ID
		hold.Number = identity.Number
		if err := insertHold(ctx, b.tx, hold); err != nil {
			return err
		}
	}
	return nil
}

// CaptureSpending ends the hold of a spending as captured. It locks no account: the caller
// holds the source's lock, and must debit the frozen money in the same database transaction.
func (s *Service) CaptureSpending(ctx context.Context, tx *db.Tx, source, actor string) error {
	hold, err := heldSpending(ctx, tx, source)
	if err != nil {
		return err
	}
	step, err := s.lastStep(ctx, tx, hold, Capture, actor)
	if err != nil {
		return err
	}
	_, err = recordStep(ctx, tx, hold, step, tx.Now())
	return err
}

// ReleaseSpending gives a held spending back to its account, and to its owner's limits. The caller holds the source's lock.
func (s *Service) ReleaseSpending(ctx context.Context, tx *db.Tx, source, actor string) error {
	hold, err := heldSpending(ctx, tx, source)
	if err != nil {
		return err
	}
	if err := risk.FreeLimits(ctx, tx, ledger.Consume, hold.Account); err != nil {
		return fmt.Errorf("free the limits of hold %s: %w", hold.Number, err)
	}
	return s.unfreezeHolds(ctx, tx, []Hold{hold}, Release, actor)
}

func heldSpending(ctx context.Context, tx *db.Tx, source string) (Hold, error) {
	holds, err := openReserves(ctx, tx, source)
	if err != nil {
		return Hold{}, err
	}
	if len(holds) != 1 {
		return Hold{}, fmt.Errorf("%s has %d open holds, and should have one", source, len(holds))
	}
	return holds[0], nil
}
