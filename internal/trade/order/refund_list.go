package order

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// RefundFilter narrows a list of orders' refunds.
type RefundFilter struct {
	Reference    string   `query:"reference"`
	Order        string   `query:"order"`
	Campaign     string   `query:"campaign"`
	Leader       string   `query:"leader" doc:"Those of the orders that this leader supplies."`
	Cancellation string   `query:"cancellation" doc:"Those that this cancellation made."`
	Status       Progress `query:"status" enum:"created,processing,succeeded,failed"`
}

var refundListing = db.Listing[OrderRefund]{
	Select:   selectRefunds,
	Time:     "created_at",
	ID:       "id",
	Position: func(r OrderRefund) (time.Time, int64) { return r.CreatedAt, r.ID },
}

// SearchRefunds lists the refunds of all an application's orders.
func (s *Service) SearchRefunds(ctx context.Context, application string, f RefundFilter, paging db.Paging) (db.Page[OrderRefund], error) {
	filter, err := s.refundFilter(ctx, application, f)
	if err != nil {
		return db.Page[OrderRefund]{}, err
	}
	page, err := refundListing.Page(ctx, s.DB, filter, paging)
	if err != nil {
		return page, fmt.Errorf("list the orders' refunds: %w", err)
	}
	return page, nil
}

// refundFilter turns numbers into keys, so that the query goes to one shard.
// A record that does not exist gives the zero key, which matches nothing.
func (s *Service) refundFilter(ctx context.Context, application string, f RefundFilter) (db.Filter, error) {
	filter := db.Filter{}.And("application = ?", application).
		If("cancellation <> '' AND cancellation = ?", f.Cancellation).
		If("status = ?", f.Status)
	if f.Status != "" && f.Status != Succeeded {
		filter = filter.And("status <> 'succeeded'") // spelled out so that the partial index applies
	}
	filter, err := idempotency.OfLeader(ctx, s.DB, filter, "leader_id", f.Leader)
	if err != nil {
		return filter, fmt.Errorf("look up leader %s: %w", f.Leader, err)
	}
	if f.Campaign != "" {
		c, err := findCampaign(ctx, s.DB, application, f.Campaign, noLock)
		if fault.Internal(err) != nil {
			return filter, err
		}
		filter = filter.And(`leader_id = ? AND EXISTS (
			SELECT 1 FROM orders o WHERE o.leader_id = order_refunds.leader_id AND o.id = order_refunds.order_id AND o.campaign_id = ?)`, c.LeaderID, c.ID)
	}
	if f.Order != "" {
		o, err := s.FindOrder(ctx, application, f.Order)
		if fault.Internal(err) != nil {
			return filter, err
		}
		filter = filter.And("leader_id = ? AND order_id = ?", o.LeaderID, o.ID)
	}
	if f.Reference != "" {
		r, err := FindRefund(ctx, s.DB, application, s.Directory.Number(idempotency.OrderRefunds, application, f.Reference))
		if fault.Internal(err) != nil {
			return filter, err
		}
		filter = filter.And("leader_id = ? AND id = ?", r.LeaderID, r.ID)
	}
	return filter, nil
}
