package recon

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

// Outstanding is what stands between a recovery and its end.
type Outstanding struct {
	Runs          int `json:"runs" doc:"Merchant accounts whose bills have not all been checked, up to the day of the restore."`
	Discrepancies int `json:"discrepancies" doc:"Raised since the restore, about money that a channel moved, and not yet resolved."`
	BankTransfers int `json:"bank_transfers" doc:"Manual withdrawals that are on no list, and may have been paid in the time that was lost. No bill tells of these, so they do not keep it from ending: look for each in the bank's statement."`
}

// RecoveryState is a recovery with what is still to be done.
type RecoveryState struct {
	recovery.Recovery
	Outstanding Outstanding `json:"outstanding"`
}

// possiblyLost selects the discrepancies that can be about something that a restore has lost.
const possiblyLost = discrepancy.Unresolved + ` AND merchant_account <> '' AND kind <> 'fee_mismatch' AND owed = 0
	AND (kind = 'channel_only' OR reconciliation <> '')`

func (r *Reconciler) outstanding(ctx context.Context, q db.Querier, rec recovery.Recovery) (Outstanding, error) {
	if rec.Status == recovery.Ended {
		return Outstanding{}, nil
	}
	o, err := db.One[Outstanding](ctx, q, `SELECT
		(SELECT COUNT(*) FROM discrepancies WHERE `+possiblyLost+` AND created_at >= $1) AS discrepancies,
		(SELECT COUNT(*) FROM withdrawals WHERE status IN ('review', 'created') AND channel = 'manual') AS bank_transfers`, rec.CreatedAt)
	if err != nil {
		return o, fmt.Errorf("count what recovery %s waits for: %w", rec.Number, err)
	}
	restoredOn := clock.Date(rec.CreatedAt)
	for _, a := range r.Accounts() {
		// A day's balances are compared only when it and all before it are done.
		done, err := db.One[bool](ctx, q,
			`SELECT EXISTS (SELECT 1 FROM reconciliations WHERE merchant_account = $1 AND day = $2 AND balances <> '')`, a.Name, restoredOn)
		if err != nil {
			return o, fmt.Errorf("look for the run of %s on %s: %w", a.Name, restoredOn, err)
		}
		if !done && a.firstDay <= restoredOn {
			o.Runs++
		}
	}
	return o, nil
}

// Recovery loads a recovery, and says what keeps it open.
func (r *Reconciler) Recovery(ctx context.Context, number string) (RecoveryState, error) {
	rec, err := recovery.Find(ctx, r.DB, number)
	if err != nil {
		return RecoveryState{}, err
	}
	outstanding, err := r.outstanding(ctx, r.DB, rec)
	if err != nil {
		return RecoveryState{}, err
	}
	return RecoveryState{Recovery: rec, Outstanding: outstanding}, nil
}

// RecoveryEnding is a person's statement that outflows can go on.
type RecoveryEnding struct {
	Reason      string `json:"reason" minLength:"1" maxLength:"256" example:"已补记 3 笔提现"`
	NothingLost bool   `json:"nothing_lost,omitempty" doc:"Do not wait for the bills. Only for a database that was moved while the service was stopped, or failed over to a synchronous replica."`
}

// EndRecovery lets outflows go on, once the bills of the time that was lost have been checked and what they showed is resolved.
func (r *Reconciler) EndRecovery(ctx context.Context, actor, number string, ending RecoveryEnding) (recovery.Recovery, error) {
	return recovery.End(ctx, r.DB, actor, number, ending.Reason, func(tx *db.Tx, rec recovery.Recovery) error {
		o, err := r.outstanding(ctx, tx, rec)
		if err != nil {
			return err
		}
		if o.Discrepancies > 0 {
			return fault.Refuse("not_reconciled", recoveryUnresolved.With(reason.Count(o.Discrepancies))).
				About(number)
		}
		if o.Runs > 0 && !ending.NothingLost {
			return fault.Refuse("not_reconciled", recoveryUnchecked.With(reason.Count(o.Runs), reason.Text(clock.Date(rec.CreatedAt)))).About(number)
		}
		return nil
	})
}
