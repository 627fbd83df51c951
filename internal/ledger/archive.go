package ledger

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
)

// ArchivedUntil is the instant before which entries have been archived, or the zero time.
func ArchivedUntil(ctx context.Context, q db.Querier) (time.Time, error) {
	return db.One[time.Time](ctx, q, `SELECT archived_until FROM installation`)
}

// RefuseArchived refuses to read entries from an instant on, if some of them have been archived.
func RefuseArchived(ctx context.Context, q db.Querier, since time.Time) error {
	until, err := ArchivedUntil(ctx, q)
	if err != nil || !since.Before(until) {
		return err
	}
	return fault.Refuse("archived", "the entries from before %s have been archived; ask from that day on", clock.Date(until))
}

func archivedStanding(ctx context.Context, q db.Querier, accountID int64, before time.Time) (Standing, error) {
	last, err := db.One[Standing](ctx, q, `SELECT sequence, balance FROM archived_balances WHERE account_id = $1`, accountID)
	if err != nil {
		return last, db.OrMissing(err, nil)
	}
	return last, RefuseArchived(ctx, q, before)
}

// Archive takes the entries from before the start of a month out of the books, and notes where each account's ended.
// It returns the tables that hold them now. Transactions and keys stay, so refunds and repeats go on working.
func Archive(ctx context.Context, tx *db.Tx, until time.Time) (tables []string, err error) {
	if _, err := tx.Exec(ctx, `UPDATE installation SET archived_until = GREATEST(archived_until, $1)`, until); err != nil {
		return nil, err
	}
	if _, err := tx.Exec(ctx, `INSERT INTO archived_balances (account_id, sequence, balance)
		SELECT DISTINCT ON (account_id) account_id, sequence, balance_after FROM entries WHERE created_at < $1 ORDER BY account_id, created_at DESC, sequence DESC
		ON CONFLICT (account_id) DO UPDATE SET sequence = excluded.sequence, balance = excluded.balance`, until); err != nil {
		return nil, err
	}
	return tx.DetachPartitions(ctx, until)
}
