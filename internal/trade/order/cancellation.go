package order

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// CancellationStatus is where a cancellation stands.
type CancellationStatus string

// The statuses of a cancellation.
const (
	CancellationProcessing CancellationStatus = "processing"
	CancellationFailed     CancellationStatus = "failed" // only orders that have failed are left
	CancellationCompleted  CancellationStatus = "completed"
)

var cancellationStates = db.Machine[CancellationStatus]{
	CancellationProcessing: {CancellationFailed, CancellationCompleted},
	CancellationFailed:     {CancellationProcessing, CancellationCompleted},
}

// Cancellation (取消团购) ends or refunds every order of a campaign or a group, or those with one SKU.
type Cancellation struct {
	ID          int64              `json:"-"`
	Number      string             `json:"number" example:"CN5B2X8K0WM7C3Q9TA4VH6NR1E"`
	Application string             `json:"-"`
	Reference   string             `json:"reference" example:"oranges-2026-01-failed"`
	Campaign    string             `json:"campaign,omitempty" example:"CP8H3X6K1WM9C4Q0TA7VB5NR2E"`
	Group       string             `json:"group,omitempty" db:"group_id" doc:"Instead of a campaign: your own id, as given in priced.group."`
	SKU         string             `json:"sku,omitempty" doc:"Absent if everything is cancelled."`
	Reason      string             `json:"reason" example:"未达到成团人数"`
	Status      CancellationStatus `json:"status" enum:"processing,completed,failed" doc:"failed: only orders that could not be refunded are left."`
	Listed      bool               `json:"-"` // each of its orders has its CancelledOrder
	CheckAt     time.Time          `json:"-"` // when it is next checked for being stuck; zero once it has ended
	Actor       string             `json:"actor" example:"key:3fk9x2qa"`
	CreatedAt   time.Time          `json:"created_at"`
	UpdatedAt   time.Time          `json:"updated_at" doc:"When its status last changed."`

	Counts   CancellationCounts  `json:"counts" db:"-"`
	Amounts  CancellationAmounts `json:"amounts" db:"-"`
	Failures []CancelledOrder    `json:"failures,omitempty" db:"-" doc:"The first 10 orders that have failed, and why."`
}

// CancellationCounts are a cancellation's orders, by how far each has come.
type CancellationCounts struct {
	Orders    int `json:"orders" doc:"All that were unpaid, paid or completed at the call: the sum of the next six."`
	Waiting   int `json:"waiting" doc:"For their turn, or for a channel to close a payment."`
	Ended     int `json:"ended" doc:"They were unpaid."`
	Refunding int `json:"refunding" doc:"Their refunds are under way."`
	Refunded  int `json:"refunded"`
	Failed    int `json:"failed"`
	Waived    int `json:"waived" doc:"They had failed, and an operator let them stand."`
	PaidLate  int `json:"paid_late" doc:"Payments that came after their order had ended. Each is refunded as a surplus."`
}

// CancellationAmounts are what a cancellation gives back. An order counts once it has had its turn.
type CancellationAmounts struct {
	Refunding money.Fen `json:"refunding"`
	Refunded  money.Fen `json:"refunded"`
	Failed    money.Fen `json:"failed"`
	Waived    money.Fen `json:"waived"`
	PaidLate  money.Fen `json:"paid_late"`
}

// shownFailures is how many failed orders a cancellation shows itself.
const shownFailures = 10

var selectCancellations = db.Select[Cancellation]("cancellations")

// FindCancellation loads one of an application's cancellations, with its progress.
func (s *Service) FindCancellation(ctx context.Context, application, number string) (Cancellation, error) {
	c, err := findCancellation(ctx, s.DB, application, number, noLock)
	if err != nil {
		return Cancellation{}, err
	}
	err = c.loadProgress(ctx, s.DB)
	return c, err
}

func findCancellation(ctx context.Context, q db.Querier, application, number string, lock lockClause) (Cancellation, error) {
	query := selectCancellations + idempotency.ByNumber("cancellations") + " AND application = $2" + string(lock)
	c, err := db.One[Cancellation](ctx, q, query, number, application)
	if errors.Is(err, db.ErrNoRows) {
		return Cancellation{}, fault.Missing("cancellation", number)
	}
	if err != nil {
		return Cancellation{}, fmt.Errorf("load cancellation %s: %w", number, err)
	}
	return c, nil
}

// tally adds up a cancellation's orders of one status.
type tally struct {
	Status           CancelledStatus
	Orders           int
	Amount, Refunded money.Fen
}

// loadProgress counts the orders afresh. Stored counts would make every refund lock the cancellation's row.
func (c *Cancellation) loadProgress(ctx context.Context, q db.Querier) error {
	tallies, err := db.All[tally](ctx, q, `SELECT status, COUNT(*) AS orders, SUM(amount) AS amount, SUM(refunded) AS refunded
		FROM cancelled_orders WHERE cancellation_id = $1 GROUP BY status`, c.ID)
	if err != nil {
		return fmt.Errorf("count the orders of cancellation %s: %w", c.Number, err)
	}
	c.Counts = CancellationCounts{}
	c.Amounts = CancellationAmounts{}
	c.Failures = nil
	for _, t := range tallies {
		c.add(t)
	}
	if c.Counts.Ended > 0 {
		if err := c.loadLatePayments(ctx, q); err != nil {
			return err
		}
	}
	if c.Counts.Failed == 0 {
		return nil
	}
	c.Failures, err = db.All[CancelledOrder](ctx, q, selectCancelledOrders+
		` WHERE r.cancellation_id = $1 AND r.status = 'failed' ORDER BY r.next_step_at, r.order_id LIMIT $2`, c.ID, shownFailures)
	if err != nil {
		return fmt.Errorf("load the failures of cancellation %s: %w", c.Number, err)
	}
	return nil
}

func (c *Cancellation) add(t tally) {
	c.Counts.Orders += t.Orders
	c.Amounts.Refunded += t.Refunded
	outstanding := t.Amount - t.Refunded
	switch t.Status {
	case CancelWaiting, CancelClosing:
		c.Counts.Waiting += t.Orders
		c.Amounts.Refunding += outstanding
	case CancelEnded:
		c.Counts.Ended = t.Orders
	case CancelRefunding:
		c.Counts.Refunding = t.Orders
		c.Amounts.Refunding += outstanding
	case CancelRefunded:
		c.Counts.Refunded = t.Orders
	case CancelFailed:
		c.Counts.Failed = t.Orders
		c.Amounts.Failed = outstanding
	case CancelWaived:
		c.Counts.Waived = t.Orders
		c.Amounts.Waived = outstanding
	}
}

func (c *Cancellation) loadLatePayments(ctx context.Context, q db.Querier) error {
	late, err := db.One[tally](ctx, q, `SELECT COUNT(*) AS orders, COALESCE(SUM(p.paid), 0) AS amount
		FROM cancelled_orders r JOIN payments p ON p.order_number = r.order_number AND p.order_number <> ''
		WHERE r.cancellation_id = $1 AND r.status = 'ended' AND p.surplus = 'late'`, c.ID)
	if err != nil {
		return fmt.Errorf("count the late payments of cancellation %s: %w", c.Number, err)
	}
	c.Counts.PaidLate = late.Orders
	c.Amounts.PaidLate = late.Amount
	return nil
}

// emitCancellation emits the event of a cancellation's status, with its progress.
func emitCancellation(ctx context.Context, tx *db.Tx, c Cancellation) error {
	if err := c.loadProgress(ctx, tx); err != nil {
		return err
	}
	if err := event.Emit(ctx, tx, c.Application, "cancellation."+event.Type(c.Status), c); err != nil {
		return fmt.Errorf("emit the event of cancellation %s: %w", c.Number, err)
	}
	return nil
}

// CancellationFilter narrows a list of cancellations.
type CancellationFilter struct {
	Reference string             `query:"reference"`
	Campaign  string             `query:"campaign"`
	Group     string             `query:"group"`
	Status    CancellationStatus `query:"status" enum:"processing,completed,failed"`
}

var cancellationListing = db.Listing[Cancellation]{
	Select:   selectCancellations,
	Time:     "created_at",
	ID:       "id",
	Position: func(c Cancellation) (time.Time, int64) { return c.CreatedAt, c.ID },
}

// ListCancellations lists an application's cancellations, with their progress.
func (s *Service) ListCancellations(ctx context.Context, application string, f CancellationFilter, paging db.Paging) (db.Page[Cancellation], error) {
	filter := db.Filter{}.And("application = ?", application).
		If("campaign = ?", f.Campaign).
		If("group_id <> '' AND group_id = ?", f.Group).
		If("status = ?", f.Status)
	if f.Reference != "" {
		filter = idempotency.WithNumbers(filter, "cancellations", s.Directory.Number(idempotency.Cancellations, application, f.Reference))
	}
	page, err := cancellationListing.Page(ctx, s.DB, filter, paging)
	if err != nil {
		return page, fmt.Errorf("list cancellations: %w", err)
	}
	for i := range page.Items {
		if err := page.Items[i].loadProgress(ctx, s.DB); err != nil {
			return page, err
		}
	}
	return page, nil
}
