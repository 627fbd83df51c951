package wallet

import (
	"context"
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

// LumpHold is the reference of the hold that keeps an imported account's frozen money.
func LumpHold(account string) string { return "opening:" + account }

// ImportBalances opens those of the accounts that are missing, as [Service.OpenAccount]
// would have, and posts their balances. It applies no rule and emits no event.
func (w *Service) ImportBalances(ctx context.Context, tx *db.Tx, caller idempotency.Caller, balances []ImportedBalance) error {
	keys := make([]idempotency.Key, len(balances))
	for i, b := range balances {
		keys[i] = idempotency.KeyOf(b.Account, b.Reference, b.AccountRequest)
	}
	// An account that is there already is the caller's own, whoever opened it and with whatever request.
	claims, err := idempotency.Acquire(ctx, tx, keys...)
	if err != nil {
		return err
	}
	var holds []Hold
	var holdKeys []idempotency.Key
	opened, carries := make([]ledger.Account, 0, len(balances)), make([]ledger.Carry, len(balances))
	for i, b := range balances {
		number := keys[i].Number
		if id, free := claims.Take(number); free {
			opened = append(opened, ledger.Account{
				ID: id, Number: number, Application: caller.Application, Actor: caller.Actor, Reference: b.Reference, Owner: b.Owner, Type: b.Type, Unit: units[b.Type],
			})
		}
		carries[i] = ledger.Carry{Identity: b.Identity, Account: number, Amount: b.Available + b.Frozen, Reference: b.Reference}
		if b.Frozen > 0 {
			h := Hold{Reference: LumpHold(number), Account: number, Amount: b.Frozen}
			h.Number = w.directory.Number(idempotency.Holds, caller.Application, h.Reference)
			holds, holdKeys = append(holds, h), append(holdKeys, idempotency.Key{Number: h.Number})
		}
	}
	ids, err := idempotency.AcquireNew(ctx, tx, holdKeys...)
	if err != nil {
		return err
	}
	for i, id := range ids {
		holds[i].ID = id
	}
	if err := w.bringForward(ctx, tx, caller, opened, carries, holds); err != nil {
		return err
	}
	return w.suspend(ctx, tx, balances)
}

// suspend suspends those of the accounts that were suspended in the other system.
func (w *Service) suspend(ctx context.Context, tx *db.Tx, balances []ImportedBalance) error {
	var accounts []string
	for _, b := range balances {
		if b.Suspended {
			accounts = append(accounts, b.Account)
		}
	}
	book, err := w.ledger.Lock(ctx, tx, accounts...)
	if err != nil {
		return err
	}
	for _, number := range accounts {
		if a := book.Account(number); a.Status == ledger.Active {
			if err := book.SetStatus(ctx, a, ledger.Suspended); err != nil {
				return err
			}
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

// ImportHolds saves holds. Each brings its own money, beside what its account has available.
func (w *Service) ImportHolds(ctx context.Context, tx *db.Tx, caller idempotency.Caller, imported []ImportedHold) error {
	holds, carries := make([]Hold, len(imported)), make([]ledger.Carry, len(imported))
	for i, h := range imported {
		holds[i] = Hold{ID: h.ID, Number: h.Number, Reference: h.Reference, Account: h.Account, Amount: h.Amount, ExpiresAt: h.ExpiresAt, Remark: h.Remark}
		carries[i] = ledger.Carry{Account: h.Account, Amount: h.Amount, Reference: h.Reference, Source: h.Number}
	}
	return w.bringForward(ctx, tx, caller, nil, carries, holds)
}

func (w *Service) bringForward(ctx context.Context, tx *db.Tx, caller idempotency.Caller, opened []ledger.Account, carries []ledger.Carry, holds []Hold) error {
	book, err := w.ledger.BringForward(ctx, tx, caller, opened, carries)
	if err != nil {
		return err
	}
	for i := range holds {
		h := &holds[i]
		h.Imported, h.Actor = true, caller.Actor
		if err := h.freeze(book, book.Account(h.Account)); err != nil {
			return err
		}
	}
	if err := book.Save(ctx); err != nil {
		return err
	}
	return db.Insert(ctx, tx, "holds", holds...)
}

// WithImportedHolds returns those of the accounts that have had a hold imported.
func WithImportedHolds(ctx context.Context, q db.Querier, accounts []string) ([]string, error) {
	return db.All[string](ctx, q, `SELECT number FROM accounts a WHERE number = ANY($1) AND EXISTS (SELECT 1 FROM holds WHERE account_id = a.id AND imported)`, accounts)
}
