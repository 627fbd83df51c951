package wallet

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// reserve opens a hold that only its source can end. The hold on the money
// itself has no part; one on a gift has the gift's number.
func (w *Service) reserve(ctx context.Context, tx *db.Tx, book *ledger.Book, e External, part string, account *ledger.Account, amount money.Fen) error {
	if amount == 0 {
		return nil
	}
	identity, err := w.directory.Derive(ctx, tx, idempotency.SystemHolds, e.Source+part)
	if err != nil {
		return err
	}
	_, err = openHold(ctx, tx, book, account, Hold{
		ID: identity.ID, Number: identity.Number, Reference: e.Reference, Source: e.Source, Amount: amount, Remark: e.Remark, Actor: e.Caller.Actor,
	})
	return err
}

func reserves(ctx context.Context, tx *db.Tx, source string) ([]Hold, error) {
	return db.All[Hold](ctx, tx, selectHolds+` WHERE h.source = $1 AND h.source <> '' AND h.status = 'open' ORDER BY h.id`, source)
}

// Cancel frees everything that was reserved for a refund or withdrawal.
func (w *Service) Cancel(ctx context.Context, tx *db.Tx, e External) error {
	holds, err := reserves(ctx, tx, e.Source)
	if err != nil {
		return err
	}
	book, err := w.ledger.Lock(ctx, tx, accountsOf(holds)...)
	if err != nil {
		return err
	}
	for _, hold := range holds {
		if err := w.endHold(ctx, tx, book, hold, Release, e.Caller.Actor); err != nil {
			return err
		}
	}
	return book.Save(ctx)
}

// spendReserves captures the hold on the money that a source has paid out, and releases those on gifts.
func (w *Service) spendReserves(ctx context.Context, tx *db.Tx, book *ledger.Book, e External) error {
	holds, err := reserves(ctx, tx, e.Source)
	if err != nil {
		return err
	}
	for _, hold := range holds {
		kind := Release
		if hold.Number == w.directory.Number(idempotency.SystemHolds, "", e.Source) {
			kind = Capture
		}
		if err := w.endHold(ctx, tx, book, hold, kind, e.Caller.Actor); err != nil {
			return err
		}
	}
	return nil
}

// endHold takes all that remains of a hold, in a step that no caller asked for.
func (w *Service) endHold(ctx context.Context, tx *db.Tx, book *ledger.Book, hold Hold, kind StepKind, actor string) error {
	identity, err := w.directory.Derive(ctx, tx, idempotency.SystemSteps, hold.Number)
	if err != nil {
		return err
	}
	_, err = takeStep(ctx, tx, book, hold, HoldStep{ID: identity.ID, Number: identity.Number, Reference: hold.Reference, Kind: kind, Amount: hold.Remaining, Actor: actor})
	return err
}

func accountsOf(holds []Hold) []string {
	accounts := make([]string, len(holds))
	for i, hold := range holds {
		accounts[i] = hold.Account
	}
	return accounts
}
