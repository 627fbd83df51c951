package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/installation"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// ArchivedUntil returns the instant before which entries have been archived, or the zero time.
func ArchivedUntil(ctx context.Context, q db.Querier) (time.Time, error) {
	until, err := db.One[time.Time](ctx, q, `SELECT archived_until FROM installation`)
	if err != nil {
		return time.Time{}, fmt.Errorf("read how far the entries are archived: %w", err)
	}
	return until, nil
}

// RefuseArchived returns a refusal if some of the entries from an instant on have been archived.
func RefuseArchived(ctx context.Context, q db.Querier, since time.Time) error {
	until, err := ArchivedUntil(ctx, q)
	if err != nil {
		return err
	}
	if since.Before(until) {
		return fault.Refuse("archived", entriesArchived.With(reason.Text(clock.Date(until))))
	}
	return nil
}

// archivedBalance returns where an account's archived entries ended, or zero if it has none.
// It refuses an instant inside the archived time, since only the balance at its end is kept.
func archivedBalance(ctx context.Context, q db.Querier, accountID int64, before time.Time) (RunningBalance, error) {
	last, err := db.One[RunningBalance](ctx, q, `SELECT sequence, balance FROM archived_balances WHERE account_id = $1`, accountID)
	if errors.Is(err, db.ErrNoRows) {
		return RunningBalance{}, nil
	}
	if err != nil {
		return RunningBalance{}, fmt.Errorf("load the archived balance of the account with id %d: %w", accountID, err)
	}
	return last, RefuseArchived(ctx, q, before)
}

// Archive (归档) takes the entries from before the start of a month out of the books, and keeps each account's balance at that point.
// It returns the tables that now hold those entries. Transactions and keys stay, so refunds and repeated requests still work.
func Archive(ctx context.Context, tx *db.Tx, until time.Time) (tables []string, err error) {
	if err := installation.AdvanceArchivedUntil(ctx, tx, until); err != nil {
		return nil, err
	}
	_, err = tx.Exec(ctx, `INSERT INTO archived_balances (account_id, sequence, balance)
		SELECT DISTINCT ON (account_id) account_id, sequence, balance_after FROM entries WHERE created_at < $1
		ORDER BY account_id, created_at DESC, sequence DESC
		ON CONFLICT (account_id) DO UPDATE SET sequence = excluded.sequence, balance = excluded.balance`, until)
	if err != nil {
		return nil, fmt.Errorf("save the archived balances: %w", err)
	}
	return tx.DetachPartitions(ctx, until)
}
