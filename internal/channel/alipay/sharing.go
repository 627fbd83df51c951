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
	settleCodes = outcomes{
		"ACQ.DUP_OUT_REQUEST_NO":                    channel.Exists,
		"ACQ.DISCORDANT_REPEAT_REQUEST":             channel.Exists,
		"ACQ.TRADE_NOT_EXIST":                       channel.Rejected,
		"ACQ.TRADE_HAS_CLOSE":                       channel.Rejected,
		"ACQ.TRADE_HAS_FINISHED":                    channel.Rejected,
		"ACQ.ALLOC_AMOUNT_VALIDATE_ERROR":           channel.Rejected,
		"ACQ.ALLOC_REFUSE_AFTER_REFUND":             channel.Rejected,
		"ACQ.ROYALTY_RECEIVER_INVALID":              channel.Rejected,
		"ACQ.ROYALTY_RECEIVER_ACCOUNT_NOT_CERTIFY":  channel.Rejected,
		"ACQ.TXN_RESULT_ACCOUNT_BALANCE_NOT_ENOUGH": channel.Rejected, // of what is held, which no top-up changes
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
	settleQueryCodes = outcomes{"ACQ.TRADE_NOT_EXIST": channel.NotFound}

	lineStates = map[string]channel.State{"PROCESSING": channel.Pending, "SUCCESS": channel.Succeeded, "FAIL": channel.Failed}
)

// SharingRules implements channel.Sharer. A QR payment is what Alipay calls face to face.
func (c *Client) SharingRules(method channel.Method) channel.SharingRules {
	return channel.SharingRules{
		Cap: c.config.ShareCap, HeldFor: 30 * day, FirstCallAfter: 30 * time.Second, ReturnsFor: 365 * day,
		ReturnsByItself: method == channel.QR, ReturnsFromPeople: method != channel.QR,
	}
}

// settleKey names a settlement, which is what both a share and a release are.
type settleKey struct {
	Number  string `json:"out_request_no"`
	Payment string `json:"trade_no"`
}

type settleRequest struct {
	settleKey
	Shares    []royalty `json:"royalty_parameters,omitempty"`
	Extension struct {
		Finish string `json:"royalty_finish"`
	} `json:"extend_params,omitzero"`
}

// settleLine is one movement of a settlement, as a query tells it.
type settleLine struct {
	Operation     string `json:"operation_type"`
	Type          string `json:"trans_in_type"`
	Account       string `json:"trans_in"`
	OpenID        string `json:"trans_in_open_id"`
	Amount        yuan   `json:"amount"`
	State         string `json:"state"`
	ChannelNumber string `json:"detail_id"`
	ErrorCode     string `json:"error_code"`
}

func (l settleLine) result() (channel.ShareResult, error) {
	state, known := lineStates[l.State]
	if !known {
		return channel.ShareResult{}, wire.Malformed("a settlement's line has the state %q", l.State)
	}
	result := channel.ShareResult{State: state, ChannelNumber: l.ChannelNumber}
	if state == channel.Failed {
		result.Reason, result.ForGood = cmp.Or(wire.Clean(l.ErrorCode), l.State), l.ErrorCode == alreadyReleased
	}
	return result, nil
}

// settle returns Alipay's number for the settlement. It uses the synchronous mode, in which all of it happens or none.
func (c *Client) settle(ctx context.Context, content settleRequest) (string, error) {
	if content.Number == "" || content.Payment == "" {
		return "", wire.Unsendable("sharing needs a number of its own, and Alipay's number for the payment")
	}
	var answer struct {
		Payment       string `json:"trade_no"`
		ChannelNumber string `json:"settle_no"`
	}
	if err := c.call(ctx, request{method: "alipay.trade.order.settle", content: content, codes: settleCodes, movesMoney: true}, &answer); err != nil {
		return "", err
	}
	return answer.ChannelNumber, wire.Expect("trade_no", answer.Payment, content.Payment)
}

func (c *Client) querySettlement(ctx context.Context, key settleKey) ([]settleLine, error) {
	var answer struct {
		Number string       `json:"out_request_no"`
		Lines  []settleLine `json:"royalty_detail_list"`
	}
	if err := c.call(ctx, request{method: "alipay.trade.order.settle.query", content: key, codes: settleQueryCodes}, &answer); err != nil {
		return nil, err
	}
	return answer.Lines, wire.Expect("out_request_no", answer.Number, key.Number)
}

// unlessOver returns nil if a settlement was refused because nothing is held any more, and otherwise the error to report.
func (c *Client) unlessOver(ctx context.Context, from channel.SharedPayment, err error) error {
	refusal, ok := errors.AsType[*channel.Error](err)
	if !ok || !wire.Refused(err) {
		return err
	}
	if refusal.Code == alreadyReleased {
		return nil
	}
	switch t, err := c.queryTrade(ctx, from.Number); {
	case channel.OutcomeOf(err) == channel.NotFound:
		return refusal
	case err != nil:
		return err
	case t.ChannelNumber != from.ChannelNumber:
		return refusal
	case t.Status == "TRADE_CLOSED": // refunded in full
		return nil
	case t.Status == "TRADE_SUCCESS" && refusal.Code == wrongStatus: // paid, so it can only be too soon
		return wire.Refusal(channel.Throttled, refusal.Code, refusal.Message)
	}
	return refusal
}
