package closing

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Movement is what one kind of entry did to one line of the trial balance on a closed day.
type Movement struct {
	StartsAt time.Time
	Kind     ledger.Kind
	TrialLine
}

// Movements lists the roll-ups of the closed days between two midnights.
func Movements(ctx context.Context, q db.Querier, since, until time.Time) ([]Movement, error) {
	accounts, err := loadPlatformAccounts(ctx, q)
	if err != nil {
		return nil, err
	}
	sums := map[Movement]*Movement{}
	err = db.Each(ctx, q, func(t entryTotal) error {
		key := Movement{StartsAt: t.StartsAt, Kind: t.Kind, TrialLine: accounts.line(t.AccountID, t.Type)}
		if sums[key] == nil {
			sums[key] = new(key)
		}
		sums[key].Debit += t.Debit
		sums[key].Credit += t.Credit
		return nil
	}, db.Select[entryTotal]("daily_entries")+" WHERE starts_at >= $1 AND starts_at < $2", since, until)
	if err != nil {
		return nil, fmt.Errorf("load the daily roll-ups: %w", err)
	}
	return values(sums), nil
}

// ClosedUntil is the end of the last day that has its roll-ups, or the zero time.
func ClosedUntil(ctx context.Context, q db.Querier) (time.Time, error) {
	until, err := db.One[time.Time](ctx, q, `SELECT COALESCE(MAX(starts_at) + $1, 0) FROM closes`, day.Microseconds())
	if err != nil {
		return time.Time{}, fmt.Errorf("find the last closed day: %w", err)
	}
	return until, nil
}
