package recon

import (
	"context"
	"fmt"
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

// carriedRecord (跨日待核) is a record that waits for a line in another day's bill: either it was made near
// midnight, or its money has left the channel's balance and must come back if it fails.
type carriedRecord struct {
	BillID   int64
	RecordID int64
	Inflow   bool
	Record   string
}

func (c *billCheck) saveCarried(ctx context.Context, tx *db.Tx) error {
	if _, err := tx.Exec(ctx, `DELETE FROM carried_records WHERE bill_id = $1`, c.bill.ID); err != nil {
		return fmt.Errorf("delete the bill's carried records: %w", err)
	}
	if err := db.Insert(ctx, tx, "carried_records", slices.Collect(maps.Values(c.carried))...); err != nil {
		return fmt.Errorf("save the bill's carried records: %w", err)
	}
	return nil
}

// waitingRecord is a carried record, with the bill and the run that carried it.
type waitingRecord struct {
	carriedRecord
	Kind           channel.BillKind
	Reconciliation string
}

var selectWaitingRecords = `SELECT ` + db.Columns[carriedRecord]("c") + `, b.kind, r.number AS reconciliation
		FROM carried_records c JOIN bills b ON b.id = c.bill_id JOIN reconciliations r ON r.id = b.reconciliation_id
		WHERE b.merchant_account = $1`

// clearCarried forgets the records whose lines have come, and reports those that have waited too long.
// Those of sharing bills are left to clearCarriedShares.
func (r *Reconciler) clearCarried(ctx context.Context, a Account) error {
	var lastDone time.Time
	err := r.DB.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `DELETE FROM carried_records WHERE EXISTS (
			SELECT 1 FROM bill_lines l WHERE l.record_id = carried_records.record_id AND l.inflow = carried_records.inflow)
			AND (SELECT kind FROM bills WHERE id = carried_records.bill_id) <> $1`, channel.SharingBill)
		if err != nil {
			return err
		}
		lastDone, err = db.One[time.Time](ctx, tx,
			`SELECT COALESCE(MAX(starts_at), 0) FROM reconciliations WHERE merchant_account = $1 AND status = 'done'`, a.Name)
		return err
	})
	if err != nil {
		return fmt.Errorf("clear the carried records that have their lines: %w", err)
	}
	waiting, err := db.All[waitingRecord](ctx, r.DB, selectWaitingRecords+` AND b.kind <> $2`, a.Name, channel.SharingBill)
	if err != nil {
		return fmt.Errorf("load the carried records: %w", err)
	}
	for _, w := range waiting {
		if err := r.DB.Write(ctx, func(tx *db.Tx) error { return r.resolveCarried(ctx, tx, a, w, lastDone) }); err != nil {
			return fmt.Errorf("resolve carried record %s: %w", w.Record, err)
		}
	}
	return nil
}

// resolveCarried stops carrying a record that needs no line any more, or that has waited too long and becomes a discrepancy.
// lastDone is the start of the last day whose bills have all been checked.
func (r *Reconciler) resolveCarried(ctx context.Context, tx *db.Tx, a Account, w waitingRecord, lastDone time.Time) error {
	clearing, err := r.clearingAccount(ctx, tx, a, w.Kind)
	if err != nil {
		return err
	}
	found, err := findRecords(ctx, tx, []string{w.Record})
	if err != nil {
		return err
	}
	record := found[0]
	run := Reconciliation{Number: w.Reconciliation, Channel: a.Channel, MerchantAccount: a.Name}
	d := withRecord(newDiscrepancy(run, Bill{ID: w.BillID}, discrepancy.LocalOnly, clearing), record)
	d.Gap = -signed(record.Amount, w.Inflow)

	awaitsReturn := w.Inflow && record.BillOut == w.BillID
	waited := lastDone.Sub(clock.StartOfDay(record.UpdatedAt))
	switch {
	case awaitsReturn && record.Status == succeeded:
		// It succeeded, so no money will come back.
	case awaitsReturn && a.Partner && record.Final() && !record.isPlatformsOutlay():
		// The return is in a sub-merchant's bill, which books nothing. The bill that listed the refund must count it anew.
		err = markStale(ctx, tx, w.BillID)
	case !record.Final() || waited < carryFor:
		return nil
	case awaitsReturn:
		d.Kind = discrepancy.StatusMismatch
		d.DedupKey = unreturned
		d.Theirs = &discrepancy.Side{Type: record.Type, Status: debited, Amount: record.Amount}
		err = r.Discrepancies.Raise(ctx, tx, withCause(d, neverReturned))
	default:
		_, err = r.raise(ctx, tx, d)
	}
	if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `DELETE FROM carried_records WHERE bill_id = $1 AND record_id = $2`, w.BillID, w.RecordID)
	return err
}
