package order

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// FindCommission loads one of an application's commissions.
func (s *Service) FindCommission(ctx context.Context, application, number string) (Commission, error) {
	return s.findCommission(ctx, s.DB, application, number)
}

func (s *Service) findCommission(ctx context.Context, q db.Querier, application, number string) (Commission, error) {
	c, err := idempotency.FindSharded[Commission](ctx, q, selectCommissions+byKey, application, number, idempotency.Commissions, idempotency.Adjustments)
	if errors.Is(err, db.ErrNoRows) {
		return Commission{}, fault.Missing("commission", number)
	}
	if err != nil {
		return Commission{}, fmt.Errorf("load commission %s: %w", number, err)
	}
	found := []Commission{c}
	if err := s.prepareForCaller(ctx, q, found); err != nil {
		return Commission{}, err
	}
	return found[0], nil
}

// CommissionFilter narrows a list of commissions.
type CommissionFilter struct {
	Order      string           `query:"order"`
	Leader     string           `query:"leader"`
	Settlement string           `query:"sheet"`
	Reference  string           `query:"reference" doc:"An adjustment's."`
	Role       split.Role       `query:"role" enum:"supplier,helper,inviter"`
	Source     Source           `query:"source" enum:"order,reversal,adjustment"`
	Status     CommissionStatus `query:"status" enum:"pending,frozen,settleable,settled,rolled_back"`
}

var commissionListing = db.Listing[Commission]{
	Select:   selectCommissions,
	Time:     "created_at",
	ID:       "id",
	Position: func(c Commission) (time.Time, int64) { return c.CreatedAt, c.ID },
}

// ListCommissions lists an application's commissions, reversals and adjustments.
func (s *Service) ListCommissions(ctx context.Context, application string, f CommissionFilter, paging db.Paging) (db.Page[Commission], error) {
	return s.ListCommissionsIn(ctx, s.DB, application, f, paging)
}

// ListCommissionsIn is [Service.ListCommissions] through another pool, such as that of the reports.
func (s *Service) ListCommissionsIn(
	ctx context.Context, q db.Querier, application string, f CommissionFilter, paging db.Paging,
) (db.Page[Commission], error) {
	filter, err := s.commissionFilter(ctx, application, f)
	if err != nil {
		return db.Page[Commission]{}, err
	}
	page, err := commissionListing.Page(ctx, q, filter, paging)
	if err != nil {
		return page, fmt.Errorf("list commissions: %w", err)
	}
	err = s.prepareForCaller(ctx, q, page.Items)
	return page, err
}

// commissionFilter turns numbers into keys, so that the query goes to few shards.
// A settlement or an order that does not exist gives the zero key, which matches nothing.
func (s *Service) commissionFilter(ctx context.Context, application string, f CommissionFilter) (db.Filter, error) {
	filter := db.Filter{}.And("application = ?", application).
		If("role = ?", f.Role).
		If("source = ?", f.Source).
		If("status = ?", f.Status).
		If("source = 'adjustment' AND source_reference = ?", f.Reference)
	filter, err := idempotency.OfLeader(ctx, s.DB, filter, "leader_id", f.Leader)
	if err != nil {
		return filter, fmt.Errorf("look up leader %s: %w", f.Leader, err)
	}
	if f.Settlement != "" {
		located, err := idempotency.Locate(ctx, s.DB, f.Settlement)
		if err != nil {
			return filter, fmt.Errorf("look up settlement %s: %w", f.Settlement, err)
		}
		key := located[f.Settlement]
		filter = filter.And("status = 'settled' AND leader_id = ? AND sheet_id = ?", key.LeaderID, key.ID)
	}
	if f.Order != "" {
		payout, err := s.FindPayout(ctx, application, f.Order)
		if fault.Internal(err) != nil {
			return filter, err
		}
		// An adjustment has no order id, even if it names one of the order's commissions.
		filter = filter.And("leader_id IN (?, ?, ?) AND order_id IN (?, 0) AND order_number = ?",
			payout.LeaderID, payout.HelperID, payout.InviterID, payout.ID, f.Order)
	}
	return filter, nil
}
