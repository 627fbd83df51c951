package order

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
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

// Order (订单) is one buyer's purchase. Its prices and parts are fixed when it is placed.
// Its wallet part, Funding, Refunded, Undelivered, Dispute and Cancelling are stored in its [Payout].
type Order struct {
	Key           `json:"-"`
	Number        string           `json:"number" example:"OD3F9W1K6XC8M2Q7HA0TV5NB4R"`
	Application   string           `json:"-"`
	Reference     string           `json:"reference" example:"order-20260105-0001"`
	Status        Status           `json:"status" enum:"unpaid,paid,completed,refunded,cancelled,expired"`
	CampaignID    int64            `json:"-"`
	Campaign      string           `json:"campaign,omitempty" example:"CP8H3X6K1WM9C4Q0TA7VB5NR2E"`
	Group         string           `json:"group,omitempty" db:"group_id" doc:"Your own id for its group, if it has priced lines."`
	Leader        string           `json:"leader" doc:"The supplier." example:"LD2M8V5C0XH7K3W9QA4TB6NR1E"`
	Helper        string           `json:"helper,omitempty" example:"LD6Q0C3X8KW1M5H9TA2VB7NR4E"`
	Inviter       string           `json:"inviter,omitempty" doc:"The helper's inviter, if they earn on it."`
	Buyer         string           `json:"buyer" example:"user-42"`
	Lines         []split.Line     `json:"items"`
	Freight       money.Fen        `json:"freight"`
	Discount      *split.Discount  `json:"discount,omitempty" doc:"Its discount, if it has only one."`
	Discounts     []split.Discount `json:"discounts,omitempty"`
	Total         money.Fen        `json:"total" doc:"What the buyer pays." example:"10400"`
	Account       string           `json:"account,omitempty" db:"-" doc:"The wallet that pays a part of it."`
	AccountAmount money.Fen        `json:"account_amount,omitempty" db:"-" doc:"That part. It is held until the rest is paid."`
	Due           money.Fen        `json:"due" db:"-" doc:"What is left for a channel to collect; 0 unless the order is unpaid." example:"10400"`
	Payable       []WayToPay       `json:"payable,omitempty" db:"-" doc:"Each way to pay what is due, with its verdict. Only on an order that can still be paid, and not in lists or events."`
	Parts         split.Parts      `json:"parts"`
	Basis         Basis            `json:"basis"`
	Funding       Funding          `json:"funding,omitzero" db:"-" doc:"How it was paid."`
	Refunded      money.Fen        `json:"refunded" db:"-"`
	Undelivered   money.Fen        `json:"undelivered,omitempty" db:"-" doc:"How much of that did not reach the buyer. Its refunds say why."`
	Dispute       string           `json:"dispute,omitempty" db:"-"`
	Cancelling    string           `json:"cancelling,omitempty" db:"-" doc:"A cancellation that has yet to finish with it. Meanwhile it can be neither paid nor paid out."`
	Metadata      ledger.Metadata  `json:"metadata,omitempty"`
	Actor         string           `json:"actor" example:"key:3fk9x2qa"`
	DueAt         time.Time        `json:"due_at,omitzero" doc:"If unpaid, the time to pay by: it expires once its payments are closed too. If paid, when it completes by itself; absent while it waits for its shipment, or for WeChat's word of its receipt."`
	AwaitsChannel bool             `json:"-"` // it is past its time, and a channel has yet to end its payment
	CreatedAt     time.Time        `json:"created_at"`
	PaidAt        time.Time        `json:"paid_at,omitzero"`
	CompletedAt   time.Time        `json:"completed_at,omitzero"`

	DeliveryTerms
	ShippedAt      time.Time      `json:"shipped_at,omitzero"`
	Shipment       Shipment       `json:"shipment,omitzero"`
	ShippingReport ShippingReport `json:"shipping_report,omitzero" doc:"Only if it was paid in a mini-program whose secret the service has."`
	ReportDueAt    time.Time      `json:"-"` // when WeChat is next called about it
	ReportError    reason.Reason  `json:"-"` // the report's LastError, which loses its code in JSON
}

// Owner implements idempotency.Owned.
func (o Order) Owner() string { return o.Application }

var selectOrders = "SELECT " + db.Columns[Order]("o") + `, p.wallet AS account, p.wallet_amount AS account_amount,
	CASE o.status WHEN 'unpaid' THEN o.total - p.wallet_amount ELSE 0 END AS due, p.funding, p.refunded, p.undelivered, p.dispute, p.cancelling
	FROM orders o JOIN payouts p ON p.leader_id = o.leader_id AND p.id = o.id`

var selectOrder = selectOrders + " WHERE o.leader_id = $1 AND o.id = $2"

// FindOrder loads one of an application's orders.
func (s *Service) FindOrder(ctx context.Context, application, number string) (Order, error) {
	return findOrder(ctx, s.DB, application, number)
}

func findOrder(ctx context.Context, q db.Querier, application, number string) (Order, error) {
	o, err := idempotency.FindSharded[Order](ctx, q, selectOrder, application, number, idempotency.Orders)
	if errors.Is(err, db.ErrNoRows) {
		return Order{}, fault.Missing("order", number)
	}
	if err != nil {
		return Order{}, fmt.Errorf("load order %s: %w", number, err)
	}
	return o, nil
}

func orderByKey(ctx context.Context, q db.Querier, key Key) (Order, error) {
	o, err := db.One[Order](ctx, q, selectOrder, key.LeaderID, key.ID)
	if err != nil {
		return Order{}, fmt.Errorf("load order %d: %w", key.ID, err)
	}
	return o, nil
}

// ordersByKey loads orders that are known to exist, and returns them by number.
func ordersByKey(ctx context.Context, q db.Querier, keys []Key) (map[string]*Order, error) {
	missing := map[Key]bool{}
	for _, key := range keys {
		missing[key] = true
	}
	orders := make(map[string]*Order, len(keys))
	err := db.EachSharded(ctx, q, func(o Order) error {
		orders[o.Number] = &o
		delete(missing, o.Key)
		return nil
	}, selectOrders+" WHERE o.leader_id = $1 AND o.id = ANY($2)", byShard(keys))
	if err != nil {
		return nil, fmt.Errorf("load %d orders: %w", len(keys), err)
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("load %d orders: %w", len(keys), db.ErrInDoubt)
	}
	return orders, nil
}

// lockOrder takes an order's lock, and reads the order as it then stands.
func lockOrder(ctx context.Context, tx *db.Tx, application, number string) (Order, error) {
	o, err := findOrder(ctx, tx, application, number)
	if err != nil {
		return Order{}, err
	}
	if _, err := lockPayout(ctx, tx, &o); err != nil {
		return Order{}, err
	}
	return orderByKey(ctx, tx, o.Key)
}

// changeOrder runs fn on a locked order in a database transaction of its own, and returns the order as fn left it.
func (s *Service) changeOrder(ctx context.Context, application, number string, fn func(*db.Tx, *Order) error) (Order, error) {
	var o Order
	err := s.DB.Write(ctx, func(tx *db.Tx) error {
		var err error
		o, err = lockOrder(ctx, tx, application, number)
		if err != nil {
			return err
		}
		return fn(tx, &o)
	})
	return o, err
}

// updateOrder saves a locked order as after, and sets o to that.
func updateOrder(ctx context.Context, tx *db.Tx, o *Order, after Order) error {
	if err := db.Amend(ctx, tx, "orders", orderStates, *o, after); err != nil {
		return fmt.Errorf("save order %s: %w", o.Number, err)
	}
	*o = after
	return nil
}

// changeStatus is updateOrder for an order with a new status, which has an event.
func changeStatus(ctx context.Context, tx *db.Tx, o *Order, after Order) error {
	if err := updateOrder(ctx, tx, o, after); err != nil {
		return err
	}
	return emitOrders(ctx, tx, after)
}

func emitOrders(ctx context.Context, tx *db.Tx, orders ...Order) error {
	err := event.EmitAll(ctx, tx, orders, func(o Order) (string, event.Type) {
		return o.Application, "order." + event.Type(o.Status)
	})
	if err != nil {
		return fmt.Errorf("emit the orders' events: %w", err)
	}
	return nil
}

// sale returns what routing and the platform's minimum need to know of the order.
func (o Order) sale() split.Sale {
	return split.Sale{
		Parts:      o.Parts,
		Discounts:  o.Discounts,
		FromWallet: o.AccountAmount,
		Minimum:    o.Basis.MinPlatformBP,
		MaxSubsidy: o.Basis.MaxSubsidy,
	}
}

// setDiscounts sets the list, and its short form.
func (o *Order) setDiscounts(discounts []split.Discount) {
	o.Discounts = discounts
	if len(discounts) == 1 {
		o.Discount = &discounts[0]
	}
}

// paid returns the order as it is once its money has come.
func (o Order) paid(funding Funding, now time.Time, completeAfter time.Duration) Order {
	o.Status = Paid
	o.Funding = funding
	o.Due = 0
	o.PaidAt = now
	o.AwaitsChannel = false
	return o.withReport().scheduled(completeAfter)
}

// ended returns the order with a status that no job changes, so that nothing is due any more.
func (o Order) ended(status Status) Order {
	o.Status = status
	o.Due = 0
	o.DueAt = time.Time{}
	o.AwaitsChannel = false
	if status == Refunded {
		return o.reportDropped()
	}
	return o
}

// checkPayable refuses an order that is not waiting for money. One that is past its time counts as expired, even before the job has expired it.
func (o Order) checkPayable(now time.Time) error {
	if o.Status == Unpaid && !now.Before(o.DueAt) {
		o.Status = Expired
	}
	if o.Status != Unpaid {
		return o.wrongStatus(cannotPay)
	}
	if o.Cancelling != "" {
		return fault.Refuse("wrong_status", cancellingUnpaid.With(reason.Record(o.Number), reason.Record(o.Cancelling))).About(o.Number)
	}
	return nil
}

func (o Order) wrongStatus(why reason.Entry) error {
	return fault.Refuse("wrong_status", why.With(reason.Record(o.Number), reason.Term(o.Status))).About(o.Number)
}

func refuseUnknownOrder(number string) error {
	return fault.Refuse("unknown_order", unknownOrder.With(reason.Quoted(number))).On("order")
}
