package wallet

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// AccountRequest asks for a new account.
type AccountRequest struct {
	Reference string      `json:"reference" minLength:"1" maxLength:"64" doc:"Your own id for the account, and the idempotency key." example:"user-42-balance"`
	Owner     string      `json:"owner" minLength:"1" maxLength:"64" doc:"Your id for the person or merchant." example:"user-42"`
	Type      ledger.Type `json:"type" enum:"balance,bonus,points" example:"balance"`
}

var units = map[ledger.Type]ledger.Unit{ledger.Balance: ledger.Yuan, ledger.Bonus: ledger.Yuan, ledger.Points: ledger.Point}

// OpenAccount opens an empty account.
func (w *Service) OpenAccount(ctx context.Context, caller idempotency.Caller, r AccountRequest) (none idempotency.Written[ledger.Account], err error) {
	unit, ok := units[r.Type]
	if !ok {
		return none, fault.BadField("type", "must be balance, bonus or points")
	}
	if err := fault.CheckName("owner", r.Owner, rule.MaxID); err != nil {
		return none, err
	}
	key, err := w.directory.Key(idempotency.Accounts, caller, r.Reference, r)
	if err != nil {
		return none, err
	}
	return idempotency.Once(ctx, w.db, key, ledger.AccountByID, func(tx *db.Tx, id int64) (ledger.Account, error) {
		account, err := ledger.OpenAccount(ctx, tx, ledger.Account{
			ID: id, Number: key.Number, Application: caller.Application, Actor: caller.Actor,
			Reference: r.Reference, Owner: r.Owner, Type: r.Type, Unit: unit,
		})
		if err != nil {
			return account, err
		}
		return account, event.Emit(ctx, tx, caller.Application, "account.opened", account)
	})
}

var statusEvents = map[ledger.Status]event.Type{
	ledger.Active: "account.resumed", ledger.Suspended: "account.suspended", ledger.Closed: "account.closed",
}

// SetStatus suspends, resumes or closes an account. Asking for the status that it has changes nothing.
func (w *Service) SetStatus(ctx context.Context, caller idempotency.Caller, number string, status ledger.Status, reason string) (after ledger.Account, err error) {
	err = w.db.Write(ctx, func(tx *db.Tx) error {
		book, err := w.ledger.Lock(ctx, tx, number)
		if err != nil {
			return err
		}
		account := book.Account(number)
		if account == nil || account.Application != caller.Application {
			return fault.Missing("account", number)
		}
		before := *account
		after = before
		if before.Status == status {
			return nil
		}
		if err := book.SetStatus(ctx, account, status); err != nil {
			return err
		}
		after = *account
		if err := event.Emit(ctx, tx, caller.Application, statusEvents[status], after); err != nil {
			return err
		}
		return audit.Write(ctx, tx, audit.Change{Actor: caller.Actor, Action: string(statusEvents[status]), Subject: number, Reason: reason}, &before, &after)
	})
	return after, err
}

// activeAccount returns the locked account that a request's field names, if the caller may do new business on it.
func activeAccount(book *ledger.Book, caller idempotency.Caller, field, number string) (*ledger.Account, error) {
	account := book.Account(number)
	if account == nil || account.Application != caller.Application {
		return nil, unknownAccount(field, number)
	}
	if refusal := account.CheckActive(); refusal != nil {
		return nil, refusal.On(field)
	}
	return account, nil
}

func unknownAccount(field, number string) error {
	return fault.Refuse("unknown_account", "%s: account %q does not exist", field, number).On(field)
}

func checkMoneyAccount(account *ledger.Account) error {
	if refusal := account.CheckActive(); refusal != nil {
		return refusal.On("account")
	}
	if account.Unit != ledger.Yuan {
		return fault.Refuse("unit_mismatch", "account: %s counts %s, and channels move only money", account.Number, account.Unit).On("account").About(account.Number)
	}
	return nil
}
