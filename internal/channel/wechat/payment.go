package wechat

import (
	"cmp"
	"context"
	"net/url"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const currencyCNY = "CNY"

var paymentStates = map[string]channel.State{
	"NOTPAY":     channel.Pending,
	"USERPAYING": channel.Pending,
	"SUCCESS":    channel.Succeeded,
	"REFUND":     channel.Succeeded, // paid, and some refund was accepted
	"CLOSED":     channel.Closed,
	"REVOKED":    channel.Closed,
	"PAYERROR":   channel.Failed,
}

type amount struct {
	Refund   money.Fen `json:"refund,omitempty"`
	Total    money.Fen `json:"total"`
	Currency string    `json:"currency"`
}

type payer struct {
	OpenID        string `json:"openid,omitempty"`
	PartnerOpenID string `json:"sp_openid,omitempty"`
	SubOpenID     string `json:"sub_openid,omitempty"`
}

// timestamp is a time that WeChat may also give as "".
type timestamp struct{ time time.Time }

func (ts *timestamp) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return nil
	}
	t, err := time.Parse(time.RFC3339, string(text))
	if err != nil {
		return err
	}
	ts.time = t.UTC()
	return nil
}

func validAmount(amount money.Fen) bool { return amount > 0 && amount <= money.Max }

// transaction is WeChat's record of a payment, from a query or a callback.
type transaction struct {
	parties
	Number        string      `json:"out_trade_no"`
	ChannelNumber string      `json:"transaction_id"`
	State         string      `json:"trade_state"`
	StateText     string      `json:"trade_state_desc"`
	PaidAt        timestamp   `json:"success_time"`
	Payer         payer       `json:"payer"`
	Amount        amount      `json:"amount"`
	Promotions    []promotion `json:"promotion_detail"`
}

func (c *Client) paymentResult(t transaction) (channel.PaymentResult, error) {
	err := cmp.Or(
		c.expectMerchant(t.parties),
		c.expectApp(t.parties),
		wire.ExpectIfGiven("currency", t.Amount.Currency, currencyCNY),
	)
	if err != nil {
		return channel.PaymentResult{}, err
	}
	state, known := paymentStates[t.State]
	if !known || t.Number == "" {
		return channel.PaymentResult{}, wire.UnknownValue("trade_state", t.State)
	}
	if state == channel.Succeeded && (!validAmount(t.Amount.Total) || t.ChannelNumber == "") {
		return channel.PaymentResult{}, wire.Lacks("amount", "transaction_id")
	}
	result := channel.PaymentResult{
		Number:        t.Number,
		SubMerchant:   t.SubMerchant,
		State:         state,
		ChannelNumber: t.ChannelNumber,
		Amount:        t.Amount.Total,
		Coupon:        t.coupon(),
		PaidAt:        t.PaidAt.time,
		Payer:         cmp.Or(t.Payer.OpenID, t.Payer.SubOpenID, t.Payer.PartnerOpenID),
	}
	if state == channel.Closed || state == channel.Failed {
		result.Reason = wire.Failure(t.StateText, t.State)
	}
	return result, nil
}

func (c *Client) transactionsPath() string {
	if c.config.hasSubMerchants() {
		return "/v3/pay/partner/transactions"
	}
	return "/v3/pay/transactions"
}

func (c *Client) paymentPath(number string) string {
	return c.transactionsPath() + "/out-trade-no/" + url.PathEscape(number)
}

// QueryPayment implements channel.Client.
func (c *Client) QueryPayment(ctx context.Context, payment channel.Payment) (channel.PaymentResult, error) {
	if err := c.checkSubMerchant(payment.SubMerchant); err != nil {
		return channel.PaymentResult{}, err
	}
	query := url.Values{"mchid": {c.config.MerchantID}}
	if c.config.hasSubMerchants() {
		query = url.Values{"sp_mchid": {c.config.MerchantID}, "sub_mchid": {payment.SubMerchant}}
	}
	var t transaction
	r := request{path: c.paymentPath(payment.Number), query: query, codes: paymentQueryCodes}
	if err := c.call(ctx, r, &t); err != nil {
		return channel.PaymentResult{}, err
	}
	err := cmp.Or(
		wire.Expect("out_trade_no", t.Number, payment.Number),
		wire.Expect("sub_mchid", t.SubMerchant, payment.SubMerchant),
	)
	if err != nil {
		return channel.PaymentResult{}, err
	}
	return c.paymentResult(t)
}

// ClosePayment implements channel.Client. After any error, query: the payment may have been paid.
func (c *Client) ClosePayment(ctx context.Context, payment channel.Payment) error {
	if err := c.checkSubMerchant(payment.SubMerchant); err != nil {
		return err
	}
	r := request{path: c.paymentPath(payment.Number) + "/close", body: c.parties("", payment.SubMerchant), codes: closeCodes}
	return c.call(ctx, r, nil)
}
