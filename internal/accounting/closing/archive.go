package closing

import (
	"cmp"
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
	if err != nil || closed.Before(endOf(month)) {
		return cmp.Or(err, errors.New("not every day of that month has been closed"))
	}
	unfinished, err := recon.FirstUnfinished(ctx, d, endOf(month))
	if err == nil && unfinished != "" {
		return fmt.Errorf("the reconciliation %s is not finished: upload or waive its bills", unfinished)
	}
	return err
}

// Archive takes the entries of a month, and of all before it, out of the books. It returns the tables that hold them now.
func Archive(ctx context.Context, d *db.DB, actor string, month time.Time) (tables []string, err error) {
	if err := CheckArchivable(ctx, d, month); err != nil {
		return nil, err
	}
	err = d.Write(ctx, func(tx *db.Tx) error {
		if tables, err = ledger.Archive(ctx, tx, endOf(month)); err != nil || len(tables) == 0 {
			return err
		}
		return audit.Write(ctx, tx, audit.Change{Actor: actor, Action: "entries.archived", Subject: month.In(clock.Beijing).Format("2006-01")}, nil, &tables)
	})
	return tables, err
}
