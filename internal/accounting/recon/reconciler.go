// Package recon reconciles each merchant account's bills with the books, day by day (T+1).
//
// A check of one bill is a function of the file and of the records booked on its
// day. It stores what it found and posts only what is not booked yet, so it can
// be repeated, with the same file or a better one, at any time and in any order.
package recon

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

const jobActor = "job:reconcile"

// Account is a merchant account, as far as its bills are concerned.
type Account struct {
	payment.Merchant
	MerchantID string // the channel's number for it, which its bills must bear
	Bills      []channel.BillKind
	From       string           // the first day to fetch, if that is not the day on which it was first seen
	Foreign    []*regexp.Regexp // other systems' order numbers

	firstDay string // from which bills are booked and balances compared
}

// Options are what a Reconciler works with.
type Options struct {
	DB            *db.DB
	Directory     *idempotency.Directory
	Ledger        *ledger.Ledger
	Wallets       *wallet.Service
	Payments      *payment.Service
	Orders        *order.Service
	Discrepancies *discrepancy.Queue
	Accounts      []Account
}

// Reconciler (对账) checks bills.
type Reconciler struct{ Options }

// Open returns a reconciler, and settles each account's first day. Once a bill from
// that day on has been checked it is fixed, since the opening balance belongs to it.
func Open(ctx context.Context, options Options) (*Reconciler, error) {
	r := &Reconciler{options}
	return r, r.DB.Write(ctx, func(tx *db.Tx) (err error) {
		for i := 0; i < len(r.Accounts) && err == nil; i++ {
			a := &r.Accounts[i]
			a.firstDay, err = db.One[string](ctx, tx, `
				INSERT INTO reconciled_accounts AS a (name, first_day) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET first_day =
				CASE WHEN $3 AND NOT EXISTS (SELECT 1 FROM bills WHERE merchant_account = a.name AND day >= a.first_day AND status <> 'waiting')
				THEN excluded.first_day ELSE a.first_day END RETURNING first_day`, a.Name, cmp.Or(a.From, clock.Date(tx.Now())), a.From != "")
		}
		return err
	})
}

func (r *Reconciler) findAccount(name string) (Account, error) {
	i := slices.IndexFunc(r.Accounts, func(a Account) bool { return a.Name == name })
	if i < 0 {
		return Account{}, fault.Missing("merchant account", name)
	}
	return r.Accounts[i], nil
}

// Expected says how many accounts have their balances compared on a day.
func (r *Reconciler) Expected(day string) (count int) {
	for _, a := range r.Accounts {
		if a.firstDay <= day {
			count++
		}
	}
	return count
}

// withAccountLock gives fn the account's bills to itself, and then follows up whatever it has found.
func (r *Reconciler) withAccountLock(ctx context.Context, a Account, fn func() error) error {
	return r.DB.Exclusively(ctx, "reconcile-"+a.Name, func() error {
		// What was checked before a failure must still be followed up. The balances come last, since the other steps may change them.
		return errors.Join(fn(), r.clearCarried(ctx, a), r.repair(ctx, a), r.recheckStale(ctx, a), r.reviseCorrected(ctx, a), r.compareBalances(ctx, a))
	})
}

func (a Account) isForeign(number string) bool {
	return slices.ContainsFunc(a.Foreign, func(pattern *regexp.Regexp) bool { return pattern.MatchString(number) })
}

// clearingAccount returns the ledger account for the balance that a kind of bill is about.
func (r *Reconciler) clearingAccount(ctx context.Context, tx *db.Tx, a Account, kind channel.BillKind) (string, error) {
	if kind == channel.OperationBill {
		return r.Ledger.ClearingAccount(ctx, tx, a.Name, ledger.OperationPurse)
	}
	return r.Ledger.ClearingAccount(ctx, tx, a.Name, "")
}
