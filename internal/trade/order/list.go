package order

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// present makes stored commissions ready for a caller.
func present(ctx context.Context, q db.Querier, stored []Commission) error {
	for i := range stored {
		stored[i].explain()
	}
	return applyClaims(ctx, q, stored)
}

// explain says why a commission waits, where no payout has had a more particular reason.
func (c *Commission) explain() {
	switch {
	case c.finished() || c.Waiting != "":
	case c.Status == Pending:
		c.Waiting = "the order has not been paid"
	case c.Status == Frozen && c.FrozenUntil.IsZero():
		c.Waiting = "the order is not complete"
	case c.Status == Frozen:
		c.Waiting = "its freeze has not run out"
	case c.Status == Settleable:
		c.Waiting = "it goes on the leader's next sheet"
	default:
		c.Waiting = "its sheet has yet to be paid"
	}
}

func find(ctx context.Context, q db.Querier, application, number string) (Commission, error) {
	c, err := idempotency.FindSharded[Commission](ctx, q, selectCommissions+byKey, application, number, idempotency.Commissions, idempotency.Adjustments)
	if err != nil {
		return c, db.OrMissing(err, fault.Missing("commission", number))
	}
	found := []Commission{c}
	err = present(ctx, q, found)
	return found[0], err
}

// FindCommission loads one of an application's commissions.
func (m *Service) FindCommission(ctx context.Context, application, number string) (Commission, error) {
	return find(ctx, m.DB, application, number)
}

// CommissionFilter narrows a list of commissions.
type CommissionFilter struct {
	Order      string           `query:"order"`
	Leader     string           `query:"leader"`
	Settlement string           `query:"sheet"`
	Reference  string           `query:"reference" doc:"An adjustment's."`
	Role       split.Role       `query:"role" enum:"supplier,helper"`
	Source     Source           `query:"source" enum:"order,reversal,adjustment"`
	Status     CommissionStatus `query:"status" enum:"pending,frozen,settleable,settled,rolled_back"`
}

// ListCommissions lists an application's commissions, reversals and adjustments.
func (m *Service) ListCommissions(ctx context.Context, application string, f CommissionFilter, paging db.Paging) (page db.Page[Commission], err error) {
	filter := db.Filter{}.And("application = ?", application).
		If("role = ?", f.Role).If("source = ?", f.Source).If("status = ?", f.Status).If("source = 'adjustment' AND source_reference = ?", f.Reference)
	if filter, err = idempotency.OfLeader(ctx, m.DB, filter, "leader_id", f.Leader); err != nil {
		return page, err
	}
	if f.Settlement != "" {
		sheets, err := idempotency.Locate(ctx, m.DB, f.Settlement)
		if err != nil {
			return page, err
		}
		filter = filter.And("status = 'settled' AND leader_id = ? AND sheet_id = ?", sheets[f.Settlement].LeaderID, sheets[f.Settlement].ID)
	}
	if f.Order != "" {
		payout, err := m.FindPayout(ctx, application, f.Order)
		if fault.Internal(err) != nil {
			return page, err
		}
		// An adjustment has no order id, even if it names one of the order's commissions.
		filter = filter.And("leader_id IN (?, ?) AND order_id IN (?, 0) AND order_number = ?", payout.LeaderID, payout.HelperID, payout.ID, f.Order)
	}
	page, err = db.Listing[Commission]{
		Select: selectCommissions, Time: "created_at", ID: "id",
		Position: func(c Commission) (time.Time, int64) { return c.CreatedAt, c.ID },
	}.Page(ctx, m.DB, filter, paging)
	if err != nil {
		return page, err
	}
	return page, present(ctx, m.DB, page.Items)
}
