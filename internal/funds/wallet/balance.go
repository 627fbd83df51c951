package wallet

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Balance (余额) is what an account had at an instant.
type Balance struct {
	Account   string    `json:"account" example:"AC7K3M9QW2XH5T8B4NRD6VYE0F"`
	At        time.Time `json:"at"`
	Balance   money.Fen `json:"balance" doc:"Available and frozen together." example:"10000"`
	Available money.Fen `json:"available" example:"7000"`
	Frozen    money.Fen `json:"frozen" example:"3000"`
}

// BalanceAt returns an account's balance after everything up to and including an instant. The zero time means now.
func (s *Service) BalanceAt(ctx context.Context, account ledger.Account, at time.Time) (Balance, error) {
	if at.IsZero() {
		return newBalance(account, s.db.Clock().Now(), account.Total(), account.Frozen), nil
	}
	var total, frozen money.Fen
	err := s.db.Snapshot(ctx, func(tx *db.Tx) (err error) {
		total, err = ledger.TotalAt(ctx, tx, account, at)
		if err != nil {
			return err
		}
		frozen, err = frozenAt(ctx, tx, account, at)
		return err
	})
	if err != nil {
		return Balance{}, err
	}
	return newBalance(account, at.UTC(), total, frozen), nil
}

func newBalance(account ledger.Account, at time.Time, total, frozen money.Fen) Balance {
	return Balance{Account: account.Number, At: at, Balance: total, Available: total - frozen, Frozen: frozen}
}

// frozenAt sums what remained of an account's holds at an instant. Freezing makes no entry, so the entries cannot tell.
func frozenAt(ctx context.Context, q db.Querier, account ledger.Account, at time.Time) (money.Fen, error) {
	frozen, err := db.One[money.Fen](ctx, q, `
		SELECT COALESCE(SUM(h.amount - (SELECT COALESCE(SUM(s.amount), 0) FROM hold_steps s WHERE s.hold_id = h.id AND s.created_at <= $2)), 0)
		FROM holds h WHERE h.account_id = $1 AND h.created_at <= $2 AND (h.status = 'open' OR h.updated_at > $2)`, account.ID, at)
	if err != nil {
		return 0, fmt.Errorf("sum the holds of account %s: %w", account.Number, err)
	}
	return frozen, nil
}
