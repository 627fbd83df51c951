package payment

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// Orders is what this package needs from package order, which is in a higher layer. An order
// decides where its own money is posted, in the same transaction as its payment or refund.
type Orders interface {
	// LockOrders locks those of the orders that exist, in a fixed sequence. It comes before work on several of them.
	LockOrders(ctx context.Context, tx *db.Tx, numbers []string) error
	// Offer says how a new payment may pay its order, or refuses a payment that the order does not want.
	// It must not rely on the payment's amount, which in a cart comes from the offer.
	Offer(ctx context.Context, tx *db.Tx, p *Payment) (Offer, error)
	// Unwanted returns why an open payment's order no longer wants it, or no reason if it still does.
	Unwanted(ctx context.Context, p *Payment) (reason.Reason, error)
	// Paid books each payment for its order, or says why it is a surplus. It returns one result for each payment.
	Paid(ctx context.Context, tx *db.Tx, paid []PaidPayment) ([]OrderBooking, error)
	// NotPaid tells an order that a payment has ended without paying it.
	NotPaid(ctx context.Context, tx *db.Tx, p *Payment) error
	// RefundEnded books an order's refund that has succeeded, or records that it has failed.
	RefundEnded(ctx context.Context, tx *db.Tx, r *Refund, result channel.RefundResult, actor string) (RefundBooking, error)
}

// Offer holds the terms on which an order may be paid.
type Offer struct {
	Due   money.Fen // what a channel is to collect
	Until time.Time // when the order expires
	// Collector says how the order would be collected through a merchant account
	// whose channel charges fee. If the account cannot collect for the order, exclusion says why.
	Collector func(m Merchant, fee money.Fen) (collection Collection, exclusion Verdict)
}

// Collection is how an order is collected through one merchant account.
type Collection struct {
	SubMerchant string    // who collects; empty at a direct merchant
	Subsidy     money.Fen // what the platform will add at the channel (补差)
}

// OrderBooking is what an order did with a payment.
type OrderBooking struct {
	Posting ledger.Posting // for this package to post; its From is the account for the money at the channel
	// Beside are posted in the same book, such as a wallet's part of the order.
	Beside  []ledger.Posting
	Surplus Surplus // set instead of Posting if the order does not accept the payment
}

// RefundBooking is what an order did with a refund.
type RefundBooking struct {
	Posting  string // the number of the ledger transaction
	Clearing string // the ledger account for the money at the channel
}

// OpenForOrder returns the numbers of an order's payments that are still waiting to be paid.
func OpenForOrder(ctx context.Context, q db.Querier, order string) ([]string, error) {
	numbers, err := db.All[string](ctx, q, `SELECT number FROM payments
		WHERE order_number = $1 AND order_number <> '' AND status IN ('created', 'processing') ORDER BY id`, order)
	if err != nil {
		return nil, fmt.Errorf("find the open payments of order %s: %w", order, err)
	}
	return numbers, nil
}

// CloseOrderPayments closes an order's open payments, and books any that turns out to be paid.
// A payment in a cart closes with all of that cart. It stops at the first payment that stays open.
func (s *Service) CloseOrderPayments(ctx context.Context, caller idempotency.Caller, order string) error {
	numbers, err := OpenForOrder(ctx, s.DB, order)
	if err != nil {
		return err
	}
	for _, number := range numbers {
		p, err := s.ClosePayment(ctx, caller, number)
		// A refusal is no error here: it means that the payment has just been paid.
		if fault.Internal(err) != nil {
			return fmt.Errorf("close payment %s: %w", number, err)
		}
		if p.open() {
			break
		}
	}
	return nil
}

// FollowPayments follows up the given payments now, as the next sweep would.
func (s *Service) FollowPayments(ctx context.Context, numbers []string, actor string) error {
	run := s.newSweep(actor)
	for page := range slices.Chunk(numbers, sweepPage) {
		found, err := db.All[Payment](ctx, s.DB, payments.query+idempotency.ByNumbers("r")+" ORDER BY r.id", page)
		if err != nil {
			return fmt.Errorf("load payments: %w", err)
		}
		if err := followAll(ctx, run, found, s.followPayment); err != nil {
			return fmt.Errorf("follow up payments: %w", err)
		}
	}
	return run.firstErr
}
