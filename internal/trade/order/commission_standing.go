package order

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// Standing is where all of a leader's money is, at one instant.
type Standing struct {
	Earnings
	Unpaid     []UnpaidGroup
	Owed       []Commission // the shares that suppliers still owe them; only their amounts are loaded
	Shortfalls []Shortfall
}

// Shortfall is the part of a supplier's commission that counts as paid, although the platform still owes it to them.
type Shortfall struct {
	Commission string
	EarnedAt   time.Time
	Amount     money.Fen
}

// Standing adds up a leader's money, and says what the rest of it waits for.
func (s *Service) Standing(ctx context.Context, l leader.Leader) (Standing, error) {
	var st Standing
	err := s.DB.Snapshot(ctx, func(tx *db.Tx) (err error) {
		st.Earnings, err = earningsOf(ctx, tx, l)
		if err != nil {
			return err
		}
		if st.Frozen+st.Settleable+st.Paying > 0 {
			st.Unpaid, err = s.unpaidGroups(ctx, tx, l)
			if err != nil {
				return err
			}
		}
		owed, err := owedCommissionsOf(ctx, tx, l)
		if err != nil {
			return err
		}
		st.Owed = slices.DeleteFunc(owed, func(c Commission) bool { return c.Owed == 0 })
		st.Shortfalls, err = ShortfallsOf(ctx, tx, l)
		return err
	})
	return st, err
}

// ShortfallsOf finds the paid commissions of a supplier on whose orders the platform has an open debt to them.
func ShortfallsOf(ctx context.Context, q db.Querier, l leader.Leader) ([]Shortfall, error) {
	type openDebt struct {
		Source    string
		Remaining money.Fen
	}
	owed := map[string]money.Fen{}
	err := db.Each(ctx, q, func(d openDebt) error {
		owed[d.Source] += d.Remaining
		return nil
	}, `SELECT source, remaining FROM debts WHERE status = 'open' AND debtor_id = $1 AND creditor_id = $2`, platformID, l.ID)
	if err != nil {
		return nil, fmt.Errorf("load what the platform owes leader %s: %w", l.Number, err)
	}
	if len(owed) == 0 {
		return nil, nil
	}
	located, err := idempotency.Locate(ctx, q, slices.Collect(maps.Keys(owed))...)
	if err != nil {
		return nil, err
	}
	orderIDs := make([]int64, 0, len(located))
	for _, place := range located {
		orderIDs = append(orderIDs, place.ID)
	}
	var shortfalls []Shortfall
	err = db.Each(ctx, q, func(c Commission) error {
		amount := min(owed[c.OrderNumber], c.Net-c.Netted)
		if amount > 0 {
			shortfalls = append(shortfalls, Shortfall{Commission: c.Number, EarnedAt: c.CreatedAt, Amount: amount})
		}
		return nil
	}, selectCommissions+` WHERE leader_id = $1 AND order_id = ANY($2) AND role = 'supplier' AND source = 'order' AND line_status = 'paid'`, l.ID, orderIDs)
	if err != nil {
		return nil, fmt.Errorf("load the commissions behind the platform's debts to leader %s: %w", l.Number, err)
	}
	return shortfalls, nil
}

// KeptForDebts is the part of a paid commission that went to its earner's creditors, as far as refunds have left it.
// It takes a commission as callers see it.
func (c *Commission) KeptForDebts() money.Fen {
	return max(min(c.Netted, c.collected()), 0)
}

// keptForDebts is [Commission.KeptForDebts] in SQL, for one that never became a debt.
const keptForDebts = `CASE WHEN line_status <> 'paid' OR net < 0 THEN 0 WHEN netted < net THEN netted ELSE net END`
