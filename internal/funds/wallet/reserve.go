package wallet

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// A reserve is a hold that another record manages, such as a withdrawal or a payment's refund.
// That record is the hold's Source. Only it can end the hold; callers of the API cannot.

// mainReserve is the suffix of the reserve on the very money that its source pays out.
const mainReserve = ""

// reserve opens hold as a reserve, unless its amount is zero. The suffix tells the reserves of one
// source apart: it is mainReserve, or the number of the gift or credit whose money is held.
func (s *Service) reserve(ctx context.Context, tx *db.Tx, book *ledger.Book, suffix string, hold Hold) error {
	if hold.Amount == 0 {
		return nil
	}
	identity, err := s.directory.Derive(ctx, tx, idempotency.SystemHolds, hold.Source+suffix)
	if err != nil {
		return fmt.Errorf("number a hold for %s: %w", hold.Source, err)
	}
	hold.ID = identity.ID
	hold.Number = identity.Number
	_, err = openHold(ctx, tx, book, hold)
	return err
}

// ReserveNumber is the number that a source's main reserve has, or will have.
func (s *Service) ReserveNumber(source string) string {
	return s.directory.Number(idempotency.SystemHolds, "", source+mainReserve)
}

// openReserves loads a source's reserves that are still open, oldest first.
func openReserves(ctx context.Context, tx *db.Tx, source string) ([]Hold, error) {
	holds, err := db.All[Hold](ctx, tx, selectHolds+` WHERE h.source = $1 AND h.source <> '' AND h.status = 'open' ORDER BY h.id`, source)
	if err != nil {
		return nil, fmt.Errorf("load the holds of %s: %w", source, err)
	}
	return holds, nil
}

// ReleaseReserves releases everything that was reserved for a refund or withdrawal.
func (s *Service) ReleaseReserves(ctx context.Context, tx *db.Tx, e ExternalTransaction) error {
	holds, err := openReserves(ctx, tx, e.Source)
	if err != nil {
		return err
	}
	return s.unfreezeHolds(ctx, tx, holds, Release, e.Caller.Actor)
}

// unfreezeHolds locks the holds' accounts, and ends each hold with a release or an expiry.
func (s *Service) unfreezeHolds(ctx context.Context, tx *db.Tx, holds []Hold, kind StepKind, actor string) error {
	book, err := s.ledger.Lock(ctx, tx, accountsOf(holds)...)
	if err != nil {
		return fmt.Errorf("end %d holds: %w", len(holds), err)
	}
	for _, hold := range holds {
		if err := s.endHold(ctx, tx, book, hold, kind, actor); err != nil {
			return err
		}
	}
	return book.Save(ctx)
}

// spendReserves ends the reserves of a source that has paid its money out.
// It captures the main reserve, and releases those on gifts so that the gifts can be reclaimed.
func (s *Service) spendReserves(ctx context.Context, tx *db.Tx, book *ledger.Book, e ExternalTransaction) error {
	holds, err := openReserves(ctx, tx, e.Source)
	if err != nil {
		return err
	}
	for _, hold := range holds {
		kind := Release
		if hold.Number == s.ReserveNumber(e.Source) {
			kind = Capture
		}
		if err := s.endHold(ctx, tx, book, hold, kind, e.Caller.Actor); err != nil {
			return err
		}
	}
	return nil
}

// endHold takes all that remains of a hold.
func (s *Service) endHold(ctx context.Context, tx *db.Tx, book *ledger.Book, hold Hold, kind StepKind, actor string) error {
	step, err := s.lastStep(ctx, tx, hold, kind, actor)
	if err != nil {
		return err
	}
	_, err = saveStep(ctx, tx, book, hold, step)
	return err
}

// lastStep numbers the step that empties a hold, and that has no request of its own.
func (s *Service) lastStep(ctx context.Context, tx *db.Tx, hold Hold, kind StepKind, actor string) (HoldStep, error) {
	identity, err := s.directory.Derive(ctx, tx, idempotency.SystemSteps, hold.Number)
	if err != nil {
		return HoldStep{}, fmt.Errorf("number the last step of hold %s: %w", hold.Number, err)
	}
	return HoldStep{
		ID:        identity.ID,
		Number:    identity.Number,
		Reference: hold.Reference,
		Kind:      kind,
		Amount:    hold.Remaining,
		Actor:     actor,
	}, nil
}

func accountsOf(holds []Hold) []string {
	accounts := make([]string, len(holds))
	for i, hold := range holds {
		accounts[i] = hold.Account
	}
	return accounts
}
