package groupbuy

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/directory"
	"github.com/zhangfang-ledger/zhangfang/internal/fault"
)

func (s *Shop) changeOrder(ctx context.Context, application, number string, fn func(*db.Tx, *Order) error) (o Order, err error) {
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		if o, err = lockOrder(ctx, tx, application, number); err != nil {
			return err
		}
		return fn(tx, &o)
	})
	return o, err
}

// Complete says that the buyer has the goods, which starts the freeze. Completing it again changes nothing.
func (s *Shop) Complete(ctx context.Context, caller directory.Caller, number string) (Order, error) {
	return s.changeOrder(ctx, caller.Application, number, func(tx *db.Tx, o *Order) error {
		switch o.Status {
		case Completed:
			return nil
		case Paid:
			return s.complete(ctx, tx, o)
		default:
			return o.wrongStatus("completed")
		}
	})
}

// complete dates a completion that was due earlier to then, so that a late sweep does not lengthen the freeze.
func (s *Shop) complete(ctx context.Context, tx *db.Tx, o *Order) error {
	after := o.ended(Completed)
	if after.CompletedAt = tx.Now(); o.DueAt.Before(after.CompletedAt) {
		after.CompletedAt = o.DueAt
	}
	if err := s.Paymaster.StartFreeze(ctx, tx, o.Key, after.CompletedAt); err != nil {
		return err
	}
	return o.become(ctx, tx, after)
}

// Cancel ends an unpaid order and gives its stock back. A paid one is refunded instead.
func (s *Shop) Cancel(ctx context.Context, caller directory.Caller, number string) (Order, error) {
	return s.changeOrder(ctx, caller.Application, number, func(tx *db.Tx, o *Order) error {
		switch o.Status {
		case Cancelled, Expired:
			return nil
		case Unpaid:
			return s.abandon(ctx, tx, o, Cancelled, caller.Actor)
		default:
			return o.wrongStatus("cancelled; refund it instead")
		}
	})
}

func (s *Shop) abandon(ctx context.Context, tx *db.Tx, o *Order, status Status, actor string) error {
	if err := s.Paymaster.Void(ctx, tx, o.Key, actor); err != nil {
		return err
	}
	if o.CampaignID != 0 {
		var wanted []skuKey
		for _, l := range o.Lines {
			wanted = append(wanted, skuKey{o.CampaignID, l.SKU})
		}
		stock, err := lockStock(ctx, tx, wanted)
		if err != nil {
			return err
		}
		stock.move(o, +1)
		if err := stock.save(ctx, tx); err != nil {
			return err
		}
	}
	return o.become(ctx, tx, o.ended(status))
}

// Dispute keeps everybody from being paid out of an order, for a reason.
func (s *Shop) Dispute(ctx context.Context, caller directory.Caller, number, reason string) (Order, error) {
	if err := fault.CheckReason("reason", reason); err != nil {
		return Order{}, err
	}
	return s.setDispute(ctx, caller, number, reason, reason)
}

// EndDispute lets an order be paid out again.
func (s *Shop) EndDispute(ctx context.Context, caller directory.Caller, number, reason string) (Order, error) {
	return s.setDispute(ctx, caller, number, "", reason)
}

func (s *Shop) setDispute(ctx context.Context, caller directory.Caller, number, dispute, reason string) (Order, error) {
	o, err := s.FindOrder(ctx, caller.Application, number)
	if err != nil {
		return o, err
	}
	o.Dispute = dispute
	return o, s.Paymaster.SetDispute(ctx, o.Key, caller.Actor, dispute, reason)
}

const overdue = ` FROM orders WHERE due_at > 0 AND due_at <= $1`

// HasOverdueOrders reports whether AdvanceOrders has anything to do.
func (s *Shop) HasOverdueOrders(ctx context.Context) (bool, error) {
	return db.One[bool](ctx, s.DB, `SELECT EXISTS (SELECT 1`+overdue+`)`, s.DB.Clock().Now())
}

// AdvanceOrders expires the unpaid orders and completes the paid ones whose time has come, and says how many there were.
// Trouble with one holds up no other.
func (s *Shop) AdvanceOrders(ctx context.Context) (count int, trouble error) {
	type dueOrder struct {
		ID                  int64
		Application, Number string
		DueAt               time.Time
	}
	now := s.DB.Clock().Now()
	for last := (dueOrder{}); ; {
		due, err := db.All[dueOrder](ctx, s.DB, `SELECT id, application, number, due_at`+overdue+` AND due_at >= $2 AND (due_at > $2 OR id > $3) ORDER BY due_at, id LIMIT 500`, now, last.DueAt, last.ID)
		if err != nil || len(due) == 0 {
			return count, cmp.Or(trouble, err)
		}
		for _, last = range due {
			_, err := s.changeOrder(ctx, last.Application, last.Number, func(tx *db.Tx, o *Order) error { return s.advance(ctx, tx, o, now) })
			if err != nil {
				trouble = cmp.Or(trouble, fmt.Errorf("order %s: %w", last.Number, err))
				continue
			}
			count++
		}
	}
}

func (s *Shop) advance(ctx context.Context, tx *db.Tx, o *Order, now time.Time) error {
	switch {
	case o.DueAt.IsZero() || o.DueAt.After(now):
		return nil
	case o.Status == Unpaid:
		return s.abandon(ctx, tx, o, Expired, "job:advance-orders")
	default:
		return s.complete(ctx, tx, o)
	}
}
