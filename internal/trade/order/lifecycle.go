package order

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

func (s *Service) changeOrder(ctx context.Context, application, number string, fn func(*db.Tx, *Order) error) (o Order, err error) {
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		if o, err = lockOrder(ctx, tx, application, number); err != nil {
			return err
		}
		return fn(tx, &o)
	})
	return o, err
}

// Complete says that the buyer has the goods, which starts the freeze. Completing it again changes nothing.
func (s *Service) Complete(ctx context.Context, caller idempotency.Caller, number string) (Order, error) {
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
func (s *Service) complete(ctx context.Context, tx *db.Tx, o *Order) error {
	after := o.ended(Completed)
	if after.CompletedAt = tx.Now(); o.DueAt.Before(after.CompletedAt) {
		after.CompletedAt = o.DueAt
	}
	if err := s.StartFreeze(ctx, tx, o.Key, after.CompletedAt); err != nil {
		return err
	}
	return o.become(ctx, tx, after)
}

// Cancel closes an unpaid order's payments at their channels, ends it and gives its stock back. A paid one is refunded instead.
func (s *Service) Cancel(ctx context.Context, caller idempotency.Caller, number string) (Order, error) {
	o, err := s.FindOrder(ctx, caller.Application, number)
	if err != nil {
		return o, err
	}
	if o.Status == Unpaid {
		if err := s.Payments.CloseOrderPayments(ctx, caller, o.Number); err != nil {
			return o, err
		}
	}
	return s.changeOrder(ctx, caller.Application, number, func(tx *db.Tx, o *Order) error {
		if o.Status == Cancelled || o.Status == Expired {
			return nil
		}
		if o.Status != Unpaid {
			return o.wrongStatus("cancelled; refund it instead")
		}
		open, err := payment.OpenForOrder(ctx, tx, o.Number)
		if err != nil {
			return err
		}
		if len(open) > 0 {
			return fault.New(fault.Unavailable, "channel_unavailable", "the channel has not closed payment %s, which may have been paid; cancel the order again later", open[0]).About(open[0])
		}
		return s.abandon(ctx, tx, o, Cancelled, caller.Actor)
	})
}

func (s *Service) abandon(ctx context.Context, tx *db.Tx, o *Order, status Status, actor string) error {
	if err := s.Void(ctx, tx, o.Key, actor); err != nil {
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
	if err := risk.GiveBackOrder(ctx, tx, o.Application, o.Buyer); err != nil {
		return err
	}
	return o.become(ctx, tx, o.ended(status))
}

// Dispute keeps everybody from being paid out of an order, for a reason.
func (s *Service) Dispute(ctx context.Context, caller idempotency.Caller, number, reason string) (Order, error) {
	if err := fault.CheckReason("reason", reason); err != nil {
		return Order{}, err
	}
	return s.setDispute(ctx, caller, number, reason, reason)
}

// EndDispute lets an order be paid out again.
func (s *Service) EndDispute(ctx context.Context, caller idempotency.Caller, number, reason string) (Order, error) {
	return s.setDispute(ctx, caller, number, "", reason)
}

func (s *Service) setDispute(ctx context.Context, caller idempotency.Caller, number, dispute, reason string) (Order, error) {
	o, err := s.FindOrder(ctx, caller.Application, number)
	if err != nil {
		return o, err
	}
	o.Dispute = dispute
	return o, s.SetDispute(ctx, o.Key, caller.Actor, dispute, reason)
}
