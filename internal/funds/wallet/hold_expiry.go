package wallet

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

const whereOverdue = ` WHERE h.status = 'open' AND h.expires_at > 0 AND h.expires_at <= $1`

// expiriesPerCommit keeps each database transaction short, so that other writers get their turn.
const expiriesPerCommit = 100

// HasOverdueHolds reports whether [Service.ExpireHolds] has anything to do.
func (s *Service) HasOverdueHolds(ctx context.Context) (bool, error) {
	found, err := db.One[bool](ctx, s.db, `SELECT EXISTS (SELECT 1 FROM holds h`+whereOverdue+`)`, s.db.Clock().Now())
	if err != nil {
		return false, fmt.Errorf("look for overdue holds: %w", err)
	}
	return found, nil
}

// ExpireHolds releases what remains of every hold that is past its time, and returns how many there were.
func (s *Service) ExpireHolds(ctx context.Context) (int, error) {
	now := s.db.Clock().Now() // read once, so that holds which fall due meanwhile cannot keep the loop going
	total := 0
	for {
		var expired int
		err := s.db.Write(ctx, func(tx *db.Tx) (err error) {
			expired, err = s.expireSome(ctx, tx, now)
			return err
		})
		if err != nil {
			return total, err
		}
		if expired == 0 {
			return total, nil
		}
		total += expired
	}
}

// expireSome expires the holds that have been overdue longest, and returns how many there were.
func (s *Service) expireSome(ctx context.Context, tx *db.Tx, now time.Time) (int, error) {
	holds, err := db.All[Hold](ctx, tx, selectHolds+whereOverdue+` ORDER BY h.expires_at, h.id LIMIT $2 FOR UPDATE`, now, expiriesPerCommit)
	if err != nil {
		return 0, fmt.Errorf("lock overdue holds: %w", err)
	}
	if len(holds) == 0 {
		return 0, nil
	}
	if err := risk.FreeLimits(ctx, tx, ledger.Consume, accountsOf(holds)...); err != nil {
		return 0, fmt.Errorf("free the limits of overdue holds: %w", err)
	}
	if err := s.unfreezeHolds(ctx, tx, holds, Expiry, "job:expire-holds"); err != nil {
		return 0, err
	}
	return len(holds), nil
}
