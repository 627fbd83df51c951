package payment

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// checkoutLife is how long a checkout is reused. It is a little less than
// the 5 minutes for which the shortest-lived one, WeChat's H5 URL, works.
const checkoutLife = 4 * time.Minute

// needsCheckout reports whether the payment can still be paid, but has no fresh checkout to pay it with.
func (p *Payment) needsCheckout(now time.Time) bool {
	payable := p.open() && !p.CloseRequested && now.Before(p.ExpiresAt)
	if !payable {
		return false
	}
	return p.Checkout == nil || now.Sub(p.SentAt) > checkoutLife
}

// startCheckout places the payment at its channel (下单), and saves the checkout or the error.
func (s *Service) startCheckout(ctx context.Context, p Payment, actor string) (Payment, error) {
	ctx, cancel := Detach(ctx)
	defer cancel()
	client, err := s.clientFor(p.Header)
	if err != nil {
		return p, err
	}
	checkout, callErr := client.CreatePayment(ctx, p.forChannel())
	if channel.OutcomeOf(callErr) == channel.Exists {
		// The channel may know the number from before a backup was restored, so ask how that payment stands.
		return s.followPayment(ctx, p, actor)
	}
	s.logCallError(p.Header, callErr)
	return payments.update(ctx, s.DB, p.Number, func(tx *db.Tx, p *Payment) error {
		if isRefusal(callErr) && p.open() && p.Checkout == nil {
			// It is safe to fail the payment. Whatever an earlier call did, nobody has a checkout to pay with.
			return s.endUnpaid(ctx, tx, p, Failed, reason.Of(callErr))
		}
		p.noteCheckout(checkout, callErr, tx.Now())
		return nil
	})
}

// isRefusal reports whether a call's error is one that a repeat will not cure.
func isRefusal(callErr error) bool {
	outcome := channel.OutcomeOf(callErr)
	return outcome == channel.Rejected || outcome == channel.Misconfigured
}

// noteCheckout gives an open payment its checkout, or the error that came instead.
func (p *Payment) noteCheckout(checkout channel.Checkout, callErr error, now time.Time) {
	if !p.open() {
		return
	}
	if callErr != nil {
		p.LastError = reason.Of(callErr)
		return
	}
	p.Status = Processing
	p.Checkout = &checkout
	p.SentAt = now
	p.LastError = reason.Reason{}
}
