package books

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// SubOrders returns the payments of a merchant's combined order (合单), as they were listed. It has none if it does not exist.
func SubOrders(ctx context.Context, q db.Querier, merchant, combinedNumber string) ([]Payment, error) {
	subOrders, err := db.All[Payment](ctx, q, selectPayment+`
		WHERE combined_number <> '' AND combined_number = $1 AND merchant = $2 ORDER BY channel_number`, combinedNumber, merchant)
	if err != nil {
		return nil, fmt.Errorf("list the sub-orders of %s: %w", combinedNumber, err)
	}
	return subOrders, nil
}

// namedSubOrder returns the first sub-order of the combined order that a control names, or [db.ErrNoRows].
func namedSubOrder(ctx context.Context, q db.Querier, name string) (Payment, error) {
	merchant, number := splitName(name)
	return db.One[Payment](ctx, q, selectPayment+`
		WHERE combined_number <> '' AND combined_number = $1 AND $2 IN ('', merchant) ORDER BY channel_number LIMIT 1`, number, merchant)
}

// collectOthers pays the other sub-orders of p's combined order, since a buyer pays all or none.
func (tx *Tx) collectOthers(ctx context.Context, p Payment) error {
	subOrders, err := SubOrders(ctx, tx, p.Merchant, p.CombinedNumber)
	if err != nil {
		return err
	}
	for _, other := range subOrders {
		if other.Number == p.Number {
			continue
		}
		if err := tx.collect(ctx, &other); err != nil {
			return err
		}
	}
	return nil
}
