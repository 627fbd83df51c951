package order

import (
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// earner is a leader who earns a commission on an order.
type earner struct {
	role   split.Role
	leader leader.Leader
}

// earners are all the earners of one order, in the order in which they are paid.
// The supplier is always among them.
type earners []earner

// newEarners makes the list, leaving out any role whose leader is the zero Leader.
func newEarners(list ...earner) earners {
	list = slices.DeleteFunc(list, func(e earner) bool { return e.leader.ID == 0 })
	slices.SortFunc(list, func(a, b earner) int { return split.ComparePayoutOrder(a.role, b.role) })
	return list
}

// of returns the leader in a role, or the zero Leader if the order has none.
func (list earners) of(role split.Role) leader.Leader {
	for _, e := range list {
		if e.role == role {
			return e.leader
		}
	}
	return leader.Leader{}
}

// without returns the list without a role.
func (list earners) without(role split.Role) earners {
	return slices.DeleteFunc(slices.Clone(list), func(e earner) bool { return e.role == role })
}

// loadEarners loads the leaders that a saved order names.
func loadEarners(ctx context.Context, q db.Querier, o *Order) (earners, error) {
	known, err := leader.ByNumbers(ctx, q, o.Leader, o.Helper, o.Inviter)
	if err != nil {
		return nil, fmt.Errorf("load the leaders of order %s: %w", o.Number, err)
	}
	return newEarners(
		earner{split.Supplier, known[o.Leader]},
		earner{split.Helper, known[o.Helper]},
		earner{split.Inviter, known[o.Inviter]},
	), nil
}
