package order

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
)

const (
	fromOverdueOrders = ` FROM orders WHERE due_at > 0 AND due_at <= $1 AND NOT awaits_channel`
	advanceActor      = "job:advance-orders"
)

// HasOverdueOrders reports whether AdvanceOrders has anything to do.
func (s *Service) HasOverdueOrders(ctx context.Context) (bool, error) {
	exists, err := db.One[bool](ctx, s.DB, `SELECT EXISTS (SELECT 1`+fromOverdueOrders+`)`, s.DB.Clock().Now())
	if err != nil {
		return false, fmt.Errorf("look for overdue orders: %w", err)
	}
	return exists, nil
}

// AdvanceOrders expires the unpaid orders and completes the paid ones whose time has come, and says how many there were.
// An error with one holds up no other.
//
// An order with an open payment may have been paid, so its channel is asked first. If that
// brings no answer, the order keeps its stock and waits until the payment sweep has had one.
func (s *Service) AdvanceOrders(ctx context.Context) (int, error) {
	before := s.advanceOverdue(ctx)
	if len(before.openPayments) == 0 {
		return before.ended, before.firstErr
	}
	queryErr := s.Payments.FollowPayments(ctx, before.openPayments, advanceActor)
	after := s.advanceOverdue(ctx)
	return before.ended + after.ended, errors.Join(before.firstErr, queryErr, after.firstErr)
}

// overduePass is what one pass over the overdue orders did.
type overduePass struct {
	ended        int      // how many expired or completed
	openPayments []string // for which the other orders wait
	firstErr     error
}

func (p *overduePass) noteError(err error) {
	if p.firstErr == nil {
		p.firstErr = err
	}
}

func (s *Service) advanceOverdue(ctx context.Context) overduePass {
	type overdueOrder struct {
		ID                  int64
		Application, Number string
		DueAt               time.Time
	}
	const nextPage = `SELECT id, application, number, due_at` + fromOverdueOrders +
		` AND due_at >= $2 AND (due_at > $2 OR id > $3) ORDER BY due_at, id LIMIT 500`

	now := s.DB.Clock().Now()
	var pass overduePass
	var last overdueOrder
	for {
		page, err := db.All[overdueOrder](ctx, s.DB, nextPage, now, last.DueAt, last.ID)
		if err != nil {
			pass.noteError(fmt.Errorf("find the overdue orders: %w", err))
			return pass
		}
		if len(page) == 0 {
			return pass
		}
		for _, overdue := range page {
			var open []string
			_, err := s.changeOrder(ctx, overdue.Application, overdue.Number, func(tx *db.Tx, o *Order) error {
				var err error
				open, err = s.advanceOrder(ctx, tx, o, now)
				return err
			})
			switch {
			case err != nil:
				pass.noteError(fmt.Errorf("order %s: %w", overdue.Number, err))
			case len(open) > 0:
				pass.openPayments = append(pass.openPayments, open...)
			default:
				pass.ended++
			}
		}
		last = page[len(page)-1]
	}
}

// advanceOrder expires or completes a locked order that is due, or returns the open payments for which it must wait.
func (s *Service) advanceOrder(ctx context.Context, tx *db.Tx, o *Order, now time.Time) ([]string, error) {
	if o.DueAt.IsZero() || o.DueAt.After(now) {
		return nil, nil // it has changed since it was found
	}
	if o.Status != Unpaid {
		return nil, s.complete(ctx, tx, o)
	}
	open, err := openPaymentsOf(ctx, tx, o)
	if err != nil {
		return nil, err
	}
	if len(open) > 0 {
		return open, setAwaitsChannel(ctx, tx, o, true)
	}
	return nil, s.endUnpaid(ctx, tx, o, Expired, advanceActor)
}

// NotPaid implements payment.Orders. It hears that a payment has ended unpaid, so that AdvanceOrders looks at its order again.
func (s *Service) NotPaid(ctx context.Context, tx *db.Tx, p *payment.Payment) error {
	o, err := lockOrder(ctx, tx, p.Application, p.OrderNumber)
	if err != nil {
		return err
	}
	if err := wakeCancellations(ctx, tx, &o); err != nil {
		return err
	}
	return setAwaitsChannel(ctx, tx, &o, false)
}

func setAwaitsChannel(ctx context.Context, tx *db.Tx, o *Order, awaits bool) error {
	if o.AwaitsChannel == awaits {
		return nil
	}
	after := *o
	after.AwaitsChannel = awaits
	return updateOrder(ctx, tx, o, after)
}
