package recon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// markStale has a bill checked again, because a record has ended otherwise than its last check assumed.
func markStale(ctx context.Context, tx *db.Tx, billID int64) error {
	if _, err := tx.Exec(ctx, `UPDATE bills SET stale = stale + 1 WHERE id = $1`, billID); err != nil {
		return fmt.Errorf("mark bill %d stale: %w", billID, err)
	}
	return nil
}

// firstUnarchivedDay is the first day whose bills can still be checked. The balances of earlier days cannot be compared anew.
func firstUnarchivedDay(ctx context.Context, q db.Querier) (string, error) {
	until, err := ledger.ArchivedUntil(ctx, q)
	if err != nil {
		return "", fmt.Errorf("find the end of the archive: %w", err)
	}
	return clock.Date(until), nil
}

// RequireCheckFinished refuses to correct a discrepancy by hand while a check is half saved. That is the check of the bill
// that raised it, or a repeated check of any required bill of its account, since a record's line can be in any day's bill.
// A bill that is merely stale is whole, and an archived one is never checked again.
func RequireCheckFinished(ctx context.Context, q db.Querier, d discrepancy.Discrepancy) error {
	firstDay, err := firstUnarchivedDay(ctx, q)
	if err != nil {
		return err
	}
	b, err := db.One[Bill](ctx, q,
		selectBills+` WHERE merchant_account = $1 AND day >= $2 AND checked_at = 0 AND (id = $3 OR status <> 'waiting' AND NOT kind = ANY($4)) LIMIT 1`,
		d.MerchantAccount, firstDay, d.BillID, channel.OptionalBills)
	if errors.Is(err, db.ErrNoRows) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("look for an unfinished check of %s: %w", d.MerchantAccount, err)
	}
	return fault.Refuse("query_first", checkUnfinished.With(BillTitle(b.Kind), reason.Text(b.MerchantAccount), reason.Text(b.Day))).About(d.Number)
}

// recheckStale checks the account's stale bills again, and follows up what those checks find.
func (r *Reconciler) recheckStale(ctx context.Context, a Account) error {
	if err := r.markBillsWithChangedRecords(ctx, a); err != nil {
		return err
	}
	firstDay, err := firstUnarchivedDay(ctx, r.DB)
	if err != nil {
		return err
	}
	stale, err := db.All[Bill](ctx, r.DB, selectBills+` WHERE merchant_account = $1 AND stale > 0 AND day >= $2 ORDER BY day`, a.Name, firstDay)
	if err != nil {
		return fmt.Errorf("load the stale bills: %w", err)
	}
	if len(stale) == 0 {
		return nil
	}
	// A bill that cannot be checked holds up no later one, nor the steps that follow.
	var errs []error
	for _, b := range stale {
		run, err := b.loadRun(ctx, r.DB)
		if err != nil {
			return errors.Join(append(errs, err)...)
		}
		if err := r.recheck(ctx, a, run, b); err != nil {
			errs = append(errs, fmt.Errorf("refresh the stale %s bill of %s: %w", b.Kind, b.Day, err))
		}
	}
	errs = append(errs, r.clearCarried(ctx, a))
	errs = append(errs, r.repair(ctx, a))
	return errors.Join(errs...)
}

// lateRecords is for how long a bill's unknown line is watched for a record.
const lateRecords = 90 * day

// markBillsWithChangedRecords marks a bill stale if the record of one of its unmatched lines has changed since its check:
// a caller has repeated a lost request, or a share has been found, got its receipt or failed.
func (r *Reconciler) markBillsWithChangedRecords(ctx context.Context, a Account) error {
	type unmatchedLine struct {
		BillID    int64
		CheckedAt time.Time
		Record    string
		Changed   bool
	}
	lines, err := db.All[unmatchedLine](ctx, r.DB, `
		SELECT d.bill_id, b.checked_at, d.record, d.status = 'repaired' AS changed FROM reconciliations r
		JOIN discrepancies d ON d.reconciliation <> '' AND d.reconciliation = r.number JOIN bills b ON b.id = d.bill_id
		WHERE r.merchant_account = $1 AND r.day >= $2 AND (d.kind = 'channel_only' AND d.status = 'repaired' AND d.updated_at > b.checked_at
			OR d.kind IN ('channel_only', 'status_mismatch') AND d.status = 'open'
				AND d.record_type IN ('share', 'return', 'subsidy', 'subsidy_return')) ORDER BY d.id`,
		a.Name, clock.Date(r.DB.Clock().Now().Add(-lateRecords)))
	if err != nil {
		return fmt.Errorf("load the unmatched lines: %w", err)
	}
	marked := map[int64]bool{}
	for _, l := range lines {
		if marked[l.BillID] {
			continue
		}
		changed := l.Changed
		if !changed {
			changed, err = shareChanged(ctx, r.DB, l.Record, l.CheckedAt)
			if err != nil {
				return err
			}
		}
		if !changed {
			continue
		}
		if err := r.DB.Write(ctx, func(tx *db.Tx) error { return markStale(ctx, tx, l.BillID) }); err != nil {
			return err
		}
		marked[l.BillID] = true
	}
	return nil
}

// shareChanged reports whether a share or return with this number, receipt or payment has changed since a time.
func shareChanged(ctx context.Context, q db.Querier, key string, since time.Time) (bool, error) {
	named, err := shareOrders.find(ctx, q, shareOrders.byKey, []string{key})
	if err != nil {
		return false, err
	}
	others, err := findShares(ctx, q, []string{key})
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(slices.Concat(named, others), func(r Record) bool { return !r.UpdatedAt.Before(since) }), nil
}

// recheck checks the file that a bill has, or asks the channel for one again.
func (r *Reconciler) recheck(ctx context.Context, a Account, run Reconciliation, b Bill) error {
	switch {
	case b.Hash == "":
		return r.refetch(ctx, a, run, b)
	case b.Status == BillUnreadable:
		return r.recheckUnreadable(ctx, a, run, b)
	default:
		return r.recheckFile(ctx, a, run, b)
	}
}

func (r *Reconciler) recheckFile(ctx context.Context, a Account, run Reconciliation, b Bill) error {
	f, err := b.load(ctx, r.DB)
	if err != nil {
		return err
	}
	defer f.discard()
	return r.checkBill(ctx, a, run, b, f, b.Actor)
}

// refetch asks the channel again for a bill that has no file.
func (r *Reconciler) refetch(ctx context.Context, a Account, run Reconciliation, b Bill) error {
	failure, err := r.fetch(ctx, a, run, b)
	if err != nil {
		return err
	}
	switch {
	case failure == nil:
		return nil
	case b.Status == BillWaiting:
		return r.keepWaiting(ctx, a, run, b, failure)
	case b.Status == BillEmpty && b.Stale > 0: // it is still empty, but a check that died may have left lines and findings
		return r.checkBill(ctx, a, run, b, nil, b.Actor)
	default:
		return nil
	}
}
