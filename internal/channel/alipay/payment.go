package alipay

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

var tradeStates = map[string]channel.State{
	"WAIT_BUYER_PAY": channel.Pending,
	"TRADE_SUCCESS":  channel.Succeeded,
	"TRADE_FINISHED": channel.Succeeded, // paid, and too old to refund
	"TRADE_CLOSED":   channel.Closed,
}

type tradeKey struct {
	Number string `json:"out_trade_no"`
}

// trade is Alipay's record of a payment, from a query or a callback.
type trade struct {
	Number        string    `json:"out_trade_no"`
	ChannelNumber string    `json:"trade_no"`
	Status        string    `json:"trade_status"`
	Amount        yuan      `json:"total_amount"`
	Currency      string    `json:"trans_currency"`
	PaidAt        timestamp `json:"send_pay_date"`
	BuyerID       string    `json:"buyer_user_id"`
	BuyerOpenID   string    `json:"buyer_open_id"`
	Received      yuan      `json:"receipt_amount"` // before the fee

	// Only a query has these.
	BuyerPaid yuan              `json:"buyer_pay_amount"`
	Funds     []json.RawMessage `json:"fund_bill_list"` // where the buyer's money came from
	Settling  struct {
		Details []settleDetail `json:"trade_settle_detail_list"`
	} `json:"trade_settle_info"`
}

// showsMoney reports whether a query's reply says that any money moved.
func (t trade) showsMoney() bool { return t.BuyerPaid > 0 || t.Received > 0 || len(t.Funds) > 0 }

// coupon is the merchant's own discounts (商家优惠). Those that Alipay funds do not lower what the merchant receives.
// A receipt of 0 is also what a reply has when it does not say, so the bill is left to tell.
func (t trade) coupon() money.Fen {
	if t.Received <= 0 {
		return 0
	}
	return max(money.Fen(t.Amount-t.Received), 0)
}

func (t trade) result() (channel.PaymentResult, error) {
	if err := wire.ExpectIfGiven("trans_currency", t.Currency, "CNY"); err != nil {
		return channel.PaymentResult{}, err
	}
	state, known := tradeStates[t.Status]
	if !known || t.Number == "" {
		return channel.PaymentResult{}, wire.UnknownValue("trade_status", t.Status)
	}
	if state == channel.Closed && !t.PaidAt.time.IsZero() {
		state = channel.Succeeded // paid, then refunded in full
	}
	if state == channel.Succeeded && (t.Amount <= 0 || t.ChannelNumber == "") {
		return channel.PaymentResult{}, wire.Lacks("total_amount", "trade_no")
	}
	result := channel.PaymentResult{
		Number:        t.Number,
		State:         state,
		ChannelNumber: t.ChannelNumber,
		Amount:        money.Fen(t.Amount),
		Coupon:        t.coupon(),
		PaidAt:        t.PaidAt.time,
		Payer:         cmp.Or(t.BuyerID, t.BuyerOpenID),
	}
	if state == channel.Closed {
		result.Reason = wire.Failure("", t.Status)
	}
	return result, nil
}

// QueryPayment implements channel.Client. NotFound means only that the buyer has
// not arrived: the payment can still be paid until it expires.
func (c *Client) QueryPayment(ctx context.Context, payment channel.Payment) (channel.PaymentResult, error) {
	t, err := c.queryTrade(ctx, payment.Number, "fund_bill_list")
	if err != nil {
		return channel.PaymentResult{}, err
	}
	if err := wire.Expect("out_trade_no", t.Number, payment.Number); err != nil {
		return channel.PaymentResult{}, err
	}
	if tradeStates[t.Status] == channel.Closed && !t.showsMoney() {
		// Alipay does not promise that only a paid trade has a send_pay_date. A closed
		// trade has left no money with us either way, so in doubt it counts as unpaid.
		t.PaidAt = timestamp{}
	}
	return t.result()
}

func (c *Client) queryTrade(ctx context.Context, number string, options ...string) (trade, error) {
	content := struct {
		tradeKey
		Options []string `json:"query_options,omitempty"`
	}{tradeKey{Number: number}, options}
	var t trade
	r := request{method: "alipay.trade.query", content: content, codes: tradeQueryCodes}
	err := c.call(ctx, r, &t)
	return t, err
}

// ClosePayment implements channel.Client. A payment whose buyer has not arrived cannot
// be closed: the answer is NotFound, and only its expiry stops it.
func (c *Client) ClosePayment(ctx context.Context, payment channel.Payment) error {
	var closed tradeKey
	r := request{method: "alipay.trade.close", content: tradeKey{Number: payment.Number}, codes: closeCodes}
	if err := c.call(ctx, r, &closed); err != nil {
		return err
	}
	return wire.Expect("out_trade_no", closed.Number, payment.Number)
}
