package recon

import (
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// revise compares the decided discrepancies that meet a condition with the gaps that now stand, by number, and adds their revisions to those.
// It goes oldest first, since a revision may have been decided in its turn.
func (r *Reconciler) revise(ctx context.Context, tx *db.Tx, standing map[string]money.Fen, condition string, args ...any) error {
	all, err := discrepancy.AllDecided(ctx, tx, condition, args...)
	for i := 0; i < len(all) && err == nil; i++ {
		if d := all[i].Revision(standing[all[i].Number]); d.Gap != 0 {
			d.Number, err = r.Discrepancies.Ensure(ctx, tx, d)
			standing[d.Number] = d.Gap
		}
	}
	return err
}

// reviseBalance does that for a day's balance, and closes the revisions that no longer stand.
func (r *Reconciler) reviseBalance(ctx context.Context, tx *db.Tx, b Bill, clearing string, standing map[string]money.Fen) error {
	const ofBalance = `record = $1 AND record_type = $2 AND bill_id = $3`
	if err := r.revise(ctx, tx, standing, ofBalance, clearing, discrepancy.Balance, b.ID); err != nil {
		return err
	}
	open, err := db.All[discrepancy.Discrepancy](ctx, tx, db.Select[discrepancy.Discrepancy]("discrepancies")+" WHERE "+ofBalance+" AND occasion <> $4 AND "+discrepancy.Unresolved+" FOR UPDATE",
		clearing, discrepancy.Balance, b.ID, b.Day)
	for i := 0; i < len(open) && err == nil; i++ {
		if _, stands := standing[open[i].Number]; !stands {
			err = open[i].MarkRepaired(ctx, tx, "A later comparison no longer finds it.", jobActor)
		}
	}
	return err
}

// reviseCorrected finds the corrected discrepancies whose sides have come to agree after all, such as a reversed payment that a later bill lists.
func (r *Reconciler) reviseCorrected(ctx context.Context, a Account) error {
	all, err := discrepancy.AllDecided(ctx, r.DB, `id IN (SELECT n.id FROM corrections c JOIN directory n ON n.number = c.discrepancy WHERE c.status = 'applied' AND c.cleared <> 0)
		AND merchant_account = $1 AND occasion IN ($2, $3) AND kind IN ('status_mismatch', 'local_only')
		AND NOT EXISTS (SELECT 1 FROM discrepancies later WHERE later.record = d.record AND later.occasion = $4 || d.number)`, a.Name, inBill, unreturned, discrepancy.Revises)
	if err != nil {
		return err
	}
	for some := range slices.Chunk(all, lookupSize) {
		numbers := make([]string, len(some))
		for i, d := range some {
			numbers[i] = d.Record
		}
		records, err := findRecords(ctx, r.DB, numbers)
		for i := 0; i < len(some) && err == nil; i++ {
			at := slices.IndexFunc(records, func(record Record) bool { return record.Number == some[i].Record })
			if d := some[i].Revision(0); d.Gap != 0 && at >= 0 && resolution(some[i].Discrepancy, &records[at]) != "" {
				d.BillID, d.Ours = 0, records[at].side() // no check of its bill would find it, and so must not close it
				err = r.DB.Write(ctx, func(tx *db.Tx) error { return r.Discrepancies.Raise(ctx, tx, d) })
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
