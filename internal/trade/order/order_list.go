package order

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Filter narrows a list of orders.
type Filter struct {
	Reference     string `query:"reference"`
	Leader        string `query:"leader" doc:"Those that this leader supplies, their helpers' sales included."`
	Helper        string `query:"helper" doc:"Those that this leader sold as a helper."`
	Campaign      string `query:"campaign"`
	Group         string `query:"group" doc:"Those with priced lines that carry this group id."`
	Buyer         string `query:"buyer"`
	Status        Status `query:"status" enum:"unpaid,paid,completed,refunded,cancelled,expired"`
	Unshipped     bool   `query:"unshipped" doc:"Only those that are paid, and wait for their shipment."`
	ReportFailing bool   `query:"report_failing" doc:"Only those whose last call to WeChat's shipping service failed, and will be made again."`
}

var orderListing = db.Listing[Order]{
	Select:   selectOrders,
	Time:     "o.created_at",
	ID:       "o.id",
	Position: func(o Order) (time.Time, int64) { return o.CreatedAt, o.ID },
}

// ListOrders lists an application's orders.
func (s *Service) ListOrders(ctx context.Context, application string, f Filter, paging db.Paging) (db.Page[Order], error) {
	return s.ListOrdersIn(ctx, s.DB, application, f, paging)
}

// ListOrdersIn is [Service.ListOrders] through another pool, such as that of the reports.
func (s *Service) ListOrdersIn(ctx context.Context, q db.Querier, application string, f Filter, paging db.Paging) (db.Page[Order], error) {
	filter, err := s.orderFilter(ctx, application, f)
	if err != nil {
		return db.Page[Order]{}, err
	}
	page, err := orderListing.Page(ctx, q, filter, paging)
	if err != nil {
		return page, fmt.Errorf("list orders: %w", err)
	}
	return page, nil
}

// orderFilter turns numbers into keys, so that the query goes to one shard.
// A campaign or a reference that does not exist gives the zero key, which matches nothing.
func (s *Service) orderFilter(ctx context.Context, application string, f Filter) (db.Filter, error) {
	filter := db.Filter{}.And("o.application = ?", application).
		If("o.helper <> '' AND o.helper = ?", f.Helper).
		If("o.group_id <> '' AND o.group_id = ?", f.Group).
		If("o.buyer = ?", f.Buyer).
		If("o.status = ?", f.Status)
	if f.ReportFailing {
		filter = filter.And(isReportFailing)
	}
	if f.Unshipped {
		filter = filter.And(isUnshipped)
	}
	filter, err := idempotency.OfLeader(ctx, s.DB, filter, "o.leader_id", f.Leader)
	if err != nil {
		return filter, fmt.Errorf("look up leader %s: %w", f.Leader, err)
	}
	if f.Campaign != "" {
		c, err := findCampaign(ctx, s.DB, application, f.Campaign, noLock)
		if fault.Internal(err) != nil {
			return filter, err
		}
		filter = filter.And("o.leader_id = ? AND o.campaign_id = ?", c.LeaderID, c.ID)
	}
	if f.Reference != "" {
		o, err := s.FindOrder(ctx, application, s.Directory.Number(idempotency.Orders, application, f.Reference))
		if fault.Internal(err) != nil {
			return filter, err
		}
		filter = filter.And("o.leader_id = ? AND o.id = ?", o.LeaderID, o.ID)
	}
	return filter, nil
}
