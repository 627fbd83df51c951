package alipay

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const (
	day = 24 * time.Hour

	alreadyReleased = "ACQ.ALREADY_FINISH_ALLOC"
)

// wrongStatus are the codes with which a share order is refused for its payment's status.
var wrongStatus = []string{"ACQ.TRADE_STATUS_ERROR", "ACQ.REASON_TRADE_STATUS_INVALID"}

var lineStates = map[string]channel.State{"PROCESSING": channel.Pending, "SUCCESS": channel.Succeeded, "FAIL": channel.Failed}

// SharingRules implements channel.Sharer. A QR payment is what Alipay calls face to face (当面付).
// A mini-program's shares are asked back. If Alipay takes them back by itself instead, the refund reports that.
func (c *Client) SharingRules(method channel.Method) channel.SharingRules {
	return channel.SharingRules{
		Cap:               c.config.ShareCap,
		FailsTogether:     true,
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
	Account       string `json:"trans_in"`
	OpenID        string `json:"trans_in_open_id"`
	FromAccount   string `json:"trans_out"`
	FromOpenID    string `json:"trans_out_open_id"`
	Amount        yuan   `json:"amount"`
	State         string `json:"state"`
	ChannelNumber string `json:"detail_id"`
	ErrorCode     string `json:"error_code"`
}

func (l shareOrderLine) result() (channel.ShareResult, error) {
	state, known := lineStates[l.State]
	if !known {
		return channel.ShareResult{}, wire.UnknownValue("state", l.State)
	}
	result := channel.ShareResult{State: state, ChannelNumber: l.ChannelNumber}
	if state == channel.Failed {
		result.Reason = wire.Failure(l.ErrorCode, l.State)
		// Alipay's sample of a line has its code without the prefix.
		result.Permanent = l.ErrorCode == alreadyReleased || "ACQ."+l.ErrorCode == alreadyReleased
	}
	return result, nil
}

// sendShareOrder sends a share order, and returns Alipay's number for it.
// It uses the synchronous mode, in which the whole order is carried out or none of it.
func (c *Client) sendShareOrder(ctx context.Context, content shareOrderRequest, codes codeTable) (string, error) {
	if content.Number == "" || content.Payment == "" {
		return "", wire.Unsendable(wire.LacksNumber.With())
	}
	var answer struct {
		Payment       string `json:"trade_no"`
		ChannelNumber string `json:"settle_no"`
	}
	r := request{method: "alipay.trade.order.settle", content: content, codes: codes, movesMoney: true}
	if err := c.call(ctx, r, &answer); err != nil {
		return "", err
	}
	return answer.ChannelNumber, wire.Expect("trade_no", answer.Payment, content.Payment)
}

// shareOrderRecord is Alipay's answer to a query for a share order.
type shareOrderRecord struct {
	Number     string           `json:"out_request_no"`
	AcceptedAt string           `json:"operation_dt"`
	Lines      []shareOrderLine `json:"royalty_detail_list"`
}

// errNoShareOrder stands for a successful reply without lines. Alipay does not say how it answers for a
// number that it has never seen, and this may be the way. Sending the same number again is safe in any case.
var errNoShareOrder = wire.Finding(channel.NotFound, "NO_SHARE_LINES", noShareLines.With())

func (c *Client) queryShareOrder(ctx context.Context, key shareOrderKey, codes codeTable) (shareOrderRecord, error) {
	if key.Number == "" || key.Payment == "" {
		// Alipay would answer INVALID_PARAMETER, which reads as "no record".
		return shareOrderRecord{}, wire.Unsendable(wire.LacksNumber.With())
	}
	var record shareOrderRecord
	r := request{method: "alipay.trade.order.settle.query", content: key, codes: codes}
	if err := c.call(ctx, r, &record); err != nil {
		return shareOrderRecord{}, err
	}
	if len(record.Lines) == 0 {
		return record, wire.ExpectIfGiven("out_request_no", record.Number, key.Number)
	}
	return record, wire.Expect("out_request_no", record.Number, key.Number)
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
	case t.Status == "TRADE_SUCCESS" && slices.Contains(wrongStatus, refusal.Code):
		// The payment is paid, so its status can be wrong only because the call came too soon.
		return wire.Refusal(channel.Throttled, refusal.Code, refusal.Message)
	}
	return refusal
}
