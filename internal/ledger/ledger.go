// Package ledger keeps the double-entry books. Nothing else writes a balance.
//
// A credit is positive and a debit negative, so a transaction's entries sum to
// zero. What the platform owes (wallets) or has earned (fees) has a positive
// balance; what it holds (clearing) or has spent (marketing), a negative one.
package ledger

import (
	"context"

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

// Platform holds the numbers of the accounts that every installation has.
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

// Open opens the books, and those of the platform's accounts that are missing.
func Open(ctx context.Context, d *db.DB, dir *idempotency.Directory, emit Emitter) (*Ledger, error) {
	l := &Ledger{db: d, directory: dir, emit: emit}
	return l, d.Write(ctx, func(tx *db.Tx) (err error) {
		for _, account := range []struct {
			number    *string
			reference string
			kind      Type
			unit      Unit
		}{
			{&l.Platform.Clearing, "clearing", Clearing, Yuan},
			{&l.Platform.FeeIncome, "fee_income", FeeIncome, Yuan},
			{&l.Platform.Marketing, "marketing", Marketing, Yuan},
			{&l.Platform.PointsMarketing, "marketing:points", Marketing, Point},
			{&l.Platform.Suspense, "suspense", Suspense, Yuan},
			{&l.Platform.CommissionIncome, "commission_income", Income, Yuan},
			{&l.Platform.ChannelFees, "channel_fees", Expense, Yuan},
			{&l.Platform.Receipts, "receipts", Clearing, Yuan},
		} {
			if *account.number, err = l.PlatformAccount(ctx, tx, account.reference, account.kind, account.unit); err != nil {
				return err
			}
		}
		return nil
	})
}

// PlatformAccount returns the number of the platform's account with a reference, opening it if need be.
func (l *Ledger) PlatformAccount(ctx context.Context, tx *db.Tx, reference string, t Type, unit Unit) (string, error) {
	identity, first, err := l.directory.First(ctx, tx, idempotency.Accounts, reference)
	if err == nil && first {
		_, err = OpenAccount(ctx, tx, Account{ID: identity.ID, Number: identity.Number, Reference: reference, Owner: "platform", Type: t, Unit: unit, Actor: "system"})
	}
	return identity.Number, err
}

// The references of platform accounts that there are many of begin with these, and go on with a name or number.
const (
	ClearingPrefix = "clearing:"
	EscrowPrefix   = "escrow:"
	LeaderPrefix   = "leader:"
)

// ClearingAccount returns the number of the account for the money that a channel keeps for a merchant account.
// A purse is a part of that with a balance of its own: a sub-merchant's, or [OperationPurse].
func (l *Ledger) ClearingAccount(ctx context.Context, tx *db.Tx, merchantAccount, purse string) (string, error) {
	reference := ClearingPrefix + merchantAccount
	if purse != "" {
		reference += ":" + purse
	}
	return l.PlatformAccount(ctx, tx, reference, Clearing, Yuan)
}

// OperationPurse is WeChat's operation account (运营账户), which pays transfers.
const OperationPurse = "operation"
