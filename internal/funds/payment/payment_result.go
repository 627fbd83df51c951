package payment

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// nextPaymentStatus returns the status that a payment has after its channel reports a state.
func nextPaymentStatus(current Status, reported channel.State) Status {
	switch {
	case reported == channel.Succeeded:
		return Succeeded
	case reported == channel.Failed && paymentStates.Allows(current, Failed):
		return Failed
	case reported == channel.Closed && paymentStates.Allows(current, Closed):
		return Closed
	}
	return current
}

// applyPaymentResult applies the channel's result to a locked payment. The caller saves the payment.
func (s *Service) applyPaymentResult(ctx context.Context, tx *db.Tx, p *Payment, result channel.PaymentResult, actor string) error {
	switch nextPaymentStatus(p.Status, result.State) {
	case p.Status:
		return nil
	case Succeeded:
		return s.bookPayments(ctx, tx, newPaidPayment(p, result, actor))
	case Failed:
		return s.endUnpaid(ctx, tx, p, Failed, result.Reason)
	default:
		return s.endUnpaid(ctx, tx, p, Closed, cmp.Or(result.Reason, closedAtChannel.With()))
	}
}

// endUnpaid ends a payment as Failed or Closed.
func (s *Service) endUnpaid(ctx context.Context, tx *db.Tx, p *Payment, status Status, why reason.Reason) error {
	p.finish(status, why)
	return s.releaseOrderOrLimits(ctx, tx, p)
}

// releaseOrderOrLimits is called when a payment has ended without paying its order or crediting its wallet.
// It tells the order, or gives back the part of the wallet's limits that the payment had taken.
func (s *Service) releaseOrderOrLimits(ctx context.Context, tx *db.Tx, p *Payment) error {
	if p.OrderNumber != "" {
		if err := s.Orders.NotPaid(ctx, tx, p); err != nil {
			return fmt.Errorf("tell order %s that payment %s did not pay it: %w", p.OrderNumber, p.Number, err)
		}
		return nil
	}
	if err := risk.FreeLimits(ctx, tx, ledger.Recharge, p.Account); err != nil {
		return fmt.Errorf("give back the recharge limits of account %s: %w", p.Account, err)
	}
	return nil
}

// PaidPayment is a locked payment that its channel reports as paid.
type PaidPayment struct {
	*Payment
	Actor string // the channel, job or caller that brought the result

	result channel.PaymentResult
	before Header // the payment before it was booked, for a discrepancy to show
}

func newPaidPayment(p *Payment, result channel.PaymentResult, actor string) PaidPayment {
	return PaidPayment{Payment: p, Actor: actor, result: result, before: p.Header}
}

// paysOrder reports whether the payment's money goes to an order, as far as is known yet.
func (p PaidPayment) paysOrder() bool { return p.OrderNumber != "" && p.Surplus == "" }

// bookPayments records that the payments' money has arrived, and posts them all together.
// No rule can refuse this: money that cannot go to its wallet or order goes to suspense (挂账).
func (s *Service) bookPayments(ctx context.Context, tx *db.Tx, paid ...PaidPayment) error {
	if len(paid) == 0 {
		return nil
	}
	numbers := make([]string, len(paid))
	for i, p := range paid {
		if err := markSucceeded(ctx, tx, p); err != nil {
			return err
		}
		numbers[i] = p.Number
	}
	if err := s.Discrepancies.RepairAll(ctx, tx, numbers, bookedSince.With(), discrepancy.ChannelOnly); err != nil {
		return fmt.Errorf("repair the discrepancies of booked payments: %w", err)
	}
	orderPostings, err := s.payOrders(ctx, tx, paid)
	if err != nil {
		return err
	}
	// This must follow payOrders, because an order may turn its payment into a surplus.
	others := slices.DeleteFunc(slices.Clone(paid), PaidPayment.paysOrder)
	return s.postPayments(ctx, tx, others, orderPostings)
}

// markSucceeded copies the channel's result into the payment, and notes whether its money is a surplus.
func markSucceeded(ctx context.Context, tx *db.Tx, p PaidPayment) error {
	p.Surplus = p.surplusFor(p.result.Amount)
	if p.Surplus == "" && p.Purchase != "" {
		first, err := acquirePurchase(ctx, tx, p.Payment)
		if err != nil {
			return err
		}
		if !first {
			p.Surplus = AlreadyPaid
		}
	}
	p.finish(Succeeded, reason.Reason{})
	p.Paid = p.result.Amount
	p.MerchantCoupon = p.result.Coupon
	p.ChannelNumber = p.result.ChannelNumber
	p.SucceededAt = cmp.Or(p.result.PaidAt, tx.Now()).UTC()
	return nil
}

// payOrders hands orders their payments, and returns the postings of the orders that accept them.
func (s *Service) payOrders(ctx context.Context, tx *db.Tx, paid []PaidPayment) ([]ledger.Posting, error) {
	forOrders := slices.DeleteFunc(slices.Clone(paid), func(p PaidPayment) bool { return !p.paysOrder() })
	if len(forOrders) == 0 {
		return nil, nil
	}
	bookings, err := s.Orders.Paid(ctx, tx, forOrders)
	if err != nil {
		return nil, fmt.Errorf("book the paid orders: %w", err)
	}
	var postings []ledger.Posting
	for i, p := range forOrders {
		p.Surplus = bookings[i].Surplus
		if p.Surplus != "" {
			continue
		}
		posting := bookings[i].Posting
		p.Posting = s.Ledger.PostingNumber(posting.Cause)
		p.Clearing = posting.From
		postings = append(postings, bookings[i].Beside...)
		postings = append(postings, posting)
	}
	return postings, nil
}

// postPayments posts recharges and surpluses, and with them the postings that orders have prepared.
func (s *Service) postPayments(ctx context.Context, tx *db.Tx, paid []PaidPayment, orderPostings []ledger.Posting) error {
	recharges := make([]wallet.ExternalTransaction, len(paid))
	for i, p := range paid {
		recharges[i] = p.incoming(p.Actor)
		recharges[i].Amount = p.Paid
		if p.Surplus != "" {
			recharges[i].Account = "" // package wallet posts money without an account to suspense
		}
	}
	posted, err := s.Wallets.BookIncoming(ctx, tx, recharges, orderPostings)
	if err != nil {
		return fmt.Errorf("post the paid payments: %w", err)
	}
	for i, p := range paid {
		p.Posting = posted[i].Number
		if posted[i].Kind != ledger.Surplus {
			continue
		}
		if err := s.handleSurplus(ctx, tx, p); err != nil {
			return err
		}
	}
	return nil
}
