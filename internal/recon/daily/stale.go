package daily

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/db"
)

// markStale has a bill checked again, because a record has not ended as its check took it to.
func markStale(ctx context.Context, tx *db.Tx, billID int64) error {
	_, err := tx.Exec(ctx, `UPDATE bills SET stale = stale + 1 WHERE id = $1`, billID)
	return err
}

func (r *Reconciler) recheckStale(ctx context.Context, a Account) error {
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
	return r.clearCarried(ctx, a)
}
