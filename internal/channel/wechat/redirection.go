package wechat

import (
	"context"
	"net/url"

	"github.com/wechatpay-apiv3/wechatpay-go/utils"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

var _ channel.Redirector = (*Client)(nil)

type redirectionRequest struct {
	SubMerchant string `json:"sub_mchid,omitempty"`
	Number      string `json:"out_refund_no"`
	Type        string `json:"type"`
	Bank        string `json:"bank_type,omitempty"`
	CardNumber  string `json:"bank_account,omitempty"`
	CardHolder  string `json:"real_name,omitempty"`
}

// SealCard implements channel.Redirector.
func (c *Client) SealCard(ctx context.Context, card channel.Card) (channel.SealedCard, error) {
	key, err := c.keys.current(ctx)
	if err != nil {
		return channel.SealedCard{}, err
	}
	number, err := utils.EncryptOAEPWithPublicKey(card.Number, key.key)
	if err != nil {
		return channel.SealedCard{}, wire.WithDetail(wire.Unsendable(cannotEncrypt.With()), err)
	}
	name, err := utils.EncryptOAEPWithPublicKey(card.Name, key.key)
	if err != nil {
		return channel.SealedCard{}, wire.WithDetail(wire.Unsendable(cannotEncrypt.With()), err)
	}
	return channel.SealedCard{Bank: card.Bank, Number: number, Name: name, Key: key.serial}, nil
}

// RedirectRefund implements channel.Redirector.
func (c *Client) RedirectRefund(ctx context.Context, redirection channel.Redirection) (channel.RefundResult, error) {
	refund := redirection.Refund
	if err := c.checkSubMerchant(refund.SubMerchant); err != nil {
		return channel.RefundResult{}, err
	}
	if redirection.ChannelNumber == "" {
		return channel.RefundResult{}, wire.Unsendable(refundNumberUnknown.With())
	}
	base := "/v3/refund/domestic/refunds/"
	if c.config.Partner {
		base = "/v3/ecommerce/refunds/"
	}
	r := request{path: base + url.PathEscape(redirection.ChannelNumber) + "/apply-abnormal-refund", codes: redirectionCodes, movesMoney: true}
	body := redirectionRequest{SubMerchant: refund.SubMerchant, Number: refund.Number, Type: "MERCHANT_BANK_CARD"}
	if redirection.Card != nil {
		body.Type = "USER_BANK_CARD"
		body.Bank = string(redirection.Card.Bank) + "_DEBIT"
		body.CardNumber = redirection.Card.Number
		body.CardHolder = redirection.Card.Name
		r.serial = redirection.Card.Key
	}
	r.body = body
	var record refundRecord
	if err := c.call(ctx, r, &record); err != nil {
		return channel.RefundResult{}, err
	}
	return record.answerTo(refund)
}
