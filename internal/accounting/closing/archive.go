package closing

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// keptMonths is how many whole months keep their entries. Limits and late bills look that far back.
const keptMonths = 3

func endOf(month time.Time) time.Time { return clock.StartOfMonth(month).AddDate(0, 1, 0) }

// CheckArchivable refuses a month whose entries are still needed.
func CheckArchivable(ctx context.Context, d *db.DB, month time.Time) error {
	if d.Dialect() != db.Postgres {
		return errors.New("only PostgreSQL keeps entries by the month")
	}
	if endOf(month).AddDate(0, keptMonths, 0).After(d.Clock().Now()) {
		return fmt.Errorf("the last %d whole months cannot be archived", keptMonths)
	}
	closed, err := ClosedUntil(ctx, d)
	if err != nil {
		return err
	}
	if closed.Before(endOf(month)) {
		return errors.New("not every day of that month has been closed")
	}
	unfinished, err := recon.FirstUnfinished(ctx, d, endOf(month))
	if err != nil {
		return err
	}
	if unfinished != "" {
		return fmt.Errorf("the reconciliation %s is not finished: upload or waive its bills", unfinished)
	}
	return nil
}

// Archive takes the entries of a month, and of all before it, out of the books. It returns the tables that hold them now.
func Archive(ctx context.Context, d *db.DB, actor string, month time.Time) (tables []string, err error) {
	if err := CheckArchivable(ctx, d, month); err != nil {
		return nil, err
	}
	name := month.In(clock.Beijing).Format("2006-01")
	err = d.Write(ctx, func(tx *db.Tx) error {
		tables, err = ledger.Archive(ctx, tx, endOf(month))
		if err != nil {
			return fmt.Errorf("archive the entries up to %s: %w", name, err)
		}
		if len(tables) == 0 {
			return nil
		}
		if err := audit.Write(ctx, tx, audit.Change{Actor: actor, Action: "entries.archived", Subject: name}, nil, &tables); err != nil {
			return fmt.Errorf("audit the archiving of %s: %w", name, err)
		}
		return nil
	})
	return tables, err
}
