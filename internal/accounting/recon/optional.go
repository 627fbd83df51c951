package recon

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// An optional bill is about money that is in no clearing account. The channel may not have granted it, and its layout
// may be one that we cannot read. So a run is done without it, and it adds nothing to the comparison of balances.

// optionalKind is what one kind of optional bill has of its own.
type optionalKind interface {
	// appliesOn reports whether the account is to be asked for the bill of a day.
	appliesOn(ctx context.Context, q db.Querier, a Account, startsAt time.Time) (bool, error)
	// isExpected reports whether the run's bill must exist, because one of our records belongs in it. Only then can it be late.
	isExpected(ctx context.Context, q db.Querier, a Account, run Reconciliation) (bool, error)
	// newComparison starts one check of a bill.
	newComparison(c *billCheck) comparison
}

// optionalKinds has an entry for each of channel.OptionalBills that is reconciled.
var optionalKinds = map[channel.BillKind]optionalKind{
	channel.SharingBill:  sharingKind{},
	channel.SubFundsBill: subFundsBill{},
}

// optionalBillsOn returns the kinds of optional bill that the account has on a day.
func (a Account) optionalBillsOn(ctx context.Context, q db.Querier, startsAt time.Time) ([]channel.BillKind, error) {
	var kinds []channel.BillKind
	for _, kind := range channel.OptionalBills {
		optional, reconciled := optionalKinds[kind]
		if !reconciled {
			continue
		}
		applies, err := optional.appliesOn(ctx, q, a, startsAt)
		if err != nil {
			return nil, err
		}
		if applies {
			kinds = append(kinds, kind)
		}
	}
	return kinds, nil
}

// allBillsOn returns the account's required kinds of bill on a day, and then its optional ones.
func (a Account) allBillsOn(ctx context.Context, q db.Querier, startsAt time.Time) ([]channel.BillKind, error) {
	required, err := a.billsOn(ctx, q, startsAt)
	if err != nil {
		return nil, err
	}
	optional, err := a.optionalBillsOn(ctx, q, startsAt)
	if err != nil {
		return nil, err
	}
	return slices.Concat(required, optional), nil
}

// fetchOptional fetches and checks the account's optional bills that are waiting, and says how many it checked.
// A run gets those when it is made, so no run of an earlier version has any.
func (r *Reconciler) fetchOptional(ctx context.Context, a Account) (count int, err error) {
	// Mostly there is none, so look before taking the lock.
	waiting, err := r.waitingOptional(ctx, a)
	if err != nil {
		return 0, err
	}
	if len(waiting) == 0 {
		return 0, nil
	}
	err = r.withAccountLock(ctx, a, func() error {
		waiting, err := r.waitingOptional(ctx, a)
		if err != nil {
			return err
		}
		round := fetchRound{Reconciler: r, account: a}
		defer func() { count = round.checked }()
		for _, b := range waiting {
			run, err := b.loadRun(ctx, r.DB)
			if err != nil {
				return err
			}
			if err := round.fetchOrWait(ctx, run, b); err != nil {
				return err
			}
		}
		return nil
	})
	return count, err
}

// waitingOptional loads the optional bills that are waiting, and that the channel still keeps.
func (r *Reconciler) waitingOptional(ctx context.Context, a Account) ([]Bill, error) {
	archived, err := firstUnarchivedDay(ctx, r.DB)
	if err != nil {
		return nil, err
	}
	oldest := max(clock.Date(r.DB.Clock().Now().Add(-billRetention)), archived)
	waiting, err := db.All[Bill](ctx, r.DB,
		selectBills+` WHERE status = 'waiting' AND merchant_account = $1 AND day >= $2 AND kind = ANY($3) ORDER BY day, id`,
		a.Name, oldest, channel.OptionalBills)
	if err != nil {
		return nil, fmt.Errorf("load the optional bills that are waiting: %w", err)
	}
	return waiting, nil
}

// noteNotGranted records that the channel refuses the merchant this kind of bill. The next day's is asked for all the same.
func (r *Reconciler) noteNotGranted(ctx context.Context, b Bill, refusal error) error {
	from := b.Status
	b.Status = BillNotGranted
	b.LastError = reason.Of(refusal)
	b.Actor = jobActor
	b.Stale = 0
	err := r.DB.Write(ctx, func(tx *db.Tx) error {
		b.CheckedAt = tx.Now()
		return db.Advance(ctx, tx, "bills", billStates, from, b)
	})
	if err != nil {
		return fmt.Errorf("note that the %s bill of %s is not granted: %w", b.Kind, b.Day, err)
	}
	return nil
}
