package payment

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// paymentCallback is a payment's or a cart's callback that waits for a shared commit.
type paymentCallback struct {
	cart     string                  // empty for a single payment
	results  []channel.PaymentResult // one for each payment
	merchant Merchant
	actor    string
}

// callbackAction is what a callback does to its payment.
type callbackAction int

const (
	ignoreCallback callbackAction = iota
	bookPayment
	queryNow
)

// actionOnCallback believes a callback that reports success. It takes any other ending only as a
// reason to query, because callbacks come in any order: Alipay's "closed" can arrive before its "paid".
func (p *Payment) actionOnCallback(reported channel.State) callbackAction {
	switch {
	case p.Status == Succeeded:
		return ignoreCallback
	case reported == channel.Succeeded:
		return bookPayment
	case p.open() && reported != channel.Pending:
		return queryNow
	}
	return ignoreCallback
}

// applyPaymentCallbacks applies a batch of callbacks in one transaction. It is the body of a [db.Group],
// which wants one result for each request, so it returns an empty one for each callback.
func (s *Service) applyPaymentCallbacks(ctx context.Context, tx *db.Tx, callbacks []paymentCallback) ([]struct{}, error) {
	stored, err := lockPaymentsOf(ctx, tx, callbacks)
	if err != nil {
		return nil, err
	}
	// The work is done on copies, because saving compares each payment with what was read.
	locked := copiesOf(stored)
	if err := s.failCartsOfOtherOrders(ctx, tx, callbacks, locked); err != nil {
		return nil, err
	}
	paid, err := s.logAndClassifyCallbacks(ctx, tx, callbacks, locked)
	if err != nil {
		return nil, err
	}
	if err := s.bookPayments(ctx, tx, paid...); err != nil {
		return nil, err
	}
	if err := savePayments(ctx, tx, stored, locked); err != nil {
		return nil, err
	}
	return make([]struct{}, len(callbacks)), nil
}

// lockPaymentsOf locks the payments that callbacks name, and all of those in the carts that they name.
func lockPaymentsOf(ctx context.Context, tx *db.Tx, callbacks []paymentCallback) ([]Payment, error) {
	var numbers, carts []string
	for _, callback := range callbacks {
		for _, result := range callback.results {
			numbers = append(numbers, result.Number)
		}
		if callback.cart != "" {
			carts = append(carts, callback.cart)
		}
	}
	inCarts, err := paymentsOfCarts(ctx, tx, carts...)
	if err != nil {
		return nil, err
	}
	return payments.lockAll(ctx, tx, append(numbers, inCarts...)...)
}

func (s *Service) failCartsOfOtherOrders(ctx context.Context, tx *db.Tx, callbacks []paymentCallback, locked []*Payment) error {
	for _, callback := range callbacks {
		if callback.cart == "" {
			continue
		}
		c := cartAmong(locked, callback.cart)
		if len(c) == 0 || c[0].MerchantAccount != callback.merchant.Name {
			continue
		}
		if err := s.failIfOtherOrders(ctx, tx, c, callback.results); err != nil {
			return err
		}
	}
	return nil
}

// isAbout reports whether one of the callback's results is for p, and not for a namesake at another merchant or outside p's cart.
func (c paymentCallback) isAbout(p *Payment, result channel.PaymentResult) bool {
	return p.MerchantAccount == c.merchant.Name && p.SubMerchant == result.SubMerchant && p.Cart == c.cart
}

// logAndClassifyCallbacks logs each callback, brings forward the queries that they call for, and returns the payments to book.
func (s *Service) logAndClassifyCallbacks(ctx context.Context, tx *db.Tx, callbacks []paymentCallback, locked []*Payment) ([]PaidPayment, error) {
	byNumber := make(map[string]*Payment, len(locked))
	for _, p := range locked {
		byNumber[p.Number] = p
	}
	var paid []PaidPayment
	paidInBatch := map[*Payment]bool{} // one batch may hold the same callback twice
	for _, callback := range callbacks {
		for _, result := range callback.results {
			p := byNumber[result.Number]
			known := p != nil && callback.isAbout(p, result)
			action := ignoreCallback
			if known && !paidInBatch[p] {
				action = p.actionOnCallback(result.State)
			}
			switch action {
			case bookPayment:
				paid = append(paid, newPaidPayment(p, result, callback.actor))
				paidInBatch[p] = true
			case queryNow:
				p.NextQueryAt = earlier(p.NextQueryAt, tx.Now())
			case ignoreCallback:
			}
			err := s.logCallback(ctx, tx, callbackEntry{
				merchant:   callback.merchant,
				recordType: discrepancy.Payment,
				number:     result.Number,
				theirs:     channelSide(result.State, result.Amount, result.ChannelNumber),
				known:      known,
				applied:    action == bookPayment,
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return paid, nil
}
