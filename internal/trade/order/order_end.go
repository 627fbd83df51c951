package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Complete says that the buyer has the goods, which starts the freeze. Completing an order again changes nothing.
// One that waits for its shipment is refused, since its commissions could be paid to people from whom nothing comes back.
func (s *Service) Complete(ctx context.Context, caller idempotency.Caller, number string) (Order, error) {
	return s.changeOrder(ctx, caller.Application, number, func(tx *db.Tx, o *Order) error {
		switch o.Status {
		case Completed:
			return nil
		case Paid:
			if o.AwaitsShipment() {
				return fault.Refuse("not_shipped", completedUnshipped.With(reason.Record(o.Number))).About(o.Number)
			}
			return s.complete(ctx, tx, o)
		default:
			return o.wrongStatus(cannotComplete)
		}
	})
}

// complete completes a locked order. If it was due to complete earlier, it is dated to then,
// so that a late run of the job does not lengthen the freeze.
func (s *Service) complete(ctx context.Context, tx *db.Tx, o *Order) error {
	completed := o.ended(Completed)
	completed.CompletedAt = tx.Now()
	if !o.DueAt.IsZero() && o.DueAt.Before(completed.CompletedAt) {
		completed.CompletedAt = o.DueAt
	}
	err := s.withBareFunds(ctx, tx, o.Key, "", func(f *orderFunds) error {
		for _, c := range f.commissions {
			c.startFreeze(completed.CompletedAt)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return changeStatus(ctx, tx, o, completed)
}

// Cancel closes an unpaid order's payments at their channels, ends it and gives its stock back. A paid one is refunded instead.
func (s *Service) Cancel(ctx context.Context, caller idempotency.Caller, number string) (Order, error) {
	o, err := s.FindOrder(ctx, caller.Application, number)
	if err != nil {
		return Order{}, err
	}
	if o.Status == Unpaid {
		if err := s.Payments.CloseOrderPayments(ctx, caller, o.Number); err != nil {
			return o, fmt.Errorf("close the payments of order %s: %w", o.Number, err)
		}
	}
	return s.changeOrder(ctx, caller.Application, number, func(tx *db.Tx, o *Order) error {
		if o.Status == Cancelled || o.Status == Expired {
			return nil
		}
		if o.Status != Unpaid {
			return o.wrongStatus(cannotCancel)
		}
		open, err := openPaymentsOf(ctx, tx, o)
		if err != nil {
			return err
		}
		if len(open) > 0 {
			return fault.New(fault.Unavailable, "channel_unavailable", paymentStillOpen.With(reason.Record(open[0]))).About(open[0])
		}
		return s.endUnpaid(ctx, tx, o, Cancelled, caller.Actor)
	})
}

func openPaymentsOf(ctx context.Context, tx *db.Tx, o *Order) ([]string, error) {
	numbers, err := payment.OpenForOrder(ctx, tx, o.Number)
	if err != nil {
		return nil, fmt.Errorf("find the open payments of order %s: %w", o.Number, err)
	}
	return numbers, nil
}

// endUnpaid ends a locked order that will never be paid. It rolls back the
// commissions, and gives back the stock, the wallet's part and the order's place in the buyer's limits.
func (s *Service) endUnpaid(ctx context.Context, tx *db.Tx, o *Order, status Status, actor string) error {
	err := s.withBareFunds(ctx, tx, o.Key, actor, func(f *orderFunds) error {
		for _, c := range f.commissions {
			c.Status = RolledBack
			c.Net = 0
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := giveStockBack(ctx, tx, o); err != nil {
		return err
	}
	if err := risk.FreeOrderLimits(ctx, tx, o.Application, o.Buyer); err != nil {
		return fmt.Errorf("take order %s off its buyer's totals: %w", o.Number, err)
	}
	if err := s.releaseWalletPart(ctx, tx, o, actor); err != nil {
		return err
	}
	return changeStatus(ctx, tx, o, o.ended(status))
}
