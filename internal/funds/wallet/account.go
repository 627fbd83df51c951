package wallet

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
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

// units has the types of account that a customer can have, and what each counts.
var units = map[ledger.Type]ledger.Unit{
	ledger.Balance: ledger.Yuan,
	ledger.Bonus:   ledger.Yuan,
	ledger.Points:  ledger.Point,
}

// account returns the new account that the request asks for.
func (r AccountRequest) account(caller idempotency.Caller, id int64, number string) ledger.Account {
	return ledger.Account{
		ID:          id,
		Number:      number,
		Application: caller.Application,
		Reference:   r.Reference,
		Owner:       r.Owner,
		Type:        r.Type,
		Unit:        units[r.Type],
		Actor:       caller.Actor,
	}
}

// OpenAccount opens an empty account (开户).
func (s *Service) OpenAccount(ctx context.Context, caller idempotency.Caller, r AccountRequest) (idempotency.Written[ledger.Account], error) {
	if _, ok := units[r.Type]; !ok {
		return idempotency.Written[ledger.Account]{}, fault.NotOneOf("type", ledger.Balance, ledger.Bonus, ledger.Points)
	}
	if err := fault.CheckName("owner", r.Owner, rule.MaxOwnerID); err != nil {
		return idempotency.Written[ledger.Account]{}, err
	}
	key, err := s.directory.Key(idempotency.Accounts, caller, r.Reference, r)
	if err != nil {
		return idempotency.Written[ledger.Account]{}, err
	}
	return idempotency.Once(ctx, s.db, key, ledger.AccountByID, func(tx *db.Tx, id int64) (ledger.Account, error) {
		account, err := ledger.OpenAccount(ctx, tx, r.account(caller, id, key.Number))
		if err != nil {
			return ledger.Account{}, err
		}
		if err := event.Emit(ctx, tx, caller.Application, "account.opened", account); err != nil {
			return ledger.Account{}, fmt.Errorf("record the opening of account %s: %w", account.Number, err)
		}
		return account, nil
	})
}

var statusEvents = map[ledger.Status]event.Type{
	ledger.Active:    "account.resumed",
	ledger.Suspended: "account.suspended",
	ledger.Closed:    "account.closed",
}

// SetStatus suspends, resumes or closes an account. Asking for the status that it already has changes nothing.
func (s *Service) SetStatus(
	ctx context.Context, caller idempotency.Caller, number string, status ledger.Status, reason string,
) (ledger.Account, error) {
	var account *ledger.Account
	err := s.db.Write(ctx, func(tx *db.Tx) error {
		book, err := s.ledger.Lock(ctx, tx, number)
		if err != nil {
			return fmt.Errorf("set the status of account %s: %w", number, err)
		}
		account = book.Account(number)
		if account == nil || account.Application != caller.Application {
			return fault.Missing("account", number)
		}
		if account.Status == status {
			return nil
		}
		before := *account
		if err := book.SetStatus(ctx, account, status); err != nil {
			return err
		}
		return recordStatusChange(ctx, tx, caller, before, *account, reason)
	})
	if err != nil {
		return ledger.Account{}, err
	}
	return *account, nil
}

// recordStatusChange writes the event and the audit record of an account's new status.
func recordStatusChange(ctx context.Context, tx *db.Tx, caller idempotency.Caller, before, after ledger.Account, why string) error {
	eventType := statusEvents[after.Status]
	if err := event.Emit(ctx, tx, caller.Application, eventType, after); err != nil {
		return fmt.Errorf("record the new status of account %s: %w", after.Number, err)
	}
	change := audit.Change{Actor: caller.Actor, Action: string(eventType), Subject: after.Number, Reason: reason.Text(why)}
	if err := audit.Write(ctx, tx, change, &before, &after); err != nil {
		return fmt.Errorf("audit the new status of account %s: %w", after.Number, err)
	}
	return nil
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
	return fault.Refuse("unknown_account", noSuchAccount.With(reason.Field(field), reason.Quoted(number))).On(field)
}

// checkMoneyAccount refuses an account that is not active, or that counts points.
func checkMoneyAccount(account *ledger.Account) error {
	if refusal := account.CheckActive(); refusal != nil {
		return refusal.On("account")
	}
	if account.Unit != ledger.Yuan {
		return fault.Refuse("unit_mismatch", onlyMoney.With(reason.Field("account"), reason.Record(account.Number))).
			On("account").About(account.Number)
	}
	return nil
}
