package order

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
)

const (
	overdue      = ` FROM orders WHERE due_at > 0 AND due_at <= $1 AND NOT awaits_channel`
	advanceActor = "job:advance-orders"
)

// HasOverdueOrders reports whether AdvanceOrders has anything to do.
func (s *Service) HasOverdueOrders(ctx context.Context) (bool, error) {
	return db.One[bool](ctx, s.DB, `SELECT EXISTS (SELECT 1`+overdue+`)`, s.DB.Clock().Now())
}

// AdvanceOrders expires the unpaid orders and completes the paid ones whose time has come, and says how many there were.
// Trouble with one holds up no other.
//
// An order with an open payment may have been paid, so its channel is asked first. If that
// brings no answer, the order keeps its stock and waits until the payment sweep has had one.
func (s *Service) AdvanceOrders(ctx context.Context) (int, error) {
	first := s.advanceOverdue(ctx)
	if len(first.openPayments) == 0 {
		return first.ended, first.trouble
	}
	queryErr := s.Payments.FollowPayments(ctx, first.openPayments, advanceActor)
	second := s.advanceOverdue(ctx)
	return first.ended + second.ended, errors.Join(first.trouble, queryErr, second.trouble)
}

// advanced is what one pass over the overdue orders did.
type advanced struct {
	ended        int      // expired or completed
	openPayments []string // for which the others wait
	trouble      error    // the first
}

func (s *Service) advanceOverdue(ctx context.Context) (done advanced) {
	type dueOrder struct {
		ID                  int64
		Application, Number string
		DueAt               time.Time
	}
	now := s.DB.Clock().Now()
	for last := (dueOrder{}); ; {
		due, err := db.All[dueOrder](ctx, s.DB, `SELECT id, application, number, due_at`+overdue+` AND due_at >= $2 AND (due_at > $2 OR id > $3) ORDER BY due_at, id LIMIT 500`, now, last.DueAt, last.ID)
		if err != nil {
			done.trouble = cmp.Or(done.trouble, fmt.Errorf("find the overdue orders: %w", err))
			return done
		}
		if len(due) == 0 {
			return done
		}
		for _, last = range due {
			var open []string
			_, err := s.changeOrder(ctx, last.Application, last.Number, func(tx *db.Tx, o *Order) (err error) {
				open, err = s.advance(ctx, tx, o, now)
				return err
			})
			switch {
			case err != nil:
				done.trouble = cmp.Or(done.trouble, fmt.Errorf("order %s: %w", last.Number, err))
			case len(open) > 0:
				done.openPayments = append(done.openPayments, open...)
			default:
				done.ended++
			}
		}
	}
}

// advance expires or completes a locked order that is due, or returns the open payments for which it must wait.
func (s *Service) advance(ctx context.Context, tx *db.Tx, o *Order, now time.Time) (open []string, err error) {
	if o.DueAt.IsZero() || o.DueAt.After(now) {
		return nil, nil
	}
	if o.Status != Unpaid {
		return nil, s.complete(ctx, tx, o)
	}
	if open, err = payment.OpenForOrder(ctx, tx, o.Number); err != nil {
		return nil, err
	}
	if len(open) > 0 {
		return open, o.setAwaitsChannel(ctx, tx, true)
	}
	return nil, s.abandon(ctx, tx, o, Expired, advanceActor)
}

// NotPaid implements payment.Orders. AdvanceOrders then looks at the order again.
func (s *Service) NotPaid(ctx context.Context, tx *db.Tx, p *payment.Payment) error {
	o, err := lockOrder(ctx, tx, p.Application, p.OrderNumber)
	if err != nil {
		return fmt.Errorf("lock order %s: %w", p.OrderNumber, err)
	}
	return o.setAwaitsChannel(ctx, tx, false)
}

func (o *Order) setAwaitsChannel(ctx context.Context, tx *db.Tx, awaits bool) error {
	if o.AwaitsChannel == awaits {
		return nil
	}
	before := *o
	o.AwaitsChannel = awaits
	return db.Amend(ctx, tx, "orders", orderStates, before, *o)
}
