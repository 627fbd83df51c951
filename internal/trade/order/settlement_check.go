package order

import (
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// checkNewSettlement checks a pending settlement, once it has all its commissions.
func (s *Service) checkNewSettlement(ctx context.Context, key Key) error {
	return s.DB.Write(ctx, func(tx *db.Tx) error {
		_, err := changeSettlement(ctx, tx, key, func(st *Settlement) error {
			if st.Status != SettlementPending || st.Filling {
				return nil
			}
			return checkTotals(ctx, tx, st)
		})
		return err
	})
}

// checkTotals compares a settlement's sum and count with its commissions. Nothing on it is paid until they agree.
func checkTotals(ctx context.Context, tx *db.Tx, st *Settlement) error {
	type totals struct {
		Total money.Fen
		Items int64
	}
	actual, err := db.One[totals](ctx, tx, `SELECT COALESCE(SUM(line_amount), 0) AS total, COUNT(*) AS items`+onSettlement, st.LeaderID, st.ID)
	if err != nil {
		return fmt.Errorf("add up the commissions on settlement %s: %w", st.Number, err)
	}
	st.Checked = actual.Total == st.TotalAmount && actual.Items == st.ItemCount
	if !st.Checked {
		st.Status = SettlementFailed
		st.Reason = totalsDisagree.With(reason.Yuan(st.TotalAmount), reason.Count(st.ItemCount), reason.Yuan(actual.Total), reason.Count(actual.Items))
		return nil
	}
	return refreshStatus(ctx, tx, st)
}

// refreshStatus sets a checked settlement's status by how paying its commissions has gone.
func refreshStatus(ctx context.Context, tx *db.Tx, st *Settlement) error {
	if !st.Checked {
		return nil
	}
	type progress struct {
		Failed bool
		Unpaid bool
	}
	p, err := db.One[progress](ctx, tx, `SELECT
		EXISTS (SELECT 1`+onSettlement+` AND line_status = 'failed') AS failed,
		EXISTS (SELECT 1`+onSettlement+` AND line_status = 'unpaid') AS unpaid`, st.LeaderID, st.ID)
	if err != nil {
		return fmt.Errorf("look for unpaid commissions on settlement %s: %w", st.Number, err)
	}
	st.Reason = reason.Reason{}
	switch {
	case p.Failed:
		st.Status = SettlementFailed
		return explainFailure(ctx, tx, st)
	case p.Unpaid:
		st.Status = SettlementPaying
	default:
		st.Status = SettlementCompleted
	}
	return nil
}

// explainFailure gives a settlement the reason of any one of its failed commissions.
func explainFailure(ctx context.Context, tx *db.Tx, st *Settlement) error {
	failed, err := db.One[Commission](ctx, tx,
		`SELECT number, waiting_code, waiting_detail`+onSettlement+` AND line_status = 'failed' LIMIT 1`, st.LeaderID, st.ID)
	if err != nil {
		return fmt.Errorf("find why settlement %s has failed: %w", st.Number, err)
	}
	st.Reason = ofRecord.With(reason.Record(failed.Number), failed.WhyWaiting())
	return nil
}

// updateSettlement keeps a settlement in step with changes to its commissions, in the same transaction.
func updateSettlement(ctx context.Context, tx *db.Tx, key Key, lines []changedCommission) error {
	// The only status that follows settled is rolled back, which takes a commission off its settlement.
	takenOff := func(c changedCommission) bool { return c.Status != c.stored.Status }
	changed := slices.ContainsFunc(lines, func(c changedCommission) bool {
		return takenOff(c) || c.LineAmount != c.stored.LineAmount || c.LineStatus != c.stored.LineStatus
	})
	if key.ID == 0 || !changed {
		return nil
	}
	_, err := changeSettlement(ctx, tx, key, func(st *Settlement) error {
		for _, c := range lines {
			st.TotalAmount += c.LineAmount - c.stored.LineAmount
			if takenOff(c) {
				st.ItemCount--
			}
		}
		return refreshStatus(ctx, tx, st)
	})
	return err
}

// RetrySettlement checks a failed settlement again, and has the next run of the payout job
// try its failed commissions. Those that were paid stay paid.
func (s *Service) RetrySettlement(ctx context.Context, caller idempotency.Caller, number, justification string) (Settlement, error) {
	before, err := s.FindSettlement(ctx, caller.Application, number)
	if err != nil {
		return Settlement{}, err
	}
	if before.Status != SettlementFailed {
		return before, nil
	}
	var after Settlement
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE commissions SET line_status = 'unpaid', retry_at = 0
			WHERE status = 'settled' AND leader_id = $1 AND sheet_id = $2 AND line_status = 'failed'`, before.LeaderID, before.ID)
		if err != nil {
			return fmt.Errorf("reset the failed commissions on settlement %s: %w", number, err)
		}
		after, err = changeSettlement(ctx, tx, before.key(), func(st *Settlement) error { return checkTotals(ctx, tx, st) })
		if err != nil {
			return err
		}
		return writeAudit(ctx, tx, audit.Change{
			Actor:   caller.Actor,
			Action:  "settlement.retried",
			Subject: number,
			Reason:  reason.Text(justification),
		}, &before, &after)
	})
	return after, err
}
