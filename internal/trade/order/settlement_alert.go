package order

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

// BlockedAfter is how long a settlement may be under way before someone should look at it.
const BlockedAfter = 24 * time.Hour

// WarnOfBlocked raises an alert for each settlement that has neither completed nor failed in time,
// as when its leader is in dispute, and says how many such settlements there are.
func (s *Service) WarnOfBlocked(ctx context.Context) (int, error) {
	query := selectSettlements + ` WHERE status <> 'completed' AND status <> 'failed' AND updated_at < $1 AND id > $2 ORDER BY id LIMIT $3`
	count := 0
	err := eachInPages(ctx, s.DB, func(st Settlement) int64 { return st.ID }, func(st Settlement) error {
		count++
		return s.warnOfBlocked(ctx, st)
	}, query, s.DB.Clock().Now().Add(-BlockedAfter))
	return count, err
}

func (s *Service) warnOfBlocked(ctx context.Context, st Settlement) error {
	line, err := db.One[Commission](ctx, s.DB,
		`SELECT waiting_code, waiting_detail`+onSettlement+` AND `+lineIsOpen+` AND waiting_code <> '' ORDER BY id LIMIT 1`, st.LeaderID, st.ID)
	if db.OrMissing(err, nil) != nil {
		return fmt.Errorf("find why settlement %s waits: %w", st.Number, err)
	}
	message := settlementBlocked.With()
	if !line.wait().none() {
		message = settlementBlockedBy.With(line.WhyWaiting())
	}
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		return alert.Raise(ctx, tx, alert.Alert{Application: st.Application, Kind: alert.SettlementBlocked, Subject: st.Number, Message: message})
	})
	if err != nil {
		return fmt.Errorf("warn that settlement %s is blocked: %w", st.Number, err)
	}
	return nil
}

func warnOfFailed(ctx context.Context, tx *db.Tx, st Settlement) error {
	err := alert.Raise(ctx, tx, alert.Alert{
		Application: st.Application,
		Kind:        alert.SettlementFailed,
		Subject:     st.Number,
		DedupKey:    st.Reason.String(),
		Message:     st.Reason,
	})
	if err != nil {
		return fmt.Errorf("warn that settlement %s has failed: %w", st.Number, err)
	}
	return nil
}
