package order

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// checkPayable refuses an order that is not waiting for money, though no sweep may have expired it yet.
func (o *Order) checkPayable(tx *db.Tx) error {
	if o.Status == Unpaid && !tx.Now().Before(o.DueAt) {
		o.Status = Expired
	}
	if o.Status != Unpaid {
		return o.wrongStatus("paid")
	}
	return nil
}

// paid is the order once its money has come.
func (s *Service) paid(o Order, funding Funding, now time.Time) Order {
	o.Status, o.Funding, o.PaidAt, o.DueAt = Paid, funding, now, now.Add(s.CompleteAfter)
	o.AwaitsChannel = false
	return o
}

// PayFromWallet pays an unpaid order. Paying it again from the same wallet changes nothing.
func (s *Service) PayFromWallet(ctx context.Context, caller idempotency.Caller, number, account string) (Order, error) {
	return s.changeOrder(ctx, caller.Application, number, func(tx *db.Tx, o *Order) error {
		if o.Funding.Account == account && account != "" {
			return nil
		}
		if err := o.checkPayable(tx); err != nil {
			return err
		}
		supplier, helper, err := o.earners(ctx, tx)
		if err != nil {
			return err
		}
		if err := s.checkPaying(ctx, tx, *o, o.purchase(supplier, helper, account, o.Metadata)); err != nil {
			return err
		}
		funding, err := s.collectFromWallet(ctx, tx, o.Key, caller.Actor, account, o.Metadata)
		if err != nil {
			return err
		}
		return o.become(ctx, tx, s.paid(*o, funding, tx.Now()))
	})
}

// earners loads the order's supplier, and its helper if it has one.
func (o *Order) earners(ctx context.Context, q db.Querier) (supplier, helper leader.Leader, err error) {
	known, err := leader.ByNumbers(ctx, q, o.Leader, o.Helper)
	if err != nil {
		return supplier, helper, fmt.Errorf("load the leaders of order %s: %w", o.Number, err)
	}
	return known[o.Leader], known[o.Helper], nil
}

// paidTooLate reports whether the channel took the money after the order's time and the payment's were both up.
// A payment that is started in the order's last minute outlasts it.
func (o *Order) paidTooLate(p *payment.Payment) bool {
	return p.SucceededAt.After(o.DueAt) && p.SucceededAt.After(p.ExpiresAt)
}

// Offer implements payment.Orders.
func (s *Service) Offer(ctx context.Context, tx *db.Tx, p *payment.Payment) (offer payment.Offer, err error) {
	o, err := lockOrder(ctx, tx, p.Application, p.OrderNumber)
	if fault.From(err) != nil {
		return offer, fault.Refuse("unknown_order", "order %q does not exist", p.OrderNumber).On("order")
	}
	if err != nil {
		return offer, err
	}
	if err := o.checkPayable(tx); err != nil {
		return offer, err
	}
	if p.Amount != o.Total {
		return offer, fault.Refuse("amount_changed", "amount: order %s comes to %d", o.Number, o.Total).On("amount").About(o.Number).Short(p.Amount, o.Total)
	}
	supplier, helper, err := o.earners(ctx, tx)
	if err != nil {
		return offer, err
	}
	// The payer's address and device may not be those from which the order was placed.
	placedFrom, paidFrom := o.purchase(supplier, helper, "", o.Metadata), o.purchase(supplier, helper, "", p.Metadata)
	if err := s.checkPaying(ctx, tx, o, placedFrom, paidFrom); err != nil {
		return offer, err
	}
	return payment.Offer{Until: o.DueAt, Collector: func(m payment.Merchant, fee money.Fen) (string, payment.Verdict) {
		collector, own := supplier.Collector(m.Name)
		shares := o.Parts.Helper
		if m.PlatformReceiver != nil {
			shares += o.Parts.Platform - fee
		}
		switch {
		case !own:
			return "", payment.NotSuppliers
		case o.Parts.Helper > 0 && helper.Receiver(m.Channel) == nil:
			return "", payment.HelperCannotReceive
		case !split.LeavesEnough(o.Parts, fee, o.Basis.MinPlatformBP):
			return "", payment.FeeTooHigh
		case shares > m.Client.SharingRules(p.Method).Cap.Of(o.Total, money.Down):
			return "", payment.OverShareCap
		}
		return collector.SubMerchant, ""
	}}, nil
}

// Unwanted implements payment.Orders.
func (s *Service) Unwanted(ctx context.Context, p *payment.Payment) (string, error) {
	o, err := s.FindOrder(ctx, p.Application, p.OrderNumber)
	if err != nil || o.Status == Unpaid {
		return "", err
	}
	return "its order is " + string(o.Status), nil
}

// Paid implements payment.Orders. The channel's time of payment decides whether an unpaid order takes the money, however late the news is.
func (s *Service) Paid(ctx context.Context, tx *db.Tx, arrivals []payment.PaidPayment) ([]payment.Taken, error) {
	numbers, keys := make([]string, len(arrivals)), make([]Key, len(arrivals))
	for i, a := range arrivals {
		numbers[i] = a.OrderNumber
	}
	places, err := idempotency.Locate(ctx, tx, numbers...)
	if err != nil {
		return nil, err
	}
	for i, number := range numbers {
		keys[i] = Key(places[number])
	}
	collection, err := s.LockForCollection(ctx, tx, keys)
	if err != nil {
		return nil, err
	}
	orders, err := ordersByKey(ctx, tx, keys)
	taken := make([]payment.Taken, len(arrivals))
	for i := 0; i < len(arrivals) && err == nil; i++ {
		switch o := orders[numbers[i]]; o.Status {
		case Cancelled, Expired:
			taken[i].Surplus = payment.Late
		case Unpaid:
			if o.paidTooLate(arrivals[i].Payment) {
				taken[i].Surplus = payment.Late
				continue
			}
			var funding Funding
			if funding, taken[i].Posting, err = collection.Collect(ctx, o.Key, arrivals[i]); err == nil {
				err = o.become(ctx, tx, s.paid(*o, funding, tx.Now()))
			}
		default:
			taken[i].Surplus = payment.AlreadyPaid
		}
	}
	return taken, err
}
