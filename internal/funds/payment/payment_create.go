package payment

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// Pay saves a payment and asks its channel for the checkout. If the channel does not answer, the payment
// stays created, and a repeat of the request asks again. A repeat also renews a checkout that is a few minutes old.
func (s *Service) Pay(ctx context.Context, caller idempotency.Caller, r PaymentRequest) (idempotency.Written[Payment], error) {
	if err := r.check(); err != nil {
		return idempotency.Written[Payment]{}, err
	}
	key, err := s.Directory.Key(idempotency.Payments, caller, r.Reference, r)
	if err != nil {
		return idempotency.Written[Payment]{}, err
	}
	if len(r.Orders) > 1 {
		return s.payCart(ctx, caller, key, r)
	}
	if len(r.Orders) == 1 {
		r.Order = r.Orders[0] // an ordinary payment, which any channel can take
	}
	written, err := idempotency.Once(ctx, s.DB, key, payments.byID, func(tx *db.Tx, id int64) (Payment, error) {
		p := r.newPayment(idempotency.Identity{ID: id, Number: key.Number}, caller)
		if err := s.preparePayment(ctx, tx, &p, r); err != nil {
			return p, err
		}
		return payments.insert(ctx, tx, p)
	})
	if err != nil {
		return written, fmt.Errorf("create payment %s: %w", key.Number, err)
	}
	if !written.Record.needsCheckout(s.DB.Clock().Now()) {
		return written, nil
	}
	written.Record, err = s.startCheckout(ctx, written.Record, caller.Actor)
	return written, err
}

// preparePayment applies the rules to a new payment, and sets its times, its route and the platform's fee.
func (s *Service) preparePayment(ctx context.Context, tx *db.Tx, p *Payment, r PaymentRequest) error {
	if err := discrepancy.RefuseIfBooked(ctx, tx, p.Number); err != nil {
		return fmt.Errorf("check for a booking by hand: %w", err)
	}
	now := tx.Now()
	expiresAt, err := paymentExpiry(now, r.ExpiresAt, s.ExpireAfter)
	if err != nil {
		return err
	}
	p.ExpiresAt = expiresAt
	if err := refuseIfPurchasePaid(ctx, tx, p); err != nil {
		return err
	}
	if err := s.routePayment(ctx, tx, p, r); err != nil {
		return err
	}
	if err := s.prepareForChannel(ctx, tx, p); err != nil {
		return err
	}
	if p.OrderNumber != "" {
		return nil // no wallet is credited, so no wallet's limits or fee apply
	}
	admission, err := s.Wallets.CheckIncoming(ctx, tx, p.incoming(p.Actor))
	if err != nil {
		return fmt.Errorf("check the recharge of account %s: %w", p.Account, err)
	}
	p.Charge = admission.Charge
	return nil
}

// prepareForChannel checks what a routed payment's channel needs, and sets its first query and its clearing account.
func (s *Service) prepareForChannel(ctx context.Context, tx *db.Tx, p *Payment) error {
	if p.Channel == channel.WeChat && p.Method == channel.H5 && p.Payer.IP == "" {
		return fault.BadField("payer.ip", neededForH5.With())
	}
	p.NextQueryAt = earlier(tx.Now().Add(s.QueryAfter), p.ExpiresAt)
	clearing, err := s.Ledger.ClearingAccount(ctx, tx, p.MerchantAccount, p.SubMerchant)
	if err != nil {
		return fmt.Errorf("find the clearing account of %s: %w", p.MerchantAccount, err)
	}
	p.Clearing = clearing
	return nil
}

// routePayment chooses the payment's merchant account. An order narrows the choice, and may bring the expiry forward.
func (s *Service) routePayment(ctx context.Context, tx *db.Tx, p *Payment, r PaymentRequest) error {
	request := routeRequest{
		channel:         r.wantedChannel(),
		merchantAccount: r.MerchantAccount,
		partner:         r.SubMerchant != "",
		method:          p.Method,
		amount:          p.Amount,
	}
	collections := map[string]Collection{} // how the order would be collected, by merchant account
	if p.OrderNumber != "" {
		offer, err := s.Orders.Offer(ctx, tx, p)
		if err != nil {
			return fmt.Errorf("ask how order %s may be paid: %w", p.OrderNumber, err)
		}
		if p.Amount != offer.Due {
			return fault.Refuse("amount_changed", dueOnOrder.With(reason.Yuan(offer.Due), reason.Record(p.OrderNumber))).
				On("amount").About(p.OrderNumber).Short(p.Amount, offer.Due)
		}
		p.ExpiresAt = orderPaymentExpiry(tx.Now(), p.ExpiresAt, offer.Until)
		request.orderExclusion = func(a MerchantAccount, fee money.Fen) Verdict {
			m, _ := s.configuredMerchant(a.Name)
			collection, exclusion := offer.Collector(m, fee)
			collections[a.Name] = collection
			return exclusion
		}
	}
	if p.AppID != "" {
		request.paysInApp = func(a MerchantAccount) bool {
			m, configured := s.configuredMerchant(a.Name)
			return configured && m.Client.PaysInApp(p.AppID, cmp.Or(p.SubMerchant, collections[a.Name].SubMerchant))
		}
	}
	accounts, err := s.accountsToRouteTo(ctx, tx)
	if err != nil {
		return err
	}
	p.Routing, err = route(accounts, request, tx.Now())
	if err != nil {
		return err
	}
	return s.takeRoute(p, collections[p.Routing[0].MerchantAccount], tx.Now())
}

// takeRoute gives a payment the merchant account that its routing has chosen, and the terms on which that collects.
func (s *Service) takeRoute(p *Payment, collection Collection, now time.Time) error {
	chosen := p.Routing[0]
	p.MerchantAccount = chosen.MerchantAccount
	p.Channel = chosen.Channel
	p.RateBP = chosen.RateBP
	merchant, err := s.Merchant(chosen.MerchantAccount)
	if err != nil {
		return err
	}
	p.FeeSource = merchant.FeeSourceAt(now)
	p.SubMerchant = cmp.Or(p.SubMerchant, collection.SubMerchant)
	p.Subsidy = collection.Subsidy
	return nil
}

const (
	shortestLife = time.Minute        // the channels refuse a payment that expires sooner
	longestLife  = 7 * 24 * time.Hour // WeChat closes a payment after this long
)

// paymentExpiry returns when a new payment expires: at the requested time, or else after the default life.
// The result is in whole seconds, as the channels keep it.
func paymentExpiry(now, requested time.Time, defaultLife time.Duration) (time.Time, error) {
	expiresAt := cmp.Or(requested, now.Add(defaultLife)).UTC()
	life := expiresAt.Sub(now)
	if life < shortestLife || life > longestLife {
		return time.Time{}, fault.BadField("expires_at", badExpiry.With())
	}
	return expiresAt.Truncate(time.Second), nil
}

// orderPaymentExpiry makes a payment expire no later than its order, unless that would leave it less than the channels accept.
func orderPaymentExpiry(now, paymentExpiresAt, orderExpiresAt time.Time) time.Time {
	expiresAt := earlier(paymentExpiresAt, orderExpiresAt).Truncate(time.Second)
	if expiresAt.Sub(now) < shortestLife {
		return now.Add(shortestLife + time.Second).Truncate(time.Second)
	}
	return expiresAt
}
