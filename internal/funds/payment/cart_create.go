package payment

import (
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// payCart is Pay for several orders.
func (s *Service) payCart(ctx context.Context, caller idempotency.Caller, key idempotency.Key, r PaymentRequest) (idempotency.Written[Payment], error) {
	load := func(ctx context.Context, q db.Querier, _ int64) (cart, error) { return loadCart(ctx, q, key.Number) }
	written, err := idempotency.Once(ctx, s.DB, key, load, func(tx *db.Tx, _ int64) (cart, error) {
		return s.createCart(ctx, tx, caller, key.Number, r)
	})
	if err != nil {
		return idempotency.Written[Payment]{}, fmt.Errorf("create cart %s: %w", key.Number, err)
	}
	c := written.Record
	if c[0].needsCheckout(s.DB.Clock().Now()) {
		c, err = s.startCartCheckout(ctx, c, caller.Actor)
		if err != nil {
			return idempotency.Written[Payment]{}, err
		}
	}
	return idempotency.Written[Payment]{Record: c.asPayment(), Replay: written.Replay}, nil
}

func (s *Service) createCart(ctx context.Context, tx *db.Tx, caller idempotency.Caller, number string, r PaymentRequest) (cart, error) {
	// The payments' numbers follow from the request, so the channel recognises them after a backup is restored.
	causes := make([]idempotency.Cause, len(r.Orders))
	for i, order := range r.Orders {
		causes[i].Name = number + " " + order
	}
	identities, err := s.Directory.DeriveAll(ctx, tx, idempotency.Payments, causes...)
	if err != nil {
		return nil, fmt.Errorf("number its payments: %w", err)
	}
	c := make(cart, len(r.Orders))
	for i, order := range r.Orders {
		p := r.newPayment(identities[i], caller)
		p.Cart = number
		p.OrderNumber = order
		if err := discrepancy.RefuseIfBooked(ctx, tx, p.Number); err != nil {
			return nil, fmt.Errorf("check for a booking by hand: %w", err)
		}
		c[i] = &p
	}
	offers, err := s.priceCart(ctx, tx, c, r)
	if err != nil {
		return nil, err
	}
	if err := s.routeCart(ctx, tx, c, offers, r); err != nil {
		return nil, err
	}
	for _, p := range c {
		if err := s.prepareForChannel(ctx, tx, p); err != nil {
			return nil, err
		}
		*p, err = payments.insert(ctx, tx, *p)
		if err != nil {
			return nil, err
		}
	}
	return c, c.emit(ctx, tx)
}

// priceCart gives each payment its order's due, and all of them the expiry of the order that ends first. It returns the orders' offers.
func (s *Service) priceCart(ctx context.Context, tx *db.Tx, c cart, r PaymentRequest) ([]Offer, error) {
	now := tx.Now()
	expiresAt, err := paymentExpiry(now, r.ExpiresAt, s.ExpireAfter)
	if err != nil {
		return nil, err
	}
	if err := s.Orders.LockOrders(ctx, tx, r.Orders); err != nil {
		return nil, fmt.Errorf("lock its orders: %w", err)
	}
	offers := make([]Offer, len(c))
	var due money.Fen
	for i, p := range c {
		offers[i], err = s.Orders.Offer(ctx, tx, p)
		if refusal := fault.From(err); refusal != nil {
			return nil, refusal.On(fmt.Sprintf("orders[%d]", i))
		}
		if err != nil {
			return nil, fmt.Errorf("ask how order %s may be paid: %w", p.OrderNumber, err)
		}
		p.Amount = offers[i].Due
		due += p.Amount
		expiresAt = orderPaymentExpiry(now, expiresAt, offers[i].Until)
	}
	if r.Amount != due {
		return nil, fault.Refuse("amount_changed", dueOnCart.With(reason.Yuan(due))).On("amount").Short(r.Amount, due)
	}
	for _, p := range c {
		p.ExpiresAt = expiresAt
	}
	return offers, nil
}

// routeCart chooses the one merchant account that collects for every order. An account's limits apply to the sum.
func (s *Service) routeCart(ctx context.Context, tx *db.Tx, c cart, offers []Offer, r PaymentRequest) error {
	request := routeRequest{
		channel:         r.wantedChannel(),
		merchantAccount: r.MerchantAccount,
		method:          c[0].Method,
		amount:          r.Amount,
		excludingOrder:  map[string]string{},
	}
	collections := map[string][]Collection{} // how each order would be collected, by merchant account
	request.orderExclusion = func(a MerchantAccount, _ money.Fen) Verdict {
		m, _ := s.configuredMerchant(a.Name)
		if _, ok := combinerOf(m); !ok {
			return LacksCarts
		}
		for i, p := range c {
			collection, exclusion := offers[i].Collector(m, a.channelFee(p.Amount))
			if exclusion != "" {
				request.excludingOrder[a.Name] = p.OrderNumber
				return exclusion
			}
			collections[a.Name] = append(collections[a.Name], collection)
		}
		return ""
	}
	if r.AppID != "" {
		request.paysInApp = func(a MerchantAccount) bool {
			m, configured := s.configuredMerchant(a.Name)
			// One supplier's own app can collect for the others too.
			bound := func(collection Collection) bool { return m.Client.PaysInApp(r.AppID, collection.SubMerchant) }
			return configured && slices.ContainsFunc(collections[a.Name], bound)
		}
	}
	accounts, err := s.accountsToRouteTo(ctx, tx)
	if err != nil {
		return err
	}
	routing, err := route(accounts, request, tx.Now())
	if err != nil {
		return err
	}
	for i, p := range c {
		// The channel charges each payment by itself, and an order books the fee that its payment's routing shows.
		p.Routing = repriced(routing, p.Amount)
		if err := s.takeRoute(p, collections[routing[0].MerchantAccount][i], tx.Now()); err != nil {
			return err
		}
	}
	return nil
}

// repriced returns the candidates with their fees on another amount.
func repriced(routing []Candidate, amount money.Fen) []Candidate {
	routing = slices.Clone(routing)
	for i, candidate := range routing {
		routing[i].Fee = MerchantAccount{RateBP: candidate.RateBP}.channelFee(amount)
	}
	return routing
}

// startCartCheckout places the cart at its channel (合单下单), and saves the checkout or the error.
func (s *Service) startCartCheckout(ctx context.Context, c cart, actor string) (cart, error) {
	ctx, cancel := Detach(ctx)
	defer cancel()
	combiner, err := s.combinerFor(c)
	if err != nil {
		return c, err
	}
	checkout, callErr := combiner.CreateCart(ctx, c.forChannel())
	refused := isRefusal(callErr)
	if refused {
		// WeChat has no code for a cart that has been paid already, as one may have been before a backup was restored.
		// So a refusal counts only if a query finds no cart either.
		_, queryErr := combiner.QueryCart(ctx, c.forChannel())
		if queryErr == nil {
			return s.followCart(ctx, c, actor)
		}
		refused = channel.OutcomeOf(queryErr) == channel.NotFound || isRefusal(queryErr)
	}
	if channel.OutcomeOf(callErr) == channel.Exists {
		return s.followCart(ctx, c, actor)
	}
	s.logCallError(c.asPayment().Header, callErr)
	return s.updateCart(ctx, c.number(), func(tx *db.Tx, c cart) error {
		if refused && c[0].Checkout == nil {
			return s.endCart(ctx, tx, c, Failed, reason.Of(callErr))
		}
		for _, p := range c {
			p.noteCheckout(checkout, callErr, tx.Now())
		}
		return nil
	})
}
