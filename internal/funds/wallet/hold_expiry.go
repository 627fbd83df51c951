package wallet

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

const (
	overdue        = ` WHERE h.status = 'open' AND h.expires_at > 0 AND h.expires_at <= $1`
	expiriesAtOnce = 100 // in one transaction, so that other writers get their turn
)

// HasOverdueHolds reports whether ExpireHolds has anything to do.
func (w *Service) HasOverdueHolds(ctx context.Context) (bool, error) {
	return db.One[bool](ctx, w.db, `SELECT EXISTS (SELECT 1 FROM holds h`+overdue+`)`, w.db.Clock().Now())
}

// ExpireHolds releases what remains of every hold that is past its time, and says how many there were.
func (w *Service) ExpireHolds(ctx context.Context) (total int, err error) {
	now := w.db.Clock().Now() // read once, so that holds which fall due meanwhile cannot keep it going
	for {
		var holds []Hold
		err := w.db.Write(ctx, func(tx *db.Tx) (err error) {
			holds, err = db.All[Hold](ctx, tx, selectHolds+overdue+` ORDER BY h.expires_at, h.id LIMIT $2 FOR UPDATE`, now, expiriesAtOnce)
			if err != nil || len(holds) == 0 {
				return err
			}
			return w.expire(ctx, tx, holds)
		})
		if err != nil || len(holds) == 0 {
			return total, err
		}
		total += len(holds)
	}
}

func (w *Service) expire(ctx context.Context, tx *db.Tx, holds []Hold) error {
	if err := risk.GiveBack(ctx, tx, ledger.Consume, accountsOf(holds)...); err != nil {
		return err
	}
	book, err := w.ledger.Lock(ctx, tx, accountsOf(holds)...)
	if err != nil {
		return err
	}
	for _, hold := range holds {
		if err := w.endHold(ctx, tx, book, hold, Expiry, "job:expire-holds"); err != nil {
			return err
		}
	}
	return book.Save(ctx)
}
