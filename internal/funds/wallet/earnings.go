package wallet

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Earnings that cannot be spent yet, such as an unsettled rebate, are frozen under reserves (see reserve.go).
// For each method here, the caller holds a lock that keeps others from ending those reserves,
// has locked the account in the book, and saves the book afterwards.

// reservesPerQuery is how many of an account's reserves are loaded at a time.
const reservesPerQuery = 20

// FreezeEarnings freezes money that a transaction has just credited.
func (s *Service) FreezeEarnings(ctx context.Context, tx *db.Tx, book *ledger.Book, credit ledger.Transaction, amount money.Fen) error {
	return s.reserve(ctx, tx, book, credit.Number, Hold{
		Account:   credit.To,
		Amount:    amount,
		Source:    credit.Source,
		Reference: credit.Reference,
		Remark:    credit.Remark,
		Actor:     credit.Actor,
	})
}

// ReleaseEarnings unfreezes the earnings that are frozen for a source, and returns their total.
func (s *Service) ReleaseEarnings(ctx context.Context, tx *db.Tx, book *ledger.Book, source, actor string) (money.Fen, error) {
	holds, err := openReserves(ctx, tx, source)
	if err != nil {
		return 0, err
	}
	var total money.Fen
	for _, hold := range holds {
		if err := s.endHold(ctx, tx, book, hold, Release, actor); err != nil {
			return 0, err
		}
		total += hold.Remaining
	}
	return total, nil
}

// CaptureEarnings covers as much of a debit as it can from the frozen earnings of the debited account. It captures
// those of the debit's own source first, and then those of other sources in the collection others, newest first.
// It returns the total, which the caller must post as a frozen leg.
func (s *Service) CaptureEarnings(
	ctx context.Context, tx *db.Tx, book *ledger.Book, debit ledger.Transaction, others idempotency.Collection,
) (money.Fen, error) {
	holds, err := openReserves(ctx, tx, debit.Source)
	if err != nil {
		return 0, err
	}
	var total money.Fen
	for total < debit.Amount {
		if len(holds) == 0 {
			holds, err = newestReserves(ctx, tx, book.Account(debit.From), others)
			if err != nil {
				return 0, err
			}
		}
		if len(holds) == 0 {
			break // no frozen earnings are left
		}
		hold := holds[0]
		holds = holds[1:]
		amount := min(hold.Remaining, debit.Amount-total)
		if err := s.capturePart(ctx, tx, book, hold, amount, debit); err != nil {
			return 0, err
		}
		total += amount
	}
	return total, nil
}

// newestReserves loads the newest of an account's open reserves whose sources are in a collection.
func newestReserves(ctx context.Context, tx *db.Tx, account *ledger.Account, sources idempotency.Collection) ([]Hold, error) {
	holds, err := db.All[Hold](ctx, tx, selectHolds+` WHERE h.account_id = $1 AND h.status = 'open' AND h.source <> '' AND h.source LIKE $2
		ORDER BY h.id DESC LIMIT $3`, account.ID, string(sources)+"%", reservesPerQuery)
	if err != nil {
		return nil, fmt.Errorf("load the frozen earnings of account %s: %w", account.Number, err)
	}
	return holds, nil
}

// capturePart captures an amount from a reserve, towards a debit.
func (s *Service) capturePart(ctx context.Context, tx *db.Tx, book *ledger.Book, hold Hold, amount money.Fen, debit ledger.Transaction) error {
	// What remains falls with each step, so it tells the steps of one hold apart.
	identity, err := s.directory.Derive(ctx, tx, idempotency.SystemSteps, fmt.Sprint(hold.Number, " ", hold.Remaining))
	if err != nil {
		return fmt.Errorf("number a capture from hold %s: %w", hold.Number, err)
	}
	_, err = saveStep(ctx, tx, book, hold, HoldStep{
		ID:        identity.ID,
		Number:    identity.Number,
		Reference: debit.Reference,
		Kind:      Capture,
		Amount:    amount,
		Remark:    debit.Remark,
		Actor:     debit.Actor,
	})
	return err
}
