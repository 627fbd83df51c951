package wechat

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// ReadCallback implements channel.Client.
func (c *Client) ReadCallback(request *http.Request) (channel.Callback, error) {
	body, err := wire.CallbackBody(request)
	if err != nil {
		return channel.Callback{}, err
	}
	if err := verify(request.Context(), c.keys, request.Header, body); err != nil {
		return channel.Callback{}, wire.WithDetail(wire.UnverifiedCallback(), err)
	}
	var envelope struct {
		Event    string    `json:"event_type"`
		Resource encrypted `json:"resource"`
	}
	if err := decodeCallback(body, &envelope); err != nil {
		return channel.Callback{}, err
	}
	resource, err := c.decrypt(envelope.Resource)
	if err != nil {
		return channel.Callback{}, err
	}
	switch {
	// A share paid to this merchant arrives as TRANSACTION.SUCCESS too.
	case envelope.Event == "TRANSACTION.SUCCESS" && envelope.Resource.OriginalType != "profitsharing":
		return c.paymentCallback(resource)
	case strings.HasPrefix(envelope.Event, "REFUND."):
		return c.refundCallback(resource)
	case envelope.Event == "MCHWITHDRAW.CHANGE":
		return c.withdrawalCallback(resource)
	case envelope.Event == "MCHTRANSFER.BILL.FINISHED":
		return c.transferCallback(resource)
	case strings.HasPrefix(envelope.Event, "MCHTRANSFER.AUTHORIZATION."):
		return consentCallback(resource)
	}
	return channel.Callback{}, nil
}

// decodeCallback reads a callback's envelope or its decrypted resource.
func decodeCallback(text []byte, into any) error {
	if err := json.Unmarshal(text, into); err != nil {
		return wire.Unreadable(err)
	}
	return nil
}

func (c *Client) paymentCallback(resource []byte) (channel.Callback, error) {
	// A cart's callback has the same event as a single payment's, and differs only in its fields.
	var combined combinedTransaction
	if err := decodeCallback(resource, &combined); err != nil {
		return channel.Callback{}, err
	}
	if combined.Number != "" {
		return c.cartCallback(combined)
	}
	var t transaction
	if err := decodeCallback(resource, &t); err != nil {
		return channel.Callback{}, err
	}
	result, err := c.paymentResult(t)
	if err != nil {
		return channel.Callback{}, err
	}
	return channel.Callback{Payment: &result}, nil
}

func (c *Client) cartCallback(t combinedTransaction) (channel.Callback, error) {
	result, err := c.cartResult(t)
	if err != nil {
		return channel.Callback{}, err
	}
	return channel.Callback{Cart: &result}, nil
}

func (c *Client) refundCallback(resource []byte) (channel.Callback, error) {
	var record refundRecord
	if err := decodeCallback(resource, &record); err != nil {
		return channel.Callback{}, err
	}
	if err := c.expectMerchant(record.parties); err != nil {
		return channel.Callback{}, err
	}
	result, err := record.result(record.CallbackStatus)
	if err != nil {
		return channel.Callback{}, err
	}
	return channel.Callback{Refund: &result}, nil
}

func (c *Client) transferCallback(resource []byte) (channel.Callback, error) {
	var record transferRecord
	if err := decodeCallback(resource, &record); err != nil {
		return channel.Callback{}, err
	}
	if err := wire.Expect("mch_id", record.MerchantID, c.config.MerchantID); err != nil {
		return channel.Callback{}, err
	}
	result, err := record.result()
	if err != nil {
		return channel.Callback{}, err
	}
	return channel.Callback{Transfer: &result}, nil
}

// AnswerCallback implements channel.Client. WeChat looks only at the HTTP status, so a refusal must never be a 2xx.
func (c *Client) AnswerCallback(w http.ResponseWriter, status int) {
	if status == http.StatusOK {
		w.WriteHeader(status)
		return
	}
	if status < http.StatusBadRequest {
		status = http.StatusInternalServerError
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, `{"code":"FAIL","message":"not accepted"}`)
}
