package payment

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// applyCartResult applies the channel's result to a locked cart. The caller saves the cart.
func (s *Service) applyCartResult(ctx context.Context, tx *db.Tx, c cart, result channel.CartResult, actor string) error {
	if err := s.failIfOtherOrders(ctx, tx, c, result.Payments); err != nil {
		return err
	}
	switch result.State {
	case channel.Succeeded:
		var paid []PaidPayment
		for _, p := range c {
			own, reported := p.resultAmong(result.Payments)
			if reported && p.Status != Succeeded {
				paid = append(paid, newPaidPayment(p, own, actor))
			}
		}
		return s.bookPayments(ctx, tx, paid...)
	case channel.Failed:
		return s.endCart(ctx, tx, c, Failed, failedAtChannel.With())
	case channel.Closed:
		return s.endCart(ctx, tx, c, Closed, closedAtChannel.With())
	default:
		return nil
	}
}

// resultAmong finds what the channel says of one of a cart's payments.
func (p *Payment) resultAmong(results []channel.PaymentResult) (channel.PaymentResult, bool) {
	i := slices.IndexFunc(results, func(r channel.PaymentResult) bool { return r.Number == p.Number && r.SubMerchant == p.SubMerchant })
	if i < 0 {
		return channel.PaymentResult{}, false
	}
	return results[i], true
}

// isReportedAs reports whether the channel has exactly the cart's payments under its number.
func (c cart) isReportedAs(results []channel.PaymentResult) bool {
	missing := func(p *Payment) bool {
		_, reported := p.resultAmong(results)
		return !reported
	}
	return len(results) == len(c) && !slices.ContainsFunc(c, missing)
}

// failIfOtherOrders fails a cart whose number the channel has for other orders, as when a reference is used again after a
// restore. Such a cart can be neither paid whole nor closed. What the channel collects of its payments is then a surplus.
func (s *Service) failIfOtherOrders(ctx context.Context, tx *db.Tx, c cart, results []channel.PaymentResult) error {
	if c.isReportedAs(results) {
		return nil
	}
	return s.endCart(ctx, tx, c, Failed, cartHasOtherOrders.With())
}

// endCart ends a locked cart as Failed or Closed, if it is open. Its orders can then be paid anew.
func (s *Service) endCart(ctx context.Context, tx *db.Tx, c cart, status Status, why reason.Reason) error {
	if !c[0].open() {
		return nil
	}
	orders := make([]string, len(c))
	for i, p := range c {
		orders[i] = p.OrderNumber
	}
	if err := s.Orders.LockOrders(ctx, tx, orders); err != nil {
		return fmt.Errorf("lock the orders of cart %s: %w", c.number(), err)
	}
	for _, p := range c {
		if err := s.endUnpaid(ctx, tx, p, status, why); err != nil {
			return err
		}
	}
	return nil
}

// followCart queries a cart, and closes it if it is unpaid and any of its payments is no longer wanted.
func (s *Service) followCart(ctx context.Context, c cart, actor string) (cart, error) {
	ctx, cancel := Detach(ctx)
	defer cancel()
	combiner, err := s.combinerFor(c)
	if err != nil {
		return c, err
	}
	closeReason, err := s.reasonToCloseCart(ctx, c)
	if err != nil {
		return c, err
	}
	var reported channel.CartResult // by the last query
	query := func(ctx context.Context) (_ channel.PaymentResult, callErr error) {
		reported, callErr = combiner.QueryCart(ctx, c.forChannel())
		return channel.PaymentResult{State: reported.State}, callErr
	}
	closeAll := func(ctx context.Context) error { return combiner.CloseCart(ctx, c.forChannel()) }
	result, stillPayable, callErr := queryOrClose(ctx, query, closeAll, closeReason)
	s.logCallError(c.asPayment().Header, callErr)

	return s.updateCart(ctx, c.number(), func(tx *db.Tx, c cart) error {
		var err error
		switch {
		case callErr != nil:
		case result.State == channel.Closed:
			err = s.endCart(ctx, tx, c, Closed, cmp.Or(result.Reason, closedAtChannel.With()))
		case reported.State != "": // it is empty if the channel has not heard of the cart
			err = s.applyCartResult(ctx, tx, c, reported, actor)
		}
		if err != nil {
			return err
		}
		for _, p := range c {
			p.schedulePaymentQuery(tx.Now(), callErr, stillPayable)
		}
		return alertIfOverdue(ctx, tx, c[0])
	})
}

// reasonToCloseCart returns why a cart should no longer be payable, or no reason if all of it is still wanted.
func (s *Service) reasonToCloseCart(ctx context.Context, c cart) (reason.Reason, error) {
	own := c[0].ownReasonToClose(s.DB.Clock().Now())
	if !own.IsZero() || !c[0].open() {
		return own, nil
	}
	for _, p := range c {
		why, err := s.reasonToClose(ctx, p)
		if err != nil {
			return reason.Reason{}, err
		}
		if !why.IsZero() {
			return cartOrderEnded.With(reason.Record(p.OrderNumber)), nil
		}
	}
	return reason.Reason{}, nil
}

// followWithCart follows up a whole cart, given one of its payments or the cart as a payment, and returns that as saved.
func (s *Service) followWithCart(ctx context.Context, p Payment, actor string) (Payment, error) {
	c, err := loadCart(ctx, s.DB, p.checkoutNumber())
	if err != nil {
		return p, err
	}
	c, err = s.followCart(ctx, c, actor)
	if err != nil {
		return p, err
	}
	return c.payment(p.Number), nil
}

// closeWithCart is ClosePayment for a cart or one of its payments. None closes alone.
func (s *Service) closeWithCart(ctx context.Context, p Payment, actor string) (Payment, error) {
	c, err := s.updateCart(ctx, p.checkoutNumber(), func(tx *db.Tx, c cart) error {
		named := c.payment(p.Number)
		if named.Status == Succeeded {
			return named.wrongStatus()
		}
		for _, part := range c {
			part.requestClose(tx.Now())
		}
		return nil
	})
	if err != nil {
		return p, err
	}
	if c[0].open() {
		c, err = s.followCart(ctx, c, actor)
		if err != nil {
			return p, err
		}
	}
	return c.payment(p.Number), nil
}

// askAboutCartPayment is askAboutPayment for one of a cart's payments. It applies the answer to all of them.
func (s *Service) askAboutCartPayment(ctx context.Context, p Payment, actor string) (ChannelAnswer, error) {
	c, err := loadCart(ctx, s.DB, p.Cart)
	if err != nil {
		return ChannelAnswer{}, err
	}
	combiner, err := s.combinerFor(c)
	if err != nil {
		return ChannelAnswer{}, err
	}
	result, callErr := combiner.QueryCart(ctx, c.forChannel())
	if callErr == nil {
		_, err := s.updateCart(ctx, p.Cart, func(tx *db.Tx, c cart) error { return s.applyCartResult(ctx, tx, c, result, actor) })
		if err != nil {
			return ChannelAnswer{}, err
		}
	}
	own, _ := p.resultAmong(result.Payments)
	return answerOf(own.State, own.Amount, callErr), nil
}
