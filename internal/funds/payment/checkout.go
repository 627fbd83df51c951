package payment

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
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
	outcome := channel.OutcomeOf(callErr)
	if outcome == channel.Exists {
		// The channel may know the number from before a backup was restored, so ask how that payment stands.
		return s.followPayment(ctx, p, actor)
	}
	s.logCallError(p.Header, callErr)
	refused := outcome == channel.Rejected || outcome == channel.Misconfigured
	return payments.update(ctx, s.DB, p.Number, func(tx *db.Tx, p *Payment) error {
		if !p.open() {
			return nil
		}
		switch {
		case callErr == nil:
			p.Status = Processing
			p.Checkout = &checkout
			p.SentAt = tx.Now()
			p.LastError = ""
		case refused && p.Checkout == nil:
			// It is safe to fail the payment. Whatever an earlier call did, nobody has a checkout to pay with.
			return s.endUnpaid(ctx, tx, p, Failed, callErr.Error())
		default:
			p.LastError = callErr.Error()
		}
		return nil
	})
}
