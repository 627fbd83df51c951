package recon

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// carryFor is how long after its own day a record may wait for its line.
const carryFor = 3 * day

// carriedRecord waits for a line in another day's bill.
type carriedRecord struct {
	BillID   int64
	RecordID int64
	Inflow   bool
	Record   string
}

func (c *billCheck) saveCarried(ctx context.Context, tx *db.Tx) error {
	if _, err := tx.Exec(ctx, `DELETE FROM carried_records WHERE bill_id = $1`, c.bill.ID); err != nil {
		return err
	}
	return db.Insert(ctx, tx, "carried_records", slices.Collect(maps.Values(c.carried))...)
}

// clearCarried forgets the records whose lines have come, and reports those that have waited too long.
func (r *Reconciler) clearCarried(ctx context.Context, a Account) error {
	var lastDone time.Time
	if err := r.DB.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `DELETE FROM carried_records WHERE EXISTS (
			SELECT 1 FROM bill_lines l WHERE l.record_id = carried_records.record_id AND l.inflow = carried_records.inflow)`)
		if err == nil {
			lastDone, err = db.One[time.Time](ctx, tx, `SELECT COALESCE(MAX(starts_at), 0) FROM reconciliations WHERE merchant_account = $1 AND status = 'done'`, a.Name)
		}
		return err
	}); err != nil {
		return err
	}
	type waiting struct {
		carriedRecord
		Kind           channel.BillKind
		Reconciliation string
	}
	all, err := db.All[waiting](ctx, r.DB, `SELECT `+db.Columns[carriedRecord]("c")+`, b.kind, r.number AS reconciliation
		FROM carried_records c JOIN bills b ON b.id = c.bill_id JOIN reconciliations r ON r.id = b.reconciliation_id WHERE b.merchant_account = $1`, a.Name)
	for i := 0; i < len(all) && err == nil; i++ {
		err = r.DB.Write(ctx, func(tx *db.Tx) error {
			run := Reconciliation{Number: all[i].Reconciliation, Channel: a.Channel, MerchantAccount: a.Name}
			clearing, err := r.clearingAccount(ctx, tx, a, all[i].Kind)
			if err != nil {
				return err
			}
			return r.resolveCarried(ctx, tx, a, all[i].carriedRecord, newDiscrepancy(run, Bill{ID: all[i].BillID}, discrepancy.LocalOnly, clearing), lastDone)
		})
	}
	return err
}

func (r *Reconciler) resolveCarried(ctx context.Context, tx *db.Tx, a Account, c carriedRecord, d discrepancy.Discrepancy, lastDone time.Time) error {
	found, err := findRecords(ctx, tx, []string{c.Record})
	if err != nil {
		return err
	}
	record := found[0]
	d, awaitsReturn := withRecord(d, record), c.Inflow && record.BillOut == c.BillID
	d.Gap = -signed(record.Amount, c.Inflow)
	switch {
	case awaitsReturn && record.Status == succeeded:
	case awaitsReturn && a.Partner && record.Final():
		err = markStale(ctx, tx, c.BillID)
	case !record.Final() || lastDone.Sub(clock.StartOfDay(record.UpdatedAt)) < carryFor:
		return nil
	case awaitsReturn:
		d.Kind, d.DedupKey, d.Theirs = discrepancy.StatusMismatch, unreturned, &discrepancy.Side{Type: record.Type, Status: debited, Amount: record.Amount}
		err = r.Discrepancies.Raise(ctx, tx, neverReturned.Explain(d))
	default:
		err = r.Discrepancies.Raise(ctx, tx, d)
	}
	if err == nil {
		_, err = tx.Exec(ctx, `DELETE FROM carried_records WHERE bill_id = $1 AND record_id = $2`, c.BillID, c.RecordID)
	}
	return err
}
