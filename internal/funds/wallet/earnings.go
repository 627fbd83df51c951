package wallet

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Earnings that cannot be spent yet stand under holds that only their source can end.
// The caller keeps others away from those holds, has the account in its book, and saves the book.

// Withhold freezes money that a transaction has just credited.
func (w *Service) Withhold(ctx context.Context, tx *db.Tx, book *ledger.Book, credit ledger.Transaction, amount money.Fen) error {
	e := External{Source: credit.Source, Reference: credit.Reference, Remark: credit.Remark, Caller: idempotency.Caller{Actor: credit.Actor}}
	return w.reserve(ctx, tx, book, e, credit.Number, book.Account(credit.To), amount)
}

// ReleaseWithheld frees what is withheld for a source, and says how much that was.
func (w *Service) ReleaseWithheld(ctx context.Context, tx *db.Tx, book *ledger.Book, source, actor string) (total money.Fen, err error) {
	holds, err := reserves(ctx, tx, source)
	if err != nil {
		return 0, err
	}
	for _, hold := range holds {
		if err := w.endHold(ctx, tx, book, hold, Release, actor); err != nil {
			return 0, err
		}
		total += hold.Remaining
	}
	return total, nil
}

// TakeWithheld captures as much of a debit as is withheld on its account: for its own source first,
// and then for others of that collection, newest first. The caller posts the total as a frozen leg.
func (w *Service) TakeWithheld(ctx context.Context, tx *db.Tx, book *ledger.Book, debit ledger.Transaction, others idempotency.Collection) (total money.Fen, err error) {
	const atOnce = 20
	holds, err := reserves(ctx, tx, debit.Source)
	for err == nil && total < debit.Amount {
		if len(holds) == 0 {
			holds, err = db.All[Hold](ctx, tx, selectHolds+` WHERE h.account_id = $1 AND h.status = 'open' AND h.source <> '' AND h.source LIKE $2
				ORDER BY h.id DESC LIMIT $3`, book.Account(debit.From).ID, string(others)+"%", atOnce)
			if err != nil || len(holds) == 0 {
				break
			}
		}
		amount := min(holds[0].Remaining, debit.Amount-total)
		err = w.capturePart(ctx, tx, book, holds[0], amount, debit)
		total, holds = total+amount, holds[1:]
	}
	return total, err
}

func (w *Service) capturePart(ctx context.Context, tx *db.Tx, book *ledger.Book, hold Hold, amount money.Fen, debit ledger.Transaction) error {
	identity, err := w.directory.Derive(ctx, tx, idempotency.SystemSteps, fmt.Sprint(hold.Number, " ", hold.Remaining))
	if err != nil {
		return err
	}
	_, err = takeStep(ctx, tx, book, hold, HoldStep{
		ID: identity.ID, Number: identity.Number, Reference: debit.Reference, Kind: Capture, Amount: amount, Remark: debit.Remark, Actor: debit.Actor,
	})
	return err
}
