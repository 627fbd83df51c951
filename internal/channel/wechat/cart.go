package wechat

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const combinePath = "/v3/combine-transactions"

var _ channel.Combiner = (*Client)(nil)

// subOrderName identifies one payment of a cart (子单).
type subOrderName struct {
	MerchantID  string `json:"mchid"`
	SubMerchant string `json:"sub_mchid"`
	SubAppID    string `json:"sub_appid,omitempty"`
	Number      string `json:"out_trade_no"`
}

type subOrderAmount struct {
	Total    money.Fen `json:"total_amount"`
	Currency string    `json:"currency"`
}

type subOrderRequest struct {
	subOrderName
	Description string         `json:"description"`
	Attach      string         `json:"attach"`
	Amount      subOrderAmount `json:"amount"`
	Settlement  settleInfo     `json:"settle_info,omitzero"`
}

type combineRequest struct {
	AppID      string            `json:"combine_appid"`
	MerchantID string            `json:"combine_mchid"`
	Number     string            `json:"combine_out_trade_no"`
	ExpiresAt  string            `json:"time_expire,omitempty"`
	NotifyURL  string            `json:"notify_url"`
	Payer      payer             `json:"combine_payer_info,omitzero"`
	Scene      sceneInfo         `json:"scene_info,omitzero"`
	SubOrders  []subOrderRequest `json:"sub_orders"`
}

// CombinesPayments implements channel.Combiner. A direct merchant's 合单 joins
// other merchant numbers, each with keys of its own, so it is no one account's.
func (c *Client) CombinesPayments() bool { return c.config.hasSubMerchants() }

// CreateCart implements channel.Combiner. A repeat refreshes a checkout that has gone stale.
func (c *Client) CreateCart(ctx context.Context, cart channel.Cart) (channel.Checkout, error) {
	if err := c.checkCart(cart); err != nil {
		return channel.Checkout{}, err
	}
	host := c.hostOf(cart)
	for _, payment := range cart.Payments {
		payment.SubMerchant = host.SubMerchant // the app need only be bound to that one
		if err := c.checkPayment(payment); err != nil {
			return channel.Checkout{}, err
		}
	}
	var prepaid prepayReply
	r := request{path: combinePath + prepayPaths[host.Method], body: c.combineRequest(cart), codes: cartPrepayCodes}
	if err := c.call(ctx, r, &prepaid); err != nil {
		return channel.Checkout{}, err
	}
	checkout, err := c.checkout(ctx, host, prepaid)
	if checkout.App != nil {
		checkout.App.PartnerID = c.config.MerchantID // combine_mchid, whoever's app it is
	}
	return checkout, err
}

func (c *Client) checkCart(cart channel.Cart) error {
	if !c.CombinesPayments() {
		return wire.Unsendable(cartsNeedPartner.With())
	}
	if len(cart.Payments) == 0 || len(cart.Payments) > channel.MaxCartPayments {
		return wire.Unsendable(badCartSize.With(reason.Count(channel.MaxCartPayments)))
	}
	for _, payment := range cart.Payments {
		if err := c.checkSubMerchant(payment.SubMerchant); err != nil {
			return err
		}
	}
	return nil
}

// hostOf returns the payment through which the cart's app is named: the first whose sub-merchant can be paid in that app.
// WeChat lets only one sub-order have a sub_appid, and the others need not be bound to it.
func (c *Client) hostOf(cart channel.Cart) channel.Payment {
	i := slices.IndexFunc(cart.Payments, func(p channel.Payment) bool { return c.PaysInApp(c.appOf(p), p.SubMerchant) })
	return cart.Payments[max(i, 0)]
}

func (c *Client) combineRequest(cart channel.Cart) combineRequest {
	host := c.prepayRequest(c.hostOf(cart))
	body := combineRequest{
		AppID:      host.PartnerAppID,
		MerchantID: c.config.MerchantID,
		Number:     cart.Number,
		ExpiresAt:  host.ExpiresAt,
		NotifyURL:  host.NotifyURL,
		Payer:      payer{OpenID: host.Payer.PartnerOpenID, SubOpenID: host.Payer.SubOpenID},
		Scene:      host.Scene,
	}
	for _, payment := range cart.Payments {
		alone := c.prepayRequest(payment)
		subOrder := subOrderRequest{
			subOrderName: subOrderName{MerchantID: c.config.MerchantID, SubMerchant: payment.SubMerchant, Number: payment.Number},
			Description:  alone.Description,
			Attach:       cart.Number, // required; the trade bill shows it, and has no other trace of the cart
			Amount:       subOrderAmount{Total: payment.Amount, Currency: currencyCNY},
			Settlement:   alone.Settlement,
		}
		if payment.Number == host.Number {
			subOrder.SubAppID = host.SubAppID
		}
		body.SubOrders = append(body.SubOrders, subOrder)
	}
	return body
}

func cartPath(number string) string { return combinePath + "/out-trade-no/" + url.PathEscape(number) }

// QueryCart implements channel.Combiner.
func (c *Client) QueryCart(ctx context.Context, cart channel.Cart) (channel.CartResult, error) {
	if err := c.checkCart(cart); err != nil {
		return channel.CartResult{}, err
	}
	var t combinedTransaction
	err := c.call(ctx, request{path: cartPath(cart.Number), codes: cartQueryCodes}, &t)
	if refusal, ok := errors.AsType[*channel.Error](err); ok && refusal.Outcome == channel.Exists && refusal.Code == "ORDER_CLOSED" {
		// The query's page lists ORDER_CLOSED among its errors, as well as CLOSED among its states.
		return uniformResult(cart, channel.Closed), nil
	}
	if err != nil {
		return channel.CartResult{}, err
	}
	if err := wire.Expect("combine_out_trade_no", t.Number, cart.Number); err != nil {
		return channel.CartResult{}, err
	}
	if len(t.SubOrders) == 0 {
		// The list is optional. To take the cart as unpaid is safe, because a paid one cannot be closed.
		return uniformResult(cart, channel.Pending), c.expectCombiner(t)
	}
	return c.cartResult(t)
}

// uniformResult stands in for an answer that gives an unpaid cart's state, and does not list its payments.
func uniformResult(cart channel.Cart, state channel.State) channel.CartResult {
	result := channel.CartResult{Number: cart.Number, State: state}
	for _, p := range cart.Payments {
		result.Payments = append(result.Payments, channel.PaymentResult{Number: p.Number, SubMerchant: p.SubMerchant, State: state})
	}
	return result
}

// CloseCart implements channel.Combiner. After any error, query: the cart may have been paid.
func (c *Client) CloseCart(ctx context.Context, cart channel.Cart) error {
	if err := c.checkCart(cart); err != nil {
		return err
	}
	placed := c.combineRequest(cart)
	body := struct {
		AppID     string         `json:"combine_appid"`
		SubOrders []subOrderName `json:"sub_orders"`
	}{AppID: placed.AppID}
	for _, subOrder := range placed.SubOrders {
		body.SubOrders = append(body.SubOrders, subOrder.subOrderName)
	}
	return c.call(ctx, request{path: cartPath(cart.Number) + "/close", body: body, codes: cartCloseCodes}, nil)
}

// combinedTransaction is WeChat's record of a cart, from a query or a callback.
type combinedTransaction struct {
	AppID      string `json:"combine_appid"`
	MerchantID string `json:"combine_mchid"`
	Number     string `json:"combine_out_trade_no"`
	Payer      payer  `json:"combine_payer_info"`
	SubOrders  []struct {
		subOrderName
		ChannelNumber string         `json:"transaction_id"`
		State         string         `json:"trade_state"`
		PaidAt        timestamp      `json:"success_time"`
		Amount        subOrderAmount `json:"amount"`
		Promotions    []promotion    `json:"promotion_detail"`
	} `json:"sub_orders"`
}

// expectCombiner returns an error if another merchant or app has placed the cart.
func (c *Client) expectCombiner(t combinedTransaction) error {
	return cmp.Or(wire.Expect("combine_mchid", t.MerchantID, c.config.MerchantID), c.expectApp(parties{PartnerAppID: t.AppID}))
}

// cartResult checks each sub-order as a payment of its own, and that all have one state.
func (c *Client) cartResult(t combinedTransaction) (channel.CartResult, error) {
	if err := c.expectCombiner(t); err != nil {
		return channel.CartResult{}, err
	}
	if len(t.SubOrders) == 0 {
		return channel.CartResult{}, wire.Lacks("sub_orders")
	}
	cart := channel.CartResult{Number: t.Number}
	for _, subOrder := range t.SubOrders {
		result, err := c.paymentResult(transaction{
			parties:       parties{PartnerAppID: t.AppID, PartnerID: subOrder.MerchantID, SubMerchant: subOrder.SubMerchant},
			Number:        subOrder.Number,
			ChannelNumber: subOrder.ChannelNumber,
			State:         subOrder.State,
			PaidAt:        subOrder.PaidAt,
			Payer:         t.Payer,
			Amount:        amount{Total: subOrder.Amount.Total, Currency: subOrder.Amount.Currency},
			Promotions:    subOrder.Promotions,
		})
		if err != nil {
			return channel.CartResult{}, err
		}
		cart.State = cmp.Or(cart.State, result.State)
		if result.State != cart.State {
			return channel.CartResult{}, wire.Malformed(mixedCart.With(wire.Value(t.Number), reason.Term(cart.State), reason.Term(result.State)))
		}
		cart.Payments = append(cart.Payments, result)
	}
	return cart, nil
}
