package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// mostForecasts is how many of a leader's unpaid commissions are forecast one by one. Each forecast loads an order and its payout.
const mostForecasts = 500

// UnpaidGroup is some of a leader's unpaid commissions that wait for the same thing, and should arrive together.
type UnpaidGroup struct {
	Example Commission // the newest of them, with its waiting code and expected time
	Count   int64
	Net     money.Fen // less what has gone to their creditors already
}

// groupSum is an [UnpaidGroup] whose example has yet to be loaded.
type groupSum struct {
	ID          int64
	Commissions int64
	Net         money.Fen
}

// earnedAndUnpaid selects what [Earnings] counts as frozen, settleable or paying.
const earnedAndUnpaid = ` FROM commissions WHERE leader_id = $1 AND net > 0 AND status IN ('frozen', 'settleable', 'settled') AND ` + lineIsOpen

// netToCome is SQL for what an unpaid commission has left for its earner.
const netToCome = `net - ` + keptEarly

// selectUnpaidGroups groups unpaid commissions by what their outlook depends on, with times taken to the Beijing day.
// The end of a serial is the role and the rule's version, and so stands for the length of the freeze.
// The commissions are materialized, since on Citus their orders are on other shards.
var selectUnpaidGroups = `WITH unpaid AS MATERIALIZED (
		SELECT id, ` + netToCome + ` AS net, supplier_id, order_id, substr(serial, length(order_number) + 1) AS terms, status, sheet_id, waiting_code, frozen_until, retry_at` +
	earnedAndUnpaid + ` AND source = 'order')
	SELECT MAX(c.id) AS id, COUNT(*) AS commissions, SUM(c.net) AS net
	FROM unpaid c JOIN payouts p ON p.leader_id = c.supplier_id AND p.id = c.order_id JOIN orders o ON o.leader_id = p.leader_id AND o.id = p.id
	GROUP BY c.terms, c.status, c.sheet_id, c.waiting_code, p.dispute <> '', p.cancelling <> '', p.unsettled, p.held > 0, ` +
	beijingDay("c.frozen_until") + ", " + beijingDay("c.retry_at") + ", " + beijingDay("o.due_at")

const selectUnpaidAdjustments = `SELECT MAX(id) AS id, COUNT(*) AS commissions, SUM(` + netToCome + `) AS net` + earnedAndUnpaid +
	` AND order_id = 0 GROUP BY status, sheet_id, waiting_code`

// beijingDay is SQL that numbers the day of a column of microseconds.
func beijingDay(column string) string { return "(" + column + " + 28800000000) / 86400000000" }

// unpaidGroups says why a leader's earned commissions wait, and when they should arrive.
// Each is a group of its own, unless there are more than mostForecasts.
func (s *Service) unpaidGroups(ctx context.Context, q db.Querier, l leader.Leader) ([]UnpaidGroup, error) {
	sums, err := sumUnpaid(ctx, q, l)
	if err != nil {
		return nil, fmt.Errorf("add up the unpaid commissions of leader %s: %w", l.Number, err)
	}
	byExample := make(map[int64]groupSum, len(sums))
	ids := make([]int64, len(sums))
	for i, sum := range sums {
		byExample[sum.ID] = sum
		ids[i] = sum.ID
	}
	examples, err := db.All[Commission](ctx, q, selectCommissions+" WHERE leader_id = $1 AND id = ANY($2) ORDER BY id", l.ID, ids)
	if err != nil {
		return nil, fmt.Errorf("load the unpaid commissions of leader %s: %w", l.Number, err)
	}
	if err := s.prepareForCaller(ctx, q, examples); err != nil {
		return nil, err
	}
	groups := make([]UnpaidGroup, len(examples))
	for i, c := range examples {
		groups[i] = UnpaidGroup{Example: c, Count: byExample[c.ID].Commissions, Net: byExample[c.ID].Net}
	}
	return groups, nil
}

func sumUnpaid(ctx context.Context, q db.Querier, l leader.Leader) ([]groupSum, error) {
	singles, err := db.All[groupSum](ctx, q, "SELECT id, 1 AS commissions, "+netToCome+" AS net"+earnedAndUnpaid+" LIMIT $2", l.ID, mostForecasts+1)
	if err != nil {
		return nil, err
	}
	if len(singles) <= mostForecasts {
		return singles, nil
	}
	ofOrders, err := db.All[groupSum](ctx, q, selectUnpaidGroups, l.ID)
	if err != nil {
		return nil, err
	}
	adjustments, err := db.All[groupSum](ctx, q, selectUnpaidAdjustments, l.ID)
	return append(ofOrders, adjustments...), err
}

// EarnedFilter narrows a leader's own list of commissions.
type EarnedFilter struct {
	Order, Settlement string
	Unpaid            bool // only those that are earned, and that the payout has yet to deal with
}

// ListEarned lists a leader's commissions as they think of them: one for each order or adjustment.
// It leaves out reversals, which each commission's net has already, and orders that ended unpaid.
func (s *Service) ListEarned(ctx context.Context, l leader.Leader, f EarnedFilter, paging db.Paging) (db.Page[Commission], error) {
	filter, err := s.commissionFilter(ctx, l.Application, CommissionFilter{Leader: l.Number, Order: f.Order, Settlement: f.Settlement})
	if err != nil {
		return db.Page[Commission]{}, err
	}
	filter = filter.And(`source <> 'reversal' AND (status <> 'rolled_back' OR source = 'adjustment' OR EXISTS (SELECT 1 FROM commissions r
		WHERE r.leader_id = ? AND r.order_id = commissions.order_id AND r.role = commissions.role AND r.source = 'reversal'))`, l.ID)
	if f.Unpaid {
		filter = filter.And("net > 0 AND status IN ('frozen', 'settleable', 'settled') AND " + lineIsOpen)
	}
	page, err := commissionListing.Page(ctx, s.DB, filter, paging)
	if err != nil {
		return page, fmt.Errorf("list the commissions of leader %s: %w", l.Number, err)
	}
	err = s.prepareForCaller(ctx, s.DB, page.Items)
	return page, err
}
