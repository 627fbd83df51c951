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
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// markStale has a bill checked again: a record has not ended as its check took it to.
func markStale(ctx context.Context, tx *db.Tx, billID int64) error {
	_, err := tx.Exec(ctx, `UPDATE bills SET stale = stale + 1 WHERE id = $1`, billID)
	return err
}

// RequireCheckFinished refuses to correct a discrepancy by hand while a check has saved only part of its work: one of the bill
// that raised it, or a repeated one of any bill of its account, since a record's line can be in any day's.
// A bill that is merely stale is whole, and an archived one is never checked again.
func RequireCheckFinished(ctx context.Context, q db.Querier, d discrepancy.Discrepancy) error {
	archived, err := ledger.ArchivedUntil(ctx, q)
	if err != nil {
		return err
	}
	b, err := db.One[Bill](ctx, q, selectBills+` WHERE merchant_account = $1 AND day >= $2 AND checked_at = 0 AND (id = $3 OR status <> 'waiting') LIMIT 1`,
		d.MerchantAccount, clock.Date(archived), d.BillID)
	if err != nil {
		return db.OrMissing(err, nil)
	}
	return fault.Refuse("query_first", "the check of the %s bill of %s for %s has not finished; wait for it, or run the job reconcile", b.Kind, b.MerchantAccount, b.Day).About(d.Number)
}

func (r *Reconciler) recheckStale(ctx context.Context, a Account) error {
	if err := r.markBillsWithChangedRecords(ctx, a); err != nil {
		return err
	}
	archived, err := ledger.ArchivedUntil(ctx, r.DB) // those days' balances cannot be compared anew
	if err != nil {
		return err
	}
	stale, err := db.All[Bill](ctx, r.DB, selectBills+` WHERE merchant_account = $1 AND stale > 0 AND day >= $2 ORDER BY day`, a.Name, clock.Date(archived))
	if err != nil {
		return fmt.Errorf("load the stale bills: %w", err)
	}
	if len(stale) == 0 {
		return nil
	}
	// A bill that cannot be checked holds up no later one.
	var failures error
	for _, b := range stale {
		run, err := db.One[Reconciliation](ctx, r.DB, selectRuns+" WHERE id = $1", b.ReconciliationID)
		if err != nil {
			return errors.Join(failures, err)
		}
		if err := r.recheck(ctx, a, run, b); err != nil {
			failures = errors.Join(failures, fmt.Errorf("check the %s bill of %s again: %w", b.Kind, b.Day, err))
		}
	}
	return errors.Join(failures, r.clearCarried(ctx, a), r.repair(ctx, a))
}

// lateRecords is for how long a bill's unknown line is watched for a record.
const lateRecords = 90 * day

// markBillsWithChangedRecords marks the bills with a line whose record may be another than their check could know of:
// a request was repeated, or a share has since been found, got its receipt or failed.
func (r *Reconciler) markBillsWithChangedRecords(ctx context.Context, a Account) error {
	type doubt struct {
		BillID    int64
		CheckedAt time.Time
		Record    string
		Changed   bool
	}
	doubts, err := db.All[doubt](ctx, r.DB, `SELECT d.bill_id, b.checked_at, d.record, d.status = 'repaired' AS changed FROM reconciliations r
		JOIN discrepancies d ON d.reconciliation <> '' AND d.reconciliation = r.number JOIN bills b ON b.id = d.bill_id
		WHERE r.merchant_account = $1 AND r.day >= $2 AND (d.kind = 'channel_only' AND d.status = 'repaired' AND d.updated_at > b.checked_at
			OR d.kind IN ('channel_only', 'status_mismatch') AND d.status = 'open' AND d.record_type IN ('share', 'return')) ORDER BY d.id`,
		a.Name, clock.Date(r.DB.Clock().Now().Add(-lateRecords)))
	marked := map[int64]bool{}
	for i := 0; i < len(doubts) && err == nil; i++ {
		d := doubts[i]
		if !marked[d.BillID] && !d.Changed {
			d.Changed, err = shareChanged(ctx, r.DB, d.Record, d.CheckedAt)
		}
		if !marked[d.BillID] && d.Changed && err == nil {
			marked[d.BillID], err = true, r.DB.Write(ctx, func(tx *db.Tx) error { return markStale(ctx, tx, d.BillID) })
		}
	}
	return err
}

// shareChanged reports whether a share or return with this number, receipt or payment has changed since a time.
func shareChanged(ctx context.Context, q db.Querier, key string, since time.Time) (bool, error) {
	named, err := sharesPaid.find(ctx, q, sharesPaid.byKey, []string{key})
	if err != nil {
		return false, err
	}
	others, err := findShares(ctx, q, []string{key})
	return slices.ContainsFunc(append(named, others...), func(r Record) bool { return !r.UpdatedAt.Before(since) }), err
}

// recheck checks the file that a bill has, or asks the channel for one again.
func (r *Reconciler) recheck(ctx context.Context, a Account, run Reconciliation, b Bill) error {
	if b.Hash == "" {
		switch failure, err := r.fetch(ctx, a, run, b); {
		case err != nil || failure == nil:
			return err
		case b.Status == BillWaiting:
			return r.keepWaiting(ctx, run, b, failure)
		case b.Stale > 0: // it is still empty, but a check that died may have left lines and findings
			return r.checkBill(ctx, a, run, b, nil, b.Actor)
		default:
			return nil
		}
	}
	f, err := b.load(ctx, r.DB)
	if err != nil {
		return err
	}
	defer f.discard()
	return r.checkBill(ctx, a, run, b, f, b.Actor)
}
