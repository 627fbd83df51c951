package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Type says what an account is for.
type Type string

// The types of account. The first three are customers', and the rest are the platform's.
const (
	Balance Type = "balance"
	Bonus   Type = "bonus"
	Points  Type = "points"

	Clearing   Type = "clearing"
	FeeIncome  Type = "fee_income"
	Marketing  Type = "marketing"
	Suspense   Type = "suspense"
	Payable    Type = "payable" // to a leader, less what they owe
	Income     Type = "income"
	Expense    Type = "expense"
	Receivable Type = "receivable" // from an affiliate network
	Equity     Type = "equity"     // the other side of opening balances
)

// Unit is what an account counts. Units never mix in a transaction.
type Unit string

// The units. Yuan are counted in fen.
const (
	Yuan  Unit = "CNY"
	Point Unit = "points"
)

// Quantity is an amount of this unit, as a reason shows it.
func (u Unit) Quantity(amount money.Fen) reason.Reason {
	if u == Point {
		return reason.Points(amount)
	}
	return reason.Yuan(amount)
}

// Status is where an account stands.
type Status string

// The statuses of an account.
const (
	Active    Status = "active"
	Suspended Status = "suspended"
	Closed    Status = "closed"
)

var accountStates = db.Machine[Status]{
	Active:    {Suspended, Closed},
	Suspended: {Active, Closed},
}

// Account (账户) is a customer's wallet or one of the platform's own accounts.
type Account struct {
	ID          int64     `json:"-"`
	Number      string    `json:"number" example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	Application string    `json:"-"` // "" for the platform's
	Reference   string    `json:"reference" example:"user-42-balance"`
	Owner       string    `json:"owner" example:"user-42"`
	Type        Type      `json:"type" doc:"balance, bonus or points; the platform's own are clearing, fee_income, marketing, suspense, payable, receivable, income, expense and equity." example:"balance"`
	Unit        Unit      `json:"unit" doc:"CNY, counted in fen, or points." example:"CNY"`
	Status      Status    `json:"status" enum:"active,suspended,closed"`
	Available   money.Fen `json:"available" doc:"What can be spent." example:"7000"`
	Frozen      money.Fen `json:"frozen" doc:"What open holds keep back." example:"3000"`
	Sequence    int64     `json:"sequence" doc:"That of the account's last entry." example:"1"`
	Actor       string    `json:"actor" doc:"Who opened it." example:"key:3fk9x2qa"`
	CreatedAt   time.Time `json:"created_at"`
	UpdatedAt   time.Time `json:"updated_at"`
}

// Total is the account's balance: the sum of its entries.
func (a *Account) Total() money.Fen { return a.Available + a.Frozen }

// IsPlatform reports whether the account is the platform's own, and so may go below zero.
func (a *Account) IsPlatform() bool { return a.Application == "" }

// CheckActive refuses new business on an account that is suspended or closed.
func (a *Account) CheckActive() *fault.Error {
	if a.Status == Active {
		return nil
	}
	why := accountSuspended.With(reason.Record(a.Number))
	if a.Status == Closed {
		why = accountClosed.With(reason.Record(a.Number))
	}
	return fault.Refuse("account_"+string(a.Status), why).About(a.Number)
}

var selectAccounts = db.Select[Account]("accounts")

// OpenAccount saves a new, empty account.
func OpenAccount(ctx context.Context, tx *db.Tx, account Account) (Account, error) {
	account.activate(tx.Now())
	if err := db.Insert(ctx, tx, "accounts", account); err != nil {
		return Account{}, fmt.Errorf("open account %s: %w", account.Number, err)
	}
	return account, nil
}

// SetStatus suspends, resumes or closes an account that the book has locked. It writes at once, without [Book.Save].
func (b *Book) SetStatus(ctx context.Context, account *Account, status Status) error {
	if !accountStates.Allows(account.Status, status) {
		return account.CheckActive()
	}
	if status == Closed && account.Total() != 0 {
		why := accountNotEmpty.With(reason.Record(account.Number), account.Unit.Quantity(account.Available), account.Unit.Quantity(account.Frozen))
		return fault.Refuse("account_not_empty", why).About(account.Number)
	}
	before := account.Status
	account.Status = status
	account.UpdatedAt = b.now
	if err := db.Advance(ctx, b.tx, "accounts", accountStates, before, *account); err != nil {
		return fmt.Errorf("set the status of account %s: %w", account.Number, err)
	}
	return nil
}

// AccountByID loads an account that is known to exist.
func AccountByID(ctx context.Context, q db.Querier, id int64) (Account, error) {
	account, err := db.One[Account](ctx, q, selectAccounts+" WHERE id = $1", id)
	if err != nil {
		return Account{}, fmt.Errorf("load the account with id %d: %w", id, err)
	}
	return account, nil
}

// FindAccount loads one of an application's accounts. The application "" is the platform.
func FindAccount(ctx context.Context, q db.Querier, application, number string) (Account, error) {
	account, err := db.One[Account](ctx, q, selectAccounts+" WHERE number = $1 AND application = $2", number, application)
	if errors.Is(err, db.ErrNoRows) {
		return Account{}, fault.Missing("account", number)
	}
	if err != nil {
		return Account{}, fmt.Errorf("load account %s: %w", number, err)
	}
	return account, nil
}

// AccountFilter narrows a list of accounts.
type AccountFilter struct {
	Reference string `query:"reference"`
	Owner     string `query:"owner"`
	Type      Type   `query:"type" enum:"balance,bonus,points,clearing,fee_income,marketing,suspense,payable,income,expense,receivable,equity"`
	Status    Status `query:"status" enum:"active,suspended,closed"`
}

var accountListing = db.Listing[Account]{
	Select:   selectAccounts,
	Time:     "created_at",
	ID:       "id",
	Position: func(a Account) (time.Time, int64) { return a.CreatedAt, a.ID },
}

// ListAccounts lists an application's accounts. The application "" is the platform.
func (l *Ledger) ListAccounts(ctx context.Context, application string, f AccountFilter, paging db.Paging) (db.Page[Account], error) {
	filter := db.Filter{}.
		And("application = ?", application).
		If("owner = ?", f.Owner).
		If("type = ?", f.Type).
		If("status = ?", f.Status)
	if f.Reference != "" {
		filter = filter.And("number = ?", l.directory.Number(idempotency.Accounts, application, f.Reference))
	}
	return accountListing.Page(ctx, l.db, filter, paging)
}

// HasNoAccounts reports whether an application has yet to open its first account.
func HasNoAccounts(ctx context.Context, q db.Querier, application string) (bool, error) {
	empty, err := db.One[bool](ctx, q, `SELECT NOT EXISTS (SELECT 1 FROM accounts WHERE application = $1)`, application)
	if err != nil {
		return false, fmt.Errorf("look for accounts of %s: %w", application, err)
	}
	return empty, nil
}

// AccountsOf loads every account of some of an application's owners, by owner.
func AccountsOf(ctx context.Context, q db.Querier, application string, owners []string) (map[string][]Account, error) {
	byOwner := map[string][]Account{}
	err := db.Each(ctx, q, func(account Account) error {
		byOwner[account.Owner] = append(byOwner[account.Owner], account)
		return nil
	}, selectAccounts+" WHERE application = $1 AND owner = ANY($2)", application, owners)
	if err != nil {
		return nil, fmt.Errorf("load the owners' accounts: %w", err)
	}
	return byOwner, nil
}

// activate makes a new account active from an instant.
func (a *Account) activate(now time.Time) {
	a.Status = Active
	a.CreatedAt = now
	a.UpdatedAt = now
}
