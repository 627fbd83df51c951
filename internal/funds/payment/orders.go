package payment

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// Orders is what a payment for an order answers to. An order lays out its own money, in the same transaction.
type Orders interface {
	// Offer refuses a payment that its order does not want, or says how it may be made.
	Offer(ctx context.Context, tx *db.Tx, p *Payment) (Offer, error)
	// Unwanted says why an open payment's order no longer wants it, or "".
	Unwanted(ctx context.Context, p *Payment) (string, error)
	// Paid takes each payment for its order, or says why it is a surplus.
	Paid(ctx context.Context, tx *db.Tx, arrivals []PaidPayment) ([]Taken, error)
	// NotPaid hears that a payment has ended without paying its order.
	NotPaid(ctx context.Context, tx *db.Tx, p *Payment) error
	// RefundEnded books a refund that has succeeded, or notes one that has failed.
	RefundEnded(ctx context.Context, tx *db.Tx, r *Refund, result channel.RefundResult, actor string) (Booked, error)
}

// Offer is how an order may be paid.
type Offer struct {
	Until time.Time
	// Collector says as which sub-merchant an account would collect, given its fee, or why it cannot.
	Collector func(m Merchant, fee money.Fen) (subMerchant string, exclusion Verdict)
}

// Taken is what an order did with a payment.
type Taken struct {
	Posting ledger.Posting // for the cashier to post. It is from the account for the money at the channel.
	Surplus Surplus
}

// Booked is what an order did with a refund.
type Booked struct {
	Posting  string
	Clearing string
}

// OpenForOrder returns the numbers of an order's payments that their channels have not ended.
func OpenForOrder(ctx context.Context, q db.Querier, order string) ([]string, error) {
	numbers, err := db.All[string](ctx, q, `SELECT number FROM payments
		WHERE order_number = $1 AND order_number <> '' AND status IN ('created', 'processing') ORDER BY id`, order)
	if err != nil {
		return nil, fmt.Errorf("find the open payments of order %s: %w", order, err)
	}
	return numbers, nil
}

// CloseOrderPayments closes an order's open payments, or books them if they have been paid. It stops at one that stays open.
func (c *Service) CloseOrderPayments(ctx context.Context, caller idempotency.Caller, order string) error {
	numbers, err := OpenForOrder(ctx, c.DB, order)
	if err != nil {
		return err
	}
	for _, number := range numbers {
		p, err := c.ClosePayment(ctx, caller, number)
		if fault.Internal(err) != nil { // a refusal means that it has just been paid
			return fmt.Errorf("close payment %s: %w", number, err)
		}
		if p.open() {
			break
		}
	}
	return nil
}

// FollowPayments does for some payments now what the next sweep would.
func (c *Service) FollowPayments(ctx context.Context, numbers []string, actor string) error {
	s := c.newSweeping(actor)
	for page := range slices.Chunk(numbers, sweepPage) {
		found, err := db.All[Payment](ctx, c.DB, payments.query+idempotency.ByNumbers("r")+" ORDER BY r.id", page)
		if err != nil {
			return fmt.Errorf("load payments: %w", err)
		}
		if err := followAll(ctx, s, found, c.followPayment); err != nil {
			return err
		}
	}
	return s.trouble
}

// OrderRefund is an order's refund, ready for its channel. The order keeps the cap, and holds what needs holding.
type OrderRefund struct {
	Source     string // its number there
	Payment    string
	Reference  string
	Amount     money.Fen
	Remark     string
	Actor      string
	SharedWith []channel.Receiver
}

// AdmitOrderRefund refuses an order's refund, by its number there, if it has been booked by hand.
func (c *Service) AdmitOrderRefund(ctx context.Context, tx *db.Tx, source string) error {
	return discrepancy.RefuseIfBooked(ctx, tx, c.Directory.Number(idempotency.SystemRefunds, "", source))
}

// StartOrderRefund saves an order's refund and returns its number. FollowRefund sends it, or else the next sweep.
func (c *Service) StartOrderRefund(ctx context.Context, tx *db.Tx, r OrderRefund) (string, error) {
	p, err := payments.byNumber(ctx, tx, r.Payment)
	if err != nil {
		return "", err
	}
	identity, err := c.Directory.Derive(ctx, tx, idempotency.SystemRefunds, r.Source)
	if err != nil {
		return "", err
	}
	refund := p.newRefund(identity, r.Reference, r.Amount, r.Remark, r.Actor)
	refund.Source, refund.SharedWith, refund.NextQueryAt = r.Source, r.SharedWith, tx.Now()
	// The order says where it is booked. This account is for a channel that contradicts itself.
	if refund.Clearing, err = c.Ledger.ClearingAccount(ctx, tx, p.MerchantAccount, p.SubMerchant); err != nil {
		return "", err
	}
	refund, err = refunds.insert(ctx, tx, refund)
	return refund.Number, err
}

// FollowRefund takes a refund as far as its channel lets it.
func (c *Service) FollowRefund(ctx context.Context, number, actor string) error {
	r, err := refunds.byNumber(ctx, c.DB, number)
	if err == nil {
		_, err = c.followRefund(ctx, r, actor)
	}
	return err
}
