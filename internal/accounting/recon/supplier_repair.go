package recon

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// isReturnedWithdrawal reports whether a bill has a supplier's withdrawal as returned by the bank, which had succeeded here.
func isReturnedWithdrawal(d discrepancy.Discrepancy) bool {
	return d.RecordType == discrepancy.SupplierWithdrawal && d.Theirs != nil && d.Theirs.Status == returned
}

// repairReturnedWithdrawals asks the channel about such withdrawals until it confirms the return. A bill alone changes no status.
func (r *Reconciler) repairReturnedWithdrawals(ctx context.Context, a Account) error {
	numbers, err := db.All[string](ctx, r.DB, `SELECT number FROM discrepancies WHERE `+discrepancy.Unresolved+`
		AND merchant_account = $1 AND record_type = $2 ORDER BY id`, a.Name, discrepancy.SupplierWithdrawal)
	if err != nil {
		return fmt.Errorf("load the discrepancies about suppliers' withdrawals: %w", err)
	}
	for _, number := range numbers {
		d, err := r.Discrepancies.Find(ctx, number)
		if err != nil {
			return err
		}
		if !isReturnedWithdrawal(d) || r.DB.Clock().Now().Before(nextQuery(d)) {
			continue
		}
		_, failure, err := r.querySupplierWithdrawal(ctx, jobActor, d)
		if fault.Internal(err) != nil {
			return fmt.Errorf("query discrepancy %s: %w", number, err)
		}
		if failure != nil {
			return nil //nolint:nilerr // the channel is silent, and the next round goes on
		}
	}
	return nil
}

// querySupplierWithdrawal is query for a discrepancy about a supplier's withdrawal.
func (r *Reconciler) querySupplierWithdrawal(
	ctx context.Context, actor string, d discrepancy.Discrepancy,
) (after discrepancy.Discrepancy, failure, err error) {
	application, err := db.One[string](ctx, r.DB, `SELECT application FROM supplier_withdrawals`+idempotency.ByNumber("supplier_withdrawals"), d.Record)
	if err != nil {
		return d, nil, fmt.Errorf("load withdrawal %s: %w", d.Record, err)
	}
	w, err := r.Suppliers.QueryWithdrawal(ctx, idempotency.Caller{Application: application, Actor: actor}, d.Record)
	if fault.Code(err) == "channel_unavailable" {
		return d, err, nil
	}
	if err != nil {
		return d, nil, fmt.Errorf("ask the channel about %s: %w", d.Record, err)
	}
	after, err = r.Discrepancies.Change(ctx, d.Number, func(tx *db.Tx, d *discrepancy.Discrepancy) error {
		if d.Resolved() {
			return nil
		}
		d.Ours.Status = string(w.Status)
		step := discrepancy.HistoryStep{Action: queried, Note: foundAs.With(reason.Term(w.Status)), Actor: actor}
		if err := d.Move(ctx, tx, d.Status, step); err != nil {
			return err
		}
		if !isReturnedWithdrawal(*d) || d.Ours.Status != returned {
			return nil
		}
		// The day is checked again, so that its figures count the return.
		if _, err := tx.Exec(ctx, `UPDATE supplier_checks SET basis = 0 WHERE reconciliation_id = (SELECT reconciliation_id FROM bills WHERE id = $1)`, d.BillID); err != nil {
			return fmt.Errorf("have the day of discrepancy %s checked again: %w", d.Number, err)
		}
		return r.Discrepancies.MarkRepaired(ctx, tx, d, agreesNow.With(reason.Term(returned)), jobActor)
	})
	return after, nil, err
}
