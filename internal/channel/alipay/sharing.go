package alipay

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const (
	day = 24 * time.Hour

	alreadyReleased = "ACQ.ALREADY_FINISH_ALLOC"
	wrongStatus     = "ACQ.TRADE_STATUS_ERROR"
)

var (
	shareOrderCodes = outcomes{
		"ACQ.DUP_OUT_REQUEST_NO":                    channel.Exists,
		"ACQ.DISCORDANT_REPEAT_REQUEST":             channel.Exists,
		"ACQ.TRADE_NOT_EXIST":                       channel.Rejected,
		"ACQ.TRADE_HAS_CLOSE":                       channel.Rejected,
		"ACQ.TRADE_HAS_FINISHED":                    channel.Rejected,
		"ACQ.ALLOC_AMOUNT_VALIDATE_ERROR":           channel.Rejected,
		"ACQ.ALLOC_REFUSE_AFTER_REFUND":             channel.Rejected,
		"ACQ.ROYALTY_RECEIVER_INVALID":              channel.Rejected,
		"ACQ.ROYALTY_RECEIVER_ACCOUNT_NOT_CERTIFY":  channel.Rejected,
		"ACQ.TXN_RESULT_ACCOUNT_BALANCE_NOT_ENOUGH": channel.Rejected, // too little is held, and no top-up changes that
		"ACQ.ROYALTY_ACCOUNT_NAME_NOT_MATCH":        channel.Rejected,
		"ACQ.ROYALTY_RECEIVER_ACCOUNT_NOT_EXIST":    channel.Rejected,
		"ACQ.ROYALTY_RECEIVER_ACCOUNT_NO_BALANCE":   channel.Rejected,
		"ACQ.ROYALTY_ACCOUNTS_EQUAL":                channel.Rejected,
		"ACQ.USER_LOGONID_DUP":                      channel.Rejected,
		"ACQ.ALLOC_REFUSE_BEFORE_SETTLE":            channel.Throttled,
		"ACQ.NOT_SUPPORT_ROYALTY":                   channel.Misconfigured,
		alreadyReleased:                             channel.Rejected,
		wrongStatus:                                 channel.Rejected,
	}
	shareOrderQueryCodes = outcomes{"ACQ.TRADE_NOT_EXIST": channel.NotFound}

	lineStates = map[string]channel.State{"PROCESSING": channel.Pending, "SUCCESS": channel.Succeeded, "FAIL": channel.Failed}
)

// SharingRules implements channel.Sharer. A QR payment is what Alipay calls face to face (当面付).
func (c *Client) SharingRules(method channel.Method) channel.SharingRules {
	return channel.SharingRules{
		Cap:               c.config.ShareCap,
		HeldFor:           30 * day,
		FirstCallAfter:    30 * time.Second,
		ReturnsFor:        365 * day,
		ReturnsByItself:   method == channel.QR,
		ReturnsFromPeople: method != channel.QR,
	}
}

// shareOrderKey names a share order (分账单). Both a share and a release are one. Alipay's API calls it a settlement.
type shareOrderKey struct {
	Number  string `json:"out_request_no"`
	Payment string `json:"trade_no"`
}

type shareOrderRequest struct {
	shareOrderKey
	Shares    []royalty `json:"royalty_parameters,omitempty"`
	Extension struct {
		Finish string `json:"royalty_finish"`
	} `json:"extend_params,omitzero"`
}

// shareOrderLine is one movement of money in a share order, as a query reports it.
type shareOrderLine struct {
	Operation     string `json:"operation_type"`
	Type          string `json:"trans_in_type"`
	Account       string `json:"trans_in"`
	OpenID        string `json:"trans_in_open_id"`
	Amount        yuan   `json:"amount"`
	State         string `json:"state"`
	ChannelNumber string `json:"detail_id"`
	ErrorCode     string `json:"error_code"`
}

func (l shareOrderLine) result() (channel.ShareResult, error) {
	state, known := lineStates[l.State]
	if !known {
		return channel.ShareResult{}, wire.Malformed("a settlement's line has the state %q", l.State)
	}
	result := channel.ShareResult{State: state, ChannelNumber: l.ChannelNumber}
	if state == channel.Failed {
		result.Reason = cmp.Or(wire.Clean(l.ErrorCode), l.State)
		result.Permanent = l.ErrorCode == alreadyReleased
	}
	return result, nil
}

// sendShareOrder sends a share order, and returns Alipay's number for it.
// It uses the synchronous mode, in which the whole order is carried out or none of it.
func (c *Client) sendShareOrder(ctx context.Context, content shareOrderRequest) (string, error) {
	if content.Number == "" || content.Payment == "" {
		return "", wire.Unsendable("sharing needs a number of its own, and Alipay's number for the payment")
	}
	var answer struct {
		Payment       string `json:"trade_no"`
		ChannelNumber string `json:"settle_no"`
	}
	r := request{method: "alipay.trade.order.settle", content: content, codes: shareOrderCodes, movesMoney: true}
	if err := c.call(ctx, r, &answer); err != nil {
		return "", err
	}
	return answer.ChannelNumber, wire.Expect("trade_no", answer.Payment, content.Payment)
}

func (c *Client) queryShareOrder(ctx context.Context, key shareOrderKey) ([]shareOrderLine, error) {
	var answer struct {
		Number string           `json:"out_request_no"`
		Lines  []shareOrderLine `json:"royalty_detail_list"`
	}
	r := request{method: "alipay.trade.order.settle.query", content: key, codes: shareOrderQueryCodes}
	if err := c.call(ctx, r, &answer); err != nil {
		return nil, err
	}
	return answer.Lines, wire.Expect("out_request_no", answer.Number, key.Number)
}

// ignoreRefusalIfNothingHeld returns nil if a share order's call was refused because
// the payment holds nothing any more. Otherwise it returns the error to report.
func (c *Client) ignoreRefusalIfNothingHeld(ctx context.Context, from channel.SharedPayment, callErr error) error {
	refusal, ok := errors.AsType[*channel.Error](callErr)
	if !ok || !wire.Refused(callErr) {
		return callErr
	}
	if refusal.Code == alreadyReleased {
		return nil
	}
	t, err := c.queryTrade(ctx, from.Number)
	if channel.OutcomeOf(err) == channel.NotFound {
		return refusal
	}
	if err != nil {
		return err
	}
	switch {
	case t.ChannelNumber != from.ChannelNumber:
		return refusal
	case t.Status == "TRADE_CLOSED":
		return nil // the payment has been refunded in full
	case t.Status == "TRADE_SUCCESS" && refusal.Code == wrongStatus:
		// The payment is paid, so its status can be wrong only because the call came too soon.
		return wire.Refusal(channel.Throttled, refusal.Code, refusal.Message)
	}
	return refusal
}
