package wechat

import (
	"cmp"
	"context"
	"net/url"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const maxRefundReason = 80

var refundStates = map[string]channel.State{
	"PROCESSING": channel.Pending,
	"SUCCESS":    channel.Succeeded,
	"CLOSED":     channel.Failed,
	"ABNORMAL":   channel.Abnormal,
}

type refundRequest struct {
	parties
	PaymentNumber string `json:"out_trade_no"`
	Number        string `json:"out_refund_no"`
	Reason        string `json:"reason,omitempty"`
	NotifyURL     string `json:"notify_url"`
	Amount        amount `json:"amount"`
	FundedBy      string `json:"refund_account,omitempty"`
}

// refundRecord is WeChat's record of a refund, from a reply or a callback. Only callbacks name the merchant.
type refundRecord struct {
	parties
	Number         string       `json:"out_refund_no"`
	PaymentNumber  string       `json:"out_trade_no"`
	ChannelNumber  string       `json:"refund_id"`
	ReplyStatus    string       `json:"status"`
	CallbackStatus string       `json:"refund_status"`
	RefundedAt     timestamp    `json:"success_time"`
	ReceivedBy     string       `json:"user_received_account"`
	Amount         refundAmount `json:"amount"`
	FundedBy       string       `json:"refund_account"`
	Promotions     []promotion  `json:"promotion_detail"`
}

func (r refundRecord) result(status string) (channel.RefundResult, error) {
	if err := wire.ExpectIfGiven("currency", r.Amount.Currency, currencyCNY); err != nil {
		return channel.RefundResult{}, err
	}
	state, known := refundStates[status]
	if !known || r.Number == "" {
		return channel.RefundResult{}, wire.UnknownValue("status", status)
	}
	if state == channel.Succeeded && !validAmount(r.Amount.Refund) {
		return channel.RefundResult{}, wire.Lacks("amount")
	}
	result := channel.RefundResult{
		Number:        r.Number,
		PaymentNumber: r.PaymentNumber,
		State:         state,
		ChannelNumber: r.ChannelNumber,
		Amount:        r.Amount.Refund,
		CostsBack:     r.costsBack(),
		RefundedAt:    r.RefundedAt.time,
		ReceivedBy:    r.ReceivedBy,
	}
	result.Funding, result.Advanced = r.funding()
	if state == channel.Failed || state == channel.Abnormal {
		result.Reason = wire.Failure("", status)
	}
	return result, nil
}

// answerTo returns the result in a reply, after checking that the reply is about the refund that was asked for.
func (r refundRecord) answerTo(asked channel.Refund) (channel.RefundResult, error) {
	r.PaymentNumber = cmp.Or(r.PaymentNumber, asked.PaymentNumber)
	err := cmp.Or(
		wire.Expect("out_refund_no", r.Number, asked.Number),
		wire.Expect("out_trade_no", r.PaymentNumber, asked.PaymentNumber),
	)
	if err != nil {
		return channel.RefundResult{}, err
	}
	result, err := r.result(r.ReplyStatus)
	if result.Funding == channel.ByAdvance && result.Advanced == 0 {
		result.Advanced = wholeAdvance(result)
	}
	return result, err
}

// Refund implements channel.Client. Refunds of one payment should be a minute apart.
func (c *Client) Refund(ctx context.Context, refund channel.Refund) (channel.RefundResult, error) {
	if err := c.checkSubMerchant(refund.SubMerchant); err != nil {
		return channel.RefundResult{}, err
	}
	if refund.Amount <= 0 || refund.Amount > refund.PaymentAmount {
		return channel.RefundResult{}, wire.Unsendable(badRefund.With())
	}
	body := refundRequest{
		parties:       parties{SubMerchant: refund.SubMerchant},
		PaymentNumber: refund.PaymentNumber,
		Number:        refund.Number,
		Reason:        wire.FitBytes(refund.Reason, maxRefundReason),
		NotifyURL:     c.config.NotifyURL,
		Amount:        amount{Refund: refund.Amount, Total: refund.PaymentAmount, Currency: currencyCNY},
	}
	path := "/v3/refund/domestic/refunds"
	var record refundRecord
	if c.config.Partner {
		path = "/v3/ecommerce/refunds/apply"
		body.PartnerAppID = c.config.AppID
		record.ReplyStatus = "PROCESSING" // this reply has no status
	}
	if refund.MayAdvance {
		body.FundedBy = fromPartnerAdvance
	}
	err := c.call(ctx, request{path: path, body: body, codes: refundCodes, movesMoney: true}, &record)
	if refund.MayAdvance {
		err = blameAdvance(err)
	}
	if err != nil {
		return channel.RefundResult{}, err
	}
	return record.answerTo(refund)
}

// QueryRefund implements channel.Client.
func (c *Client) QueryRefund(ctx context.Context, refund channel.Refund) (channel.RefundResult, error) {
	if err := c.checkSubMerchant(refund.SubMerchant); err != nil {
		return channel.RefundResult{}, err
	}
	r := request{path: "/v3/refund/domestic/refunds/" + url.PathEscape(refund.Number), codes: refundQueryCodes}
	if c.config.Partner {
		r.path = "/v3/ecommerce/refunds/out-refund-no/" + url.PathEscape(refund.Number)
	}
	if c.config.hasSubMerchants() {
		r.query = url.Values{"sub_mchid": {refund.SubMerchant}}
	}
	var record refundRecord
	if err := c.call(ctx, r, &record); err != nil {
		return channel.RefundResult{}, err
	}
	return record.answerTo(refund)
}
