package order

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
)

// Way is a kind of way to pay.
type Way string

// The kinds of way to pay.
const (
	ByChannel Way = "channel"
	ByWallet  Way = "wallet"
)

// The verdicts that a way to pay has besides routing's.
const (
	CanPay payment.Verdict = "ok"
	// PlatformShareTooLow means that the order would be refused, as when the commission rule has changed since its campaign opened.
	PlatformShareTooLow payment.Verdict = "platform_share_too_low"
)

// WayToPay (支付方式) says whether a merchant account, or a wallet, can pay an order. It is worked out whenever it is read.
type WayToPay struct {
	Way             Way             `json:"way" enum:"channel,wallet"`
	MerchantAccount string          `json:"merchant_account,omitempty" example:"wechat"`
	Channel         channel.Name    `json:"channel,omitempty" example:"wechat"`
	Verdict         payment.Verdict `json:"verdict" enum:"ok,disabled,maintenance,lacks_method,below_minimum,above_maximum,not_suppliers,helper_cannot_receive,inviter_cannot_receive,fee_too_high,needs_subsidy,over_share_cap,platform_share_too_low" doc:"ok, or why not."`
	SKU             string          `json:"sku,omitempty" doc:"On a campaign: the first SKU whose prices lead to the verdict."`
	SoldBy          Seller          `json:"sold_by,omitempty" enum:"supplier,helper,invited_helper" doc:"Who would sell that SKU. An invited helper has an inviter."`
}

// candidatesFor is what routing would say of each merchant account, if what is due on an order were paid now.
func candidatesFor(forecast payment.Forecast, o *Order, list earners) []payment.Candidate {
	return forecast.Candidates(o.Due, func(m payment.Merchant, method channel.Method, fee money.Fen, now time.Time) payment.Verdict {
		_, exclusion := collectorAt(m, method, fee, o, list, now)
		return exclusion
	})
}

// waysToPay lists the merchant accounts, and then wallets.
func waysToPay(candidates []payment.Candidate, byWallet payment.Verdict) []WayToPay {
	ways := make([]WayToPay, 0, len(candidates)+1)
	for _, c := range candidates {
		way := WayToPay{Way: ByChannel, MerchantAccount: c.MerchantAccount, Channel: c.Channel, Verdict: c.Verdict}
		if c.Verdict == "" {
			way.Verdict = CanPay
		}
		ways = append(ways, way)
	}
	return append(ways, WayToPay{Way: ByWallet, Verdict: byWallet})
}

// ReadOrder loads one of an application's orders, with the ways to pay it.
func (s *Service) ReadOrder(ctx context.Context, application, number string) (Order, error) {
	o, err := s.FindOrder(ctx, application, number)
	if err != nil {
		return Order{}, err
	}
	return s.withPayable(ctx, o)
}

// withPayable adds the ways to pay to a saved order, if it is waiting for money.
func (s *Service) withPayable(ctx context.Context, o Order) (Order, error) {
	waiting := o.checkPayable(s.DB.Clock().Now()) == nil
	if !waiting {
		return o, nil
	}
	list, err := loadEarners(ctx, s.DB, &o)
	if err != nil {
		return Order{}, err
	}
	forecast, err := s.Payments.NewForecast(ctx, s.DB)
	if err != nil {
		return Order{}, fmt.Errorf("find the ways to pay order %s: %w", o.Number, err)
	}
	o.Payable = waysToPay(candidatesFor(forecast, &o, list), CanPay)
	return o, nil
}

// loadForecast reads the merchant accounts once for the whole batch, unless wallets pay all of its new orders at once.
func (b *orderBatch) loadForecast(ctx context.Context, fresh []placement) error {
	mayStayUnpaid := func(p placement) bool { return p.Account == "" || p.AccountAmount > 0 }
	if !slices.ContainsFunc(fresh, mayStayUnpaid) {
		return nil
	}
	var err error
	b.forecast, err = b.service.Payments.NewForecast(ctx, b.tx)
	if err != nil {
		return fmt.Errorf("find the ways to pay the orders: %w", err)
	}
	return nil
}

// payable returns the ways to pay a new order, or nil if a wallet pays it at once.
// It refuses to hold a wallet's money for an order whose rest no merchant account can take.
func (b *orderBatch) payable(p placement, o *Order, list earners) ([]WayToPay, error) {
	paidAtOnce := p.Account != "" && o.AccountAmount == 0
	if paidAtOnce {
		return nil, nil
	}
	candidates := candidatesFor(b.forecast, o, list)
	if o.AccountAmount > 0 {
		if refusal := fault.From(payment.RequireRoute(candidates)); refusal != nil {
			why := noWayToPayRest.With(reason.Yuan(o.Due), refusal.Reason)
			return nil, fault.Within("account_amount", fault.Refuse(refusal.Code, why))
		}
	}
	return waysToPay(candidates, CanPay), nil
}
