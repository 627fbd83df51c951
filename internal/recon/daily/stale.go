package daily

import (
	"context"
	"errors"

	"github.com/zhangfang-ledger/zhangfang/internal/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
)

// markStale has a bill checked again, because a record has not ended as its check took it to.
func markStale(ctx context.Context, tx *db.Tx, billID int64) error {
	_, err := tx.Exec(ctx, `UPDATE bills SET stale = stale + 1 WHERE id = $1`, billID)
	return err
}

func (r *Reconciler) recheckStale(ctx context.Context, a Account) error {
	if err := r.outdateUnknown(ctx, a); err != nil {
		return err
	}
	stale, err := db.All[Bill](ctx, r.DB, selectBills+` WHERE merchant_account = $1 AND stale > 0 ORDER BY day`, a.Name)
	for i := 0; i < len(stale) && err == nil; i++ {
		var run Reconciliation
		if run, err = db.One[Reconciliation](ctx, r.DB, selectRuns+" WHERE id = $1", stale[i].ReconciliationID); err == nil {
			err = r.recheck(ctx, a, run, stale[i])
		}
	}
	if err != nil || len(stale) == 0 {
		return err
	}
	return errors.Join(r.clearCarried(ctx, a), r.repair(ctx, a))
}

// lateRecords is for how long a bill's unknown line is watched for a record.
const lateRecords = 90 * day

// outdateUnknown marks the bills with an unknown line that has since got a record: a request
// was repeated, or we have learnt a share's receipt, which is all that WeChat's bills name it by.
func (r *Reconciler) outdateUnknown(ctx context.Context, a Account) error {
	bills, err := db.All[int64](ctx, r.DB, `SELECT DISTINCT b.id FROM reconciliations r
		JOIN discrepancies d ON d.reconciliation <> '' AND d.reconciliation = r.number JOIN bills b ON b.id = d.bill_id
		WHERE r.merchant_account = $1 AND r.day >= $2 AND d.kind = 'channel_only' AND (d.status = 'repaired' AND d.updated_at > b.checked_at
			OR d.status = 'open' AND EXISTS (SELECT 1 FROM instructions i WHERE i.receipt <> '' AND i.receipt = d.record AND i.updated_at >= b.checked_at))`,
		a.Name, clock.Date(r.DB.Clock().Now().Add(-lateRecords)))
	for i := 0; i < len(bills) && err == nil; i++ {
		err = r.DB.Write(ctx, func(tx *db.Tx) error { return markStale(ctx, tx, bills[i]) })
	}
	return err
}
