package alipay

import (
	"io"
	"maps"
	"net/http"
	"net/url"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// ReadCallback implements channel.Client. A refund's callback yields no result. It gives only the trade's
// running total, and a full refund may send none, so a refund ends by its own reply or by a query.
func (c *Client) ReadCallback(request *http.Request) (channel.Callback, error) {
	fields, err := c.verifiedFields(request)
	if err != nil {
		return channel.Callback{}, err
	}
	if err := wire.Expect("app_id", fields.Get("app_id"), c.config.AppID); err != nil {
		return channel.Callback{}, err
	}
	if fields.Get("notify_type") != "trade_status_sync" {
		return channel.Callback{}, nil
	}
	if err := wire.Expect("seller_id", fields.Get("seller_id"), c.config.SellerID); err != nil {
		return channel.Callback{}, err
	}
	if aboutRefund(fields) {
		return channel.Callback{}, nil
	}
	result, err := paymentOf(fields)
	if err != nil {
		return channel.Callback{}, err
	}
	return channel.Callback{Payment: &result}, nil
}

// aboutRefund tells a refund's callback from a payment's, which may carry a refund_fee of zero.
func aboutRefund(fields url.Values) bool {
	if fields.Get("gmt_refund") != "" {
		return true
	}
	if fields.Get("refund_fee") == "" {
		return fields.Get("out_biz_no") != ""
	}
	refunded, err := money.ParseYuan(fields.Get("refund_fee"))
	if err != nil {
		return true // it proves no payment, and a query will tell
	}
	return refunded != 0
}

// verifiedFields returns a callback's fields once their signature is verified. It reads only the body,
// because the URL's query is not signed. The values are not decoded from GBK: the signature is over
// the bytes that came, and the values that we use are ASCII in either charset.
func (c *Client) verifiedFields(request *http.Request) (url.Values, error) {
	body, err := wire.CallbackBody(request)
	if err != nil {
		return nil, err
	}
	fields, err := url.ParseQuery(string(body))
	if err != nil {
		return nil, wire.Unreadable(err)
	}
	for name, values := range fields {
		if len(values) > 1 {
			return nil, wire.Malformed(fieldTwice.With(wire.Value(name)))
		}
	}
	signature := fields.Get("sign")
	fields.Del("sign")
	fields.Del("sign_type")
	if !c.keys.signedByAlipay(signature, possiblySignedTexts(fields)...) {
		return nil, wire.UnverifiedCallback()
	}
	return fields, nil
}

// possiblySignedTexts returns each text that may have been signed. Alipay's documents and
// SDKs disagree on empty fields and on alipay_cert_sn, neither of which we read.
func possiblySignedTexts(fields url.Values) []string {
	withoutSN := maps.Clone(fields)
	withoutSN.Del("alipay_cert_sn")
	var texts []string
	for _, form := range []url.Values{maps.Clone(fields), withoutSN} {
		texts = append(texts, signedText(form))
		dropEmpty(form)
		texts = append(texts, signedText(form))
	}
	return texts
}

// paymentOf reads a payment's result from a callback, some of whose fields are named differently from a query's.
func paymentOf(fields url.Values) (channel.PaymentResult, error) {
	amount, err := money.ParseYuan(fields.Get("total_amount"))
	if err != nil {
		return channel.PaymentResult{}, wire.WithDetail(wire.Lacks("total_amount"), err)
	}
	t := trade{
		Number:        fields.Get("out_trade_no"),
		ChannelNumber: fields.Get("trade_no"),
		Status:        fields.Get("trade_status"),
		Amount:        yuan(amount),
		Currency:      fields.Get("trans_currency"),
		BuyerID:       fields.Get("buyer_id"),
		BuyerOpenID:   fields.Get("buyer_open_id"),
	}
	received, err := money.ParseYuan(fields.Get("receipt_amount"))
	if err == nil { // it is optional
		t.Received = yuan(received)
	}
	if err := t.PaidAt.UnmarshalText([]byte(fields.Get("gmt_payment"))); err != nil {
		return channel.PaymentResult{}, wire.WithDetail(wire.Lacks("gmt_payment"), err)
	}
	return t.result()
}

// AnswerCallback implements channel.Client. Alipay sends again after any body but "success".
func (c *Client) AnswerCallback(w http.ResponseWriter, status int) {
	word := "fail"
	if status == http.StatusOK {
		word = "success"
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, word)
}
