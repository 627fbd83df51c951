package wallet

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// ImportedBalance is what an account had in another system.
type ImportedBalance struct {
	idempotency.Identity // of its opening transaction; zero if it brings no money
	AccountRequest

	Account   string // its number
	Available money.Fen
	Frozen    money.Fen // becomes one hold
	Suspended bool
}

// OpeningHoldReference returns the reference of the one hold that keeps all of an imported account's frozen money.
func OpeningHoldReference(account string) string { return "opening:" + account }

// ImportBalances opens those of the accounts that are missing, as [Service.OpenAccount]
// would have, and posts their balances. It applies no rule and records no event.
func (s *Service) ImportBalances(ctx context.Context, tx *db.Tx, caller idempotency.Caller, balances []ImportedBalance) error {
	opened, err := missingAccounts(ctx, tx, caller, balances)
	if err != nil {
		return err
	}
	holds, err := s.openingHolds(ctx, tx, caller, balances)
	if err != nil {
		return err
	}
	openings := make([]ledger.OpeningBalance, len(balances))
	for i, b := range balances {
		openings[i] = ledger.OpeningBalance{Identity: b.Identity, Account: b.Account, Amount: b.Available + b.Frozen, Reference: b.Reference}
	}
	if err := s.saveImport(ctx, tx, caller, opened, openings, holds); err != nil {
		return err
	}
	return s.suspendImported(ctx, tx, balances)
}

// missingAccounts acquires the keys of the balances' accounts, and returns those accounts that do not exist yet.
// It compares no requests: an account that exists is the caller's own, whoever opened it and however.
func missingAccounts(ctx context.Context, tx *db.Tx, caller idempotency.Caller, balances []ImportedBalance) ([]ledger.Account, error) {
	keys := make([]idempotency.Key, len(balances))
	for i, b := range balances {
		keys[i] = idempotency.KeyOf(b.Account, b.Reference, b.AccountRequest)
	}
	acquired, err := idempotency.Acquire(ctx, tx, keys...)
	if err != nil {
		return nil, fmt.Errorf("acquire the keys of imported accounts: %w", err)
	}
	missing := make([]ledger.Account, 0, len(balances))
	for _, b := range balances {
		id, free := acquired.Take(b.Account)
		if free {
			missing = append(missing, b.account(caller, id, b.Account))
		}
	}
	return missing, nil
}

// openingHolds returns a numbered hold for each balance that has frozen money.
func (s *Service) openingHolds(ctx context.Context, tx *db.Tx, caller idempotency.Caller, balances []ImportedBalance) ([]Hold, error) {
	var holds []Hold
	var keys []idempotency.Key
	for _, b := range balances {
		if b.Frozen <= 0 {
			continue
		}
		reference := OpeningHoldReference(b.Account)
		number := s.directory.Number(idempotency.Holds, caller.Application, reference)
		holds = append(holds, Hold{Number: number, Reference: reference, Account: b.Account, Amount: b.Frozen})
		keys = append(keys, idempotency.Key{Number: number})
	}
	ids, err := idempotency.AcquireNew(ctx, tx, keys...)
	if err != nil {
		return nil, err
	}
	for i, id := range ids {
		holds[i].ID = id
	}
	return holds, nil
}

// suspendImported suspends those of the accounts that were suspended in the other system.
func (s *Service) suspendImported(ctx context.Context, tx *db.Tx, balances []ImportedBalance) error {
	var numbers []string
	for _, b := range balances {
		if b.Suspended {
			numbers = append(numbers, b.Account)
		}
	}
	book, err := s.ledger.Lock(ctx, tx, numbers...)
	if err != nil {
		return fmt.Errorf("suspend imported accounts: %w", err)
	}
	for _, number := range numbers {
		account := book.Account(number)
		if account.Status != ledger.Active {
			continue
		}
		if err := book.SetStatus(ctx, account, ledger.Suspended); err != nil {
			return err
		}
	}
	return nil
}

// ImportedHold is what remains of a hold in another system.
type ImportedHold struct {
	idempotency.Identity

	Reference string
	Account   string
	Amount    money.Fen
	ExpiresAt time.Time
	Remark    string
}

// ImportHolds saves holds. Each brings its own money, on top of what its account has available.
func (s *Service) ImportHolds(ctx context.Context, tx *db.Tx, caller idempotency.Caller, imported []ImportedHold) error {
	holds := make([]Hold, len(imported))
	openings := make([]ledger.OpeningBalance, len(imported))
	for i, h := range imported {
		holds[i] = Hold{
			ID:        h.ID,
			Number:    h.Number,
			Reference: h.Reference,
			Account:   h.Account,
			Amount:    h.Amount,
			Remark:    h.Remark,
			ExpiresAt: h.ExpiresAt,
		}
		openings[i] = ledger.OpeningBalance{Account: h.Account, Amount: h.Amount, Reference: h.Reference, Source: h.Number}
	}
	return s.saveImport(ctx, tx, caller, nil, openings, holds)
}

// saveImport opens the accounts, posts the opening balances, and then freezes the holds' money.
func (s *Service) saveImport(
	ctx context.Context, tx *db.Tx, caller idempotency.Caller, opened []ledger.Account, openings []ledger.OpeningBalance, holds []Hold,
) error {
	book, err := s.ledger.PostOpeningBalances(ctx, tx, caller, opened, openings)
	if err != nil {
		return err
	}
	for i := range holds {
		hold := &holds[i]
		hold.Imported = true
		hold.Actor = caller.Actor
		if err := hold.freeze(book); err != nil {
			return err
		}
	}
	if err := book.Save(ctx); err != nil {
		return err
	}
	if err := db.Insert(ctx, tx, "holds", holds...); err != nil {
		return fmt.Errorf("insert imported holds: %w", err)
	}
	return nil
}

// WithImportedHolds returns those of the accounts that have had a hold imported.
func WithImportedHolds(ctx context.Context, q db.Querier, accounts []string) ([]string, error) {
	found, err := db.All[string](ctx, q, `SELECT number FROM accounts a
		WHERE number = ANY($1) AND EXISTS (SELECT 1 FROM holds WHERE account_id = a.id AND imported)`, accounts)
	if err != nil {
		return nil, fmt.Errorf("look for imported holds: %w", err)
	}
	return found, nil
}
