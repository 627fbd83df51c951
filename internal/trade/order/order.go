package order

import (
	"context"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// Status is where an order stands.
type Status string

// The statuses of an order.
const (
	Unpaid    Status = "unpaid"
	Paid      Status = "paid"
	Completed Status = "completed"
	Refunded  Status = "refunded" // in full
	Cancelled Status = "cancelled"
	Expired   Status = "expired"
)

var orderStates = db.Machine[Status]{
	Unpaid:    {Paid, Cancelled, Expired},
	Paid:      {Completed, Refunded},
	Completed: {Refunded},
}

// Order is one buyer's purchase. Its prices and parts are fixed when it is placed.
type Order struct {
	Key           `json:"-"`
	Number        string          `json:"number" example:"OD3F9W1K6XC8M2Q7HA0TV5NB4R"`
	Application   string          `json:"-"`
	Reference     string          `json:"reference" example:"order-20260105-0001"`
	Status        Status          `json:"status" enum:"unpaid,paid,completed,refunded,cancelled,expired"`
	CampaignID    int64           `json:"-"`
	Campaign      string          `json:"campaign,omitempty" example:"CP8H3X6K1WM9C4Q0TA7VB5NR2E"`
	Leader        string          `json:"leader" doc:"The supplier." example:"LD2M8V5C0XH7K3W9QA4TB6NR1E"`
	Helper        string          `json:"helper,omitempty" example:"LD6Q0C3X8KW1M5H9TA2VB7NR4E"`
	Buyer         string          `json:"buyer" example:"user-42"`
	Lines         []split.Line    `json:"items"`
	Freight       money.Fen       `json:"freight"`
	Discount      *split.Discount `json:"discount,omitempty"`
	Total         money.Fen       `json:"total" doc:"What the buyer pays." example:"10400"`
	Parts         split.Parts     `json:"parts"`
	Basis         Basis           `json:"basis"`
	Funding       Funding         `json:"funding,omitzero" db:"-" doc:"How it was paid."`
	Refunded      money.Fen       `json:"refunded" db:"-"`
	Dispute       string          `json:"dispute,omitempty" db:"-"`
	Metadata      ledger.Metadata `json:"metadata,omitempty"`
	Actor         string          `json:"actor" example:"key:3fk9x2qa"`
	DueAt         time.Time       `json:"due_at,omitzero" doc:"If unpaid, the time to pay by: it expires once its payments are closed too. If paid, when it completes by itself."`
	AwaitsChannel bool            `json:"-"` // it is past its time, and a channel has yet to end its payment
	CreatedAt     time.Time       `json:"created_at"`
	PaidAt        time.Time       `json:"paid_at,omitzero"`
	CompletedAt   time.Time       `json:"completed_at,omitzero"`
}

// Owner implements idempotency.Owned.
func (o Order) Owner() string { return o.Application }

var selectOrders = "SELECT " + db.Columns[Order]("o") + ", p.funding, p.refunded, p.dispute FROM orders o JOIN payouts p ON p.leader_id = o.leader_id AND p.id = o.id"

var selectOrder = selectOrders + " WHERE o.leader_id = $1 AND o.id = $2"

func orderByKey(ctx context.Context, q db.Querier, key Key) (Order, error) {
	return db.One[Order](ctx, q, selectOrder, key.LeaderID, key.ID)
}

// ordersByKey loads orders that are known to exist.
func ordersByKey(ctx context.Context, q db.Querier, keys []Key) (map[string]*Order, error) {
	orders, missing := make(map[string]*Order, len(keys)), map[Key]bool{}
	for _, key := range keys {
		missing[key] = true
	}
	err := db.EachSharded(ctx, q, func(o Order) error {
		orders[o.Number] = &o
		delete(missing, o.Key)
		return nil
	}, selectOrders+" WHERE o.leader_id = $1 AND o.id = ANY($2)", ByShard(keys))
	if err == nil && len(missing) > 0 {
		err = db.ErrInDoubt
	}
	return orders, err
}

func findOrder(ctx context.Context, q db.Querier, application, number string) (Order, error) {
	o, err := idempotency.FindSharded[Order](ctx, q, selectOrder, application, number, idempotency.Orders)
	return o, db.OrMissing(err, fault.Missing("order", number))
}

// FindOrder loads one of an application's orders.
func (s *Service) FindOrder(ctx context.Context, application, number string) (Order, error) {
	return findOrder(ctx, s.DB, application, number)
}

// lockOrder takes an order's lock, and reads it as it then stands.
func lockOrder(ctx context.Context, tx *db.Tx, application, number string) (Order, error) {
	o, err := findOrder(ctx, tx, application, number)
	if err != nil {
		return o, err
	}
	if _, err := Lock(ctx, tx, o.Key); err != nil {
		return o, err
	}
	return orderByKey(ctx, tx, o.Key)
}

// become saves a locked order as it is after a change of status.
func (o *Order) become(ctx context.Context, tx *db.Tx, after Order) error {
	if err := db.Amend(ctx, tx, "orders", orderStates, *o, after); err != nil {
		return err
	}
	*o = after
	return emitOrders(ctx, tx, after)
}

// ended is the order with a status that nothing follows by itself.
func (o Order) ended(status Status) Order {
	o.Status, o.DueAt, o.AwaitsChannel = status, time.Time{}, false
	return o
}

func emitOrders(ctx context.Context, tx *db.Tx, orders ...Order) error {
	return event.EmitAll(ctx, tx, orders, func(o Order) (string, event.Type) { return o.Application, "order." + event.Type(o.Status) })
}

func (o *Order) wrongStatus(action string) error {
	return fault.Refuse("wrong_status", "order %s is %s, and so cannot be %s", o.Number, o.Status, action).About(o.Number)
}

// Filter narrows a list of orders.
type Filter struct {
	Reference string `query:"reference"`
	Leader    string `query:"leader" doc:"Those that this leader supplies, their helpers' sales included."`
	Helper    string `query:"helper" doc:"Those that this leader sold as a helper."`
	Campaign  string `query:"campaign"`
	Buyer     string `query:"buyer"`
	Status    Status `query:"status" enum:"unpaid,paid,completed,refunded,cancelled,expired"`
}

// ListOrders lists an application's orders.
func (s *Service) ListOrders(ctx context.Context, application string, f Filter, paging db.Paging) (page db.Page[Order], err error) {
	filter := db.Filter{}.And("o.application = ?", application).If("o.helper <> '' AND o.helper = ?", f.Helper).If("o.buyer = ?", f.Buyer).If("o.status = ?", f.Status)
	if filter, err = idempotency.OfLeader(ctx, s.DB, filter, "o.leader_id", f.Leader); err != nil {
		return page, err
	}
	if f.Campaign != "" {
		c, err := findCampaign(ctx, s.DB, application, f.Campaign, "")
		if filter = filter.And("o.leader_id = ? AND o.campaign_id = ?", c.LeaderID, c.ID); fault.Internal(err) != nil {
			return page, err
		}
	}
	if f.Reference != "" {
		o, err := s.FindOrder(ctx, application, s.Directory.Number(idempotency.Orders, application, f.Reference))
		if filter = filter.And("o.leader_id = ? AND o.id = ?", o.LeaderID, o.ID); fault.Internal(err) != nil {
			return page, err
		}
	}
	return db.Listing[Order]{
		Select: selectOrders, Time: "o.created_at", ID: "o.id",
		Position: func(o Order) (time.Time, int64) { return o.CreatedAt, o.ID },
	}.Page(ctx, s.DB, filter, paging)
}

// Invariants are what must be true of orders, commissions, payouts and settlements.
var Invariants = slices.Concat(orderInvariants, payoutInvariants)

var orderInvariants = []db.Invariant{
	{Name: "each order is booked exactly if it was paid, and refunded exactly if nothing is left", Breaches: `
		SELECT o.status || ' order ' || o.number || ' of ' || o.total || ' does not agree with its payout'
		FROM orders o LEFT JOIN payouts p ON p.leader_id = o.leader_id AND p.id = o.id
		WHERE p.id IS NULL OR p.total <> o.total OR (p.funding <> '') <> (o.status IN ('paid', 'completed', 'refunded')) OR (p.refunded = p.total) <> (o.status = 'refunded')`},
}
