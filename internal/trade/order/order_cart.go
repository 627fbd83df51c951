package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// LockOrders implements payment.Orders. It takes the locks in the sequence that lockFunds does,
// so that two carts with the same orders, or a cart and a batch of callbacks, cannot deadlock.
func (s *Service) LockOrders(ctx context.Context, tx *db.Tx, numbers []string) error {
	located, err := idempotency.Locate(ctx, tx, numbers...)
	if err != nil {
		return fmt.Errorf("look up the orders: %w", err)
	}
	keys := make([]Key, 0, len(located))
	for _, location := range located {
		keys = append(keys, Key(location))
	}
	err = db.EachSharded(ctx, tx, func(int64) error { return nil },
		`SELECT id FROM payouts WHERE leader_id = $1 AND id = ANY($2) ORDER BY id FOR UPDATE`, byShard(keys))
	if err != nil {
		return fmt.Errorf("lock the orders' payouts: %w", err)
	}
	return nil
}
