package payment

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

// QueryPayment asks the channel about a payment now, and applies the answer.
func (s *Service) QueryPayment(ctx context.Context, caller idempotency.Caller, number string) (Payment, error) {
	p, err := s.FindPayment(ctx, caller.Application, number)
	if err != nil {
		return p, err
	}
	if p.Status == Succeeded {
		return p, nil
	}
	return s.followPayment(ctx, p, caller.Actor)
}

// ClosePayment stops a payment from being paid (关单). If it turns out to have been paid, it is
// booked instead. If the channel does not answer, a later sweep tries again to close it.
func (s *Service) ClosePayment(ctx context.Context, caller idempotency.Caller, number string) (Payment, error) {
	p, err := s.FindPayment(ctx, caller.Application, number)
	if err != nil {
		return Payment{}, err
	}
	if p.ofCart() {
		return s.closeWithCart(ctx, p, caller.Actor)
	}
	p, err = payments.update(ctx, s.DB, number, func(tx *db.Tx, p *Payment) error {
		if p.Status == Succeeded {
			return p.wrongStatus()
		}
		p.requestClose(tx.Now())
		return nil
	})
	if err != nil {
		return p, err
	}
	if !p.open() {
		return p, nil
	}
	return s.followPayment(ctx, p, caller.Actor)
}

// requestClose marks an open payment as no longer wanted, and makes its query due.
func (p *Payment) requestClose(now time.Time) {
	if p.open() {
		p.CloseRequested = true
		p.NextQueryAt = now
	}
}

// followPayment queries a payment, and closes it if it is unpaid and no longer wanted.
func (s *Service) followPayment(ctx context.Context, p Payment, actor string) (Payment, error) {
	if p.ofCart() {
		return s.followWithCart(ctx, p, actor)
	}
	ctx, cancel := Detach(ctx)
	defer cancel()
	client, err := s.clientFor(p.Header)
	if err != nil {
		return p, err
	}
	closeReason, err := s.reasonToClose(ctx, &p)
	if err != nil {
		return p, err
	}
	query := func(ctx context.Context) (channel.PaymentResult, error) {
		return client.QueryPayment(ctx, p.forChannel())
	}
	closePayment := func(ctx context.Context) error { return client.ClosePayment(ctx, p.forChannel()) }
	result, stillPayable, callErr := queryOrClose(ctx, query, closePayment, closeReason)
	s.logCallError(p.Header, callErr)
	return payments.update(ctx, s.DB, p.Number, func(tx *db.Tx, p *Payment) error {
		if callErr == nil {
			if err := s.applyPaymentResult(ctx, tx, p, result, actor); err != nil {
				return err
			}
		}
		p.schedulePaymentQuery(tx.Now(), callErr, stillPayable)
		return alertIfOverdue(ctx, tx, p)
	})
}

// reasonToClose returns why a payment should no longer be payable, or no reason if it is still wanted.
func (s *Service) reasonToClose(ctx context.Context, p *Payment) (reason.Reason, error) {
	own := p.ownReasonToClose(s.DB.Clock().Now())
	if !own.IsZero() || !p.open() {
		return own, nil
	}
	if p.OrderNumber != "" {
		why, err := s.Orders.Unwanted(ctx, p)
		if err != nil {
			return reason.Reason{}, fmt.Errorf("ask whether order %s still wants payment %s: %w", p.OrderNumber, p.Number, err)
		}
		return why, nil
	}
	paidBy, err := purchasePaidBy(ctx, s.DB, p)
	if err != nil {
		return reason.Reason{}, err
	}
	if paidBy == "" {
		return reason.Reason{}, nil
	}
	return purchasePaidOtherwise.With(reason.Record(paidBy)), nil
}

// ownReasonToClose is reasonToClose, as far as the payment alone shows it.
func (p *Payment) ownReasonToClose(now time.Time) reason.Reason {
	switch {
	case !p.open():
		return p.Reason
	case p.CloseRequested:
		return closedByCaller.With()
	case !now.Before(p.ExpiresAt):
		return paymentExpired.With()
	}
	return reason.Reason{}
}

// queryOrClose asks the channel about a payment or a cart. If the payment is unpaid and closeReason is not empty,
// it closes the payment there. stillPayable says whether the channel might still take the payer's money.
func queryOrClose(
	ctx context.Context, query func(context.Context) (channel.PaymentResult, error), closePayment func(context.Context) error, closeReason reason.Reason,
) (result channel.PaymentResult, stillPayable bool, callErr error) {
	result, callErr = query(ctx)
	answered := callErr == nil
	if answered && result.State == channel.Pending && !closeReason.IsZero() {
		if err := closePayment(ctx); err == nil {
			result.State = channel.Closed
			result.Reason = closeReason
			return result, false, nil
		}
		// Closing may have failed because the payer has just paid.
		result, callErr = query(ctx)
	}
	if channel.OutcomeOf(callErr) != channel.NotFound {
		return result, result.State == channel.Pending, callErr
	}
	// Alipay learns of a payment only when the payer opens it, so "not found" means "not paid yet".
	if !closeReason.IsZero() {
		return channel.PaymentResult{State: channel.Closed, Reason: closeReason}, true, nil
	}
	return channel.PaymentResult{State: channel.Pending}, true, nil
}

// overdueAfter is how long after its expiry a payment may stay open before an alert is raised. The queries continue.
const overdueAfter = 10 * time.Minute

// alertIfOverdue raises one alert a day for each merchant account, because an outage hits all of an account's payments at once.
func alertIfOverdue(ctx context.Context, tx *db.Tx, p *Payment) error {
	overdue := p.open() && tx.Now().Sub(p.ExpiresAt) >= overdueAfter
	if !overdue {
		return nil
	}
	message := paymentsOverdue.With(reason.Record(p.Number))
	if !p.LastError.IsZero() {
		message = lastQueryMet.With(message, p.LastError)
	}
	err := alert.Raise(ctx, tx, alert.Alert{
		Application: p.Application,
		Kind:        alert.PaymentsOverdue,
		Subject:     p.MerchantAccount,
		DedupKey:    p.Application + " " + clock.Date(tx.Now()),
		Message:     message,
	})
	if err != nil {
		return fmt.Errorf("alert about overdue payments at %s: %w", p.MerchantAccount, err)
	}
	return nil
}
