package wallet

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Balance is what an account had at an instant.
type Balance struct {
	Account   string    `json:"account" example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	At        time.Time `json:"at"`
	Balance   money.Fen `json:"balance" doc:"Available and frozen together." example:"10000"`
	Available money.Fen `json:"available" example:"7000"`
	Frozen    money.Fen `json:"frozen" example:"3000"`
}

// BalanceAt returns an account's balance after everything up to and including an instant. The zero time means now.
func (w *Service) BalanceAt(ctx context.Context, a ledger.Account, at time.Time) (Balance, error) {
	if at.IsZero() {
		return Balance{a.Number, w.db.Clock().Now(), a.Total(), a.Available, a.Frozen}, nil
	}
	b := Balance{Account: a.Number, At: at.UTC()}
	err := w.db.Snapshot(ctx, func(tx *db.Tx) (err error) {
		if b.Balance, err = ledger.TotalAt(ctx, tx, a, at); err != nil {
			return err
		}
		b.Frozen, err = db.One[money.Fen](ctx, tx, `
			SELECT COALESCE(SUM(h.amount - (SELECT COALESCE(SUM(s.amount), 0) FROM hold_steps s WHERE s.hold_id = h.id AND s.created_at <= $2)), 0)
			FROM holds h WHERE h.account_id = $1 AND h.created_at <= $2 AND (h.status = 'open' OR h.updated_at > $2)`, a.ID, at)
		return err
	})
	b.Available = b.Balance - b.Frozen
	return b, err
}
