package recon

import (
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// A discrepancy that people have corrected or dismissed stays closed. If its gap turns out
// to be another, a new discrepancy, its revision, has what is left to book.

// revise raises a revision for each decided discrepancy that meets an SQL condition and whose gap has changed, and adds it to gaps.
// It goes oldest first, since a revision may have been decided in its turn.
func (r *Reconciler) revise(ctx context.Context, tx *db.Tx, gaps currentGaps, condition string, args ...any) error {
	decided, err := discrepancy.AllDecided(ctx, tx, condition, args...)
	if err != nil {
		return err
	}
	for _, d := range decided {
		revision := d.Revision(gaps[d.Number])
		if revision.Gap == 0 {
			continue
		}
		number, err := r.Discrepancies.Ensure(ctx, tx, revision)
		if err != nil {
			return fmt.Errorf("revise discrepancy %s: %w", d.Number, err)
		}
		gaps[number] = revision.Gap
	}
	return nil
}

// reviseBalance revises the discrepancies of a day's balance, and repairs the revisions that are no longer needed.
func (r *Reconciler) reviseBalance(ctx context.Context, tx *db.Tx, b Bill, clearing string, gaps currentGaps) error {
	const ofBalance = `record = $1 AND record_type = $2 AND bill_id = $3`
	if err := r.revise(ctx, tx, gaps, ofBalance, clearing, discrepancy.Balance, b.ID); err != nil {
		return err
	}
	revisions, err := db.All[discrepancy.Discrepancy](ctx, tx,
		selectDiscrepancies+" WHERE "+ofBalance+" AND occasion <> $4 AND "+discrepancy.Unresolved+" FOR UPDATE",
		clearing, discrepancy.Balance, b.ID, b.Day)
	if err != nil {
		return fmt.Errorf("lock the revisions of the balance of %s: %w", b.Day, err)
	}
	for _, d := range revisions {
		if _, stillFound := gaps[d.Number]; stillFound {
			continue
		}
		if err := r.Discrepancies.MarkRepaired(ctx, tx, &d, goneFromComparison.With(), jobActor); err != nil {
			return err
		}
	}
	return nil
}

// reviseCorrected revises the corrected discrepancies whose sides have come to agree after all,
// such as that of a reversed payment which a later bill lists.
func (r *Reconciler) reviseCorrected(ctx context.Context, a Account) error {
	decided, err := discrepancy.AllDecided(ctx, r.DB, `
		id IN (SELECT n.id FROM corrections c JOIN directory n ON n.number = c.discrepancy WHERE c.status = 'applied' AND c.cleared <> 0)
		AND merchant_account = $1 AND occasion IN ($2, $3) AND kind IN ('status_mismatch', 'local_only')
		AND NOT EXISTS (SELECT 1 FROM discrepancies later WHERE later.record = d.record AND later.occasion = $4 || d.number)`,
		a.Name, inBill, unreturned, discrepancy.Revises)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(decided, lookupSize) {
		numbers := make([]string, len(batch))
		for i, d := range batch {
			numbers[i] = d.Record
		}
		records, err := findRecords(ctx, r.DB, numbers)
		if err != nil {
			return err
		}
		for _, d := range batch {
			i := slices.IndexFunc(records, func(record Record) bool { return record.Number == d.Record })
			if i < 0 {
				continue
			}
			if err := r.reviseIfAgreed(ctx, d, records[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// reviseIfAgreed raises a revision that undoes d's corrections, if the record now agrees with the bills.
func (r *Reconciler) reviseIfAgreed(ctx context.Context, d discrepancy.Decided, record Record) error {
	revision := d.Revision(0)
	if revision.Gap == 0 || resolution(d.Discrepancy, &record).IsZero() {
		return nil
	}
	revision.BillID = 0 // no check of its bill would find it, and so none may repair it
	revision.Ours = record.side()
	if err := r.DB.Write(ctx, func(tx *db.Tx) error { return r.Discrepancies.Raise(ctx, tx, revision) }); err != nil {
		return fmt.Errorf("revise discrepancy %s: %w", d.Number, err)
	}
	return nil
}
