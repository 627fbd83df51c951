package order

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// CancelledStatus is how far a cancellation has come with one order.
type CancelledStatus string

// The statuses of a cancelled order.
const (
	CancelWaiting   CancelledStatus = "waiting" // for its turn
	CancelClosing   CancelledStatus = "closing" // for a channel to close its payment
	CancelEnded     CancelledStatus = "ended"
	CancelRefunding CancelledStatus = "refunding"
	CancelRefunded  CancelledStatus = "refunded"
	CancelFailed    CancelledStatus = "failed"
	CancelWaived    CancelledStatus = "waived"
)

// Every unfinished status may lead to any outcome, since another cancellation or a refund by hand can get there first.
var cancelledStates = db.Machine[CancelledStatus]{
	CancelWaiting:   {CancelClosing, CancelEnded, CancelRefunding, CancelRefunded, CancelFailed},
	CancelClosing:   {CancelWaiting, CancelEnded, CancelRefunding, CancelRefunded, CancelFailed},
	CancelRefunding: {CancelWaiting, CancelRefunded, CancelFailed},
	CancelFailed:    {CancelWaiting, CancelEnded, CancelRefunding, CancelRefunded, CancelWaived},
}

// The codes of a cancelled order, besides those of a refund's refusals.
const (
	CodePaymentOpen  = "payment_open"
	CodeRefundFailed = "refund_failed"
	CodeWaivedBefore = "waived_before"
	CodeInternal     = "internal"
)

// CancelledOrder is what a cancellation has done about one order. It changes only under the order's lock.
type CancelledOrder struct {
	CancellationID int64           `json:"-"`
	Cancellation   string          `json:"cancellation" db:"-" example:"CN5B2X8K0WM7C3Q9TA4VH6NR1E"`
	SKU            string          `json:"-" db:"-"`
	OrderID        int64           `json:"-"`
	LeaderID       int64           `json:"-"`
	OrderNumber    string          `json:"order" example:"OD3F9W1K6XC8M2Q7HA0TV5NB4R"`
	Status         CancelledStatus `json:"status" enum:"waiting,closing,ended,refunding,refunded,failed,waived" doc:"closing: a channel has yet to close its payment."`
	Amount         money.Fen       `json:"amount" doc:"What the cancellation is to give back. Other refunds of the order are not in it."`
	Refunded       money.Fen       `json:"refunded" doc:"How much of that has gone back."`
	Refund         string          `json:"refund,omitempty" doc:"The cancellation's latest refund of it."`
	Retried        int             `json:"-"` // how many of those refunds had failed when an operator last retried
	Code           string          `json:"code,omitempty" doc:"Why it has failed or waits: refund_failed, waived_before, payment_open, or the code of an error." example:"account_closed"`
	Reason         reason.Reason   `json:"reason,omitzero" doc:"The channel's or the error's own words, or why it was waived."`
	NextStepAt     time.Time       `json:"-"` // when it is taken up, while it is waiting or closing
	CreatedAt      time.Time       `json:"-"`
}

var selectCancelledOrders = "SELECT " + db.Columns[CancelledOrder]("r") +
	", c.number AS cancellation, c.sku FROM cancelled_orders r JOIN cancellations c ON c.id = r.cancellation_id"

// Why says why the order has failed, waits or was waived. With some codes the row's Reason is only a part of that.
func (row CancelledOrder) Why() reason.Reason {
	switch row.Code {
	case CodePaymentOpen:
		return paymentNotClosed.With(row.Reason)
	case CodeRefundFailed:
		return refundFailed.With(row.Reason)
	case CodeWaivedBefore:
		return waivedBefore.With(row.Reason)
	default:
		return row.Reason
	}
}

func (row CancelledOrder) finished() bool { return cancelledStates.Final(row.Status) }

// overlaps reports whether two cancellations of an order are about some of the same goods.
func (row CancelledOrder) overlaps(other CancelledOrder) bool {
	return row.SKU == "" || other.SKU == "" || row.SKU == other.SKU
}

func (row CancelledOrder) awaitsTurn() bool {
	return row.Status == CancelWaiting || row.Status == CancelClosing
}

// as returns the row with a status, and without what explained the last one.
func (row CancelledOrder) as(status CancelledStatus) CancelledOrder {
	row.Status = status
	row.Code = ""
	row.Reason = reason.Reason{}
	row.NextStepAt = time.Time{}
	return row
}

// because returns the row with the reason for its status.
func (row CancelledOrder) because(code string, why reason.Reason) CancelledOrder {
	row.Code = code
	row.Reason = why
	return row
}

func (row CancelledOrder) dueAt(t time.Time) CancelledOrder {
	row.NextStepAt = t
	return row
}

// refundDue returns what the cancellation must refund now of a paid order.
func (row CancelledOrder) refundDue(o Order, refunds []OrderRefund) (split.Refund, money.Fen) {
	return o.refundable(refunds).OnCancellation(row.SKU, anyOpen(refunds))
}

func anyOpen(refunds []OrderRefund) bool { return nextRefund(refunds, nil) != nil }

// failedRefunds returns those of the cancellation's own refunds that have failed.
func (row CancelledOrder) failedRefunds(refunds []OrderRefund) []OrderRefund {
	var failed []OrderRefund
	for _, r := range refunds {
		if r.Cancellation == row.Cancellation && r.Status == Failed {
			failed = append(failed, r)
		}
	}
	return failed
}

// reviewed returns the row as its order and the order's refunds now make it.
// It stays unfinished while any refund is open, because one that fails leaves more to give back.
func (row CancelledOrder) reviewed(o Order, refunds []OrderRefund, now time.Time) CancelledOrder {
	if row.finished() || o.Status == Unpaid {
		return row
	}
	if o.Status == Cancelled || o.Status == Expired {
		return row.as(CancelEnded)
	}
	_, due := row.refundDue(o, refunds)
	row = row.withAmounts(due, refunds)
	failed := row.failedRefunds(refunds)
	switch {
	case due == 0 && anyOpen(refunds):
		return row.as(CancelRefunding)
	case due == 0:
		return row.as(CancelRefunded)
	case len(failed) > row.Retried:
		return row.as(CancelFailed).because(CodeRefundFailed, failed[len(failed)-1].Reason)
	case row.Status == CancelFailed: // its refund was refused, and only an operator tries that again
		return row
	default:
		return row.as(CancelWaiting).dueAt(now)
	}
}

func (row CancelledOrder) withAmounts(due money.Fen, refunds []OrderRefund) CancelledOrder {
	row.Amount = due
	row.Refunded = 0
	for _, r := range refunds {
		if r.Cancellation != row.Cancellation {
			continue
		}
		row.Refund = r.Number
		if r.Status != Failed {
			row.Amount += r.Amount
		}
		if r.Status == Succeeded {
			row.Refunded += r.Amount
		}
	}
	return row
}

// CancelledOrderFilter narrows a list of one cancellation's orders.
type CancelledOrderFilter struct {
	Status CancelledStatus `query:"status" enum:"waiting,closing,ended,refunding,refunded,failed,waived"`
}

var cancelledOrderListing = db.Listing[CancelledOrder]{
	Select:   selectCancelledOrders,
	Time:     "r.created_at",
	ID:       "r.order_id",
	Position: func(row CancelledOrder) (time.Time, int64) { return row.CreatedAt, row.OrderID },
}

// ListCancelledOrders lists what a cancellation has done about each of its orders.
func (s *Service) ListCancelledOrders(
	ctx context.Context, application, number string, f CancelledOrderFilter, paging db.Paging,
) (db.Page[CancelledOrder], error) {
	c, err := findCancellation(ctx, s.DB, application, number, noLock)
	if err != nil {
		return db.Page[CancelledOrder]{}, err
	}
	filter := db.Filter{}.And("r.cancellation_id = ?", c.ID).If("r.status = ?", f.Status)
	page, err := cancelledOrderListing.Page(ctx, s.DB, filter, paging)
	if err != nil {
		return page, fmt.Errorf("list the orders of cancellation %s: %w", number, err)
	}
	return page, nil
}

// CancellationsOf returns what cancellations have done about some orders, by order, the oldest cancellation first.
func CancellationsOf(ctx context.Context, q db.Querier, keys ...Key) (map[Key][]CancelledOrder, error) {
	ids := make([]int64, len(keys))
	for i, key := range keys {
		ids[i] = key.ID
	}
	rows := map[Key][]CancelledOrder{}
	err := db.Each(ctx, q, func(row CancelledOrder) error {
		key := Key{row.LeaderID, row.OrderID}
		rows[key] = append(rows[key], row)
		return nil
	}, selectCancelledOrders+" WHERE r.order_id = ANY($1) ORDER BY r.order_id, r.cancellation_id", ids)
	if err != nil {
		return nil, fmt.Errorf("load the cancellations of %d orders: %w", len(keys), err)
	}
	return rows, nil
}
