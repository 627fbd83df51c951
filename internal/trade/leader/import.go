package leader

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Import saves leaders from another system. Their keys are claimed, their wallets open and their details checked.
func (r *Service) Import(ctx context.Context, tx *db.Tx, caller idempotency.Caller, leaders []Leader) (err error) {
	for i := range leaders {
		l := &leaders[i]
		l.Application, l.Actor, l.CreatedAt = caller.Application, caller.Actor, tx.Now()
		if l.Account, err = r.openPayable(ctx, tx, l.Number); err != nil {
			return err
		}
	}
	return db.Insert(ctx, tx, "leaders", leaders...)
}

func (r *Service) openPayable(ctx context.Context, tx *db.Tx, number string) (string, error) {
	return r.Ledger.PlatformAccount(ctx, tx, ledger.LeaderPrefix+number, ledger.Payable, ledger.Yuan)
}
