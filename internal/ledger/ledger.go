// Package ledger keeps the double-entry books (复式账). No other package writes a balance.
//
// A credit is positive and a debit negative, so a transaction's entries sum to
// zero. What the platform owes (wallets) or has earned (fees) has a positive
// balance. What it holds (clearing) or has spent (marketing) has a negative one.
//
// # Posting
//
// There is one way to post. It has three steps, all in one database transaction:
//
//  1. [Ledger.Lock] locks the accounts and returns a [Book].
//  2. [Book.Post] or [Book.Add] applies a transaction in memory, or refuses it.
//     Call them as often as needed: a refusal leaves the book as it was.
//  3. [Book.Save] writes the transactions, entries and balances, and records
//     an event for each transaction.
//
// [Ledger.Post] does all three. Take the steps yourself only if you must decide
// something while the accounts are locked, such as whether a wallet may pay.
package ledger

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Ledger is one installation's books.
type Ledger struct {
	db        *db.DB
	directory *idempotency.Directory
	emit      Emitter
	Platform  Platform
}

// Emitter records an event for each posted transaction, in the same database transaction.
type Emitter func(ctx context.Context, tx *db.Tx, posted []Transaction) error

// Platform holds the numbers of the platform's own accounts (平台账户) that every installation has.
type Platform struct {
	Clearing        string // money received outside any channel
	FeeIncome       string
	Marketing       string
	PointsMarketing string
	Suspense        string // money that has no other home yet

	CommissionIncome string // the platform's part of orders
	ChannelFees      string
	Receipts         string // what channels have paid the platform as its share of orders
}

// Open opens the books, and creates those of the platform's accounts that are missing.
func Open(ctx context.Context, d *db.DB, dir *idempotency.Directory, emit Emitter) (*Ledger, error) {
	l := &Ledger{db: d, directory: dir, emit: emit}
	err := d.Write(ctx, func(tx *db.Tx) error { return l.openPlatformAccounts(ctx, tx) })
	if err != nil {
		return nil, fmt.Errorf("open the ledger: %w", err)
	}
	return l, nil
}

// openPlatformAccounts fills in l.Platform.
func (l *Ledger) openPlatformAccounts(ctx context.Context, tx *db.Tx) error {
	accounts := []struct {
		number      *string
		reference   string
		accountType Type
		unit        Unit
	}{
		{&l.Platform.Clearing, "clearing", Clearing, Yuan},
		{&l.Platform.FeeIncome, "fee_income", FeeIncome, Yuan},
		{&l.Platform.Marketing, "marketing", Marketing, Yuan},
		{&l.Platform.PointsMarketing, "marketing:points", Marketing, Point},
		{&l.Platform.Suspense, "suspense", Suspense, Yuan},
		{&l.Platform.CommissionIncome, "commission_income", Income, Yuan},
		{&l.Platform.ChannelFees, "channel_fees", Expense, Yuan},
		{&l.Platform.Receipts, "receipts", Clearing, Yuan},
	}
	for _, account := range accounts {
		number, err := l.PlatformAccount(ctx, tx, account.reference, account.accountType, account.unit)
		if err != nil {
			return err
		}
		*account.number = number
	}
	return nil
}

// PlatformAccount returns the number of the platform's account with a reference. It opens the account on first use.
func (l *Ledger) PlatformAccount(ctx context.Context, tx *db.Tx, reference string, accountType Type, unit Unit) (string, error) {
	identity, first, err := l.directory.First(ctx, tx, idempotency.Accounts, reference)
	if err != nil {
		return "", fmt.Errorf("find the platform's account %s: %w", reference, err)
	}
	if !first {
		return identity.Number, nil
	}
	_, err = OpenAccount(ctx, tx, Account{
		ID:        identity.ID,
		Number:    identity.Number,
		Reference: reference,
		Owner:     "platform",
		Type:      accountType,
		Unit:      unit,
		Actor:     "system",
	})
	if err != nil {
		return "", err
	}
	return identity.Number, nil
}

// The platform has many accounts of some sorts. Their references are one of these prefixes, then a name or number.
const (
	ClearingPrefix = "clearing:"
	EscrowPrefix   = "escrow:"
	LeaderPrefix   = "leader:"
)

// ClearingAccount returns the number of the clearing account (清算账户) for the money that a channel keeps for a merchant account.
// subAccount is empty, or names a part of that money with its own balance: a sub-merchant's number, or WeChat's operation or fee account.
func (l *Ledger) ClearingAccount(ctx context.Context, tx *db.Tx, merchantAccount, subAccount string) (string, error) {
	reference := ClearingPrefix + merchantAccount
	if subAccount != "" {
		reference += ":" + subAccount
	}
	return l.PlatformAccount(ctx, tx, reference, Clearing, Yuan)
}

// OperationSubAccount is WeChat's operation account (运营账户), which pays channel transfers (商家转账) and subsidies (补差).
const OperationSubAccount = "operation"

// FeesSubAccount is WeChat's fee account (手续费账户), which pays the channel's fees for a merchant that has one.
const FeesSubAccount = "fees"
