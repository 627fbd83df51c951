package wechat

import (
	"cmp"
	"context"
	"errors"
	"net/url"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

var returnStates = map[string]channel.State{"PROCESSING": channel.Pending, "SUCCESS": channel.Succeeded, "FAILED": channel.Failed}

type returnRequest struct {
	SubMerchant string    `json:"sub_mchid,omitempty"`
	ShareNumber string    `json:"out_order_no"`
	Number      string    `json:"out_return_no"`
	Receiver    string    `json:"return_mchid"`
	Amount      money.Fen `json:"amount"`
	Description string    `json:"description"`
}

type returnRecord struct {
	returnRequest
	ReturnID   string `json:"return_id"`
	ReturnNo   string `json:"return_no"` // 收付通's name for it
	Result     string `json:"result"`
	FailReason string `json:"fail_reason"`
}

// ReturnShare implements channel.Sharer. A return from a receiver who is short of
// funds is Pending: for five days, a repeat completes it if the money is there.
func (c *Client) ReturnShare(ctx context.Context, shareReturn channel.ShareReturn) (channel.ShareResult, error) {
	if shareReturn.Line.Receiver.Type != channel.Merchant {
		return channel.ShareResult{}, wire.Unsendable(noReturnFromPerson.With())
	}
	if shareReturn.Amount <= 0 || shareReturn.Amount > shareReturn.Line.Amount {
		return channel.ShareResult{}, wire.Unsendable(wire.BadReturn.With())
	}
	body := returnRequest{
		SubMerchant: shareReturn.From.SubMerchant,
		ShareNumber: shareReturn.ShareNumber,
		Number:      shareReturn.Number,
		Receiver:    shareReturn.Line.Receiver.Account,
		Amount:      shareReturn.Amount,
		Description: "分账回退",
	}
	r := request{path: c.returnsPath(), body: body, codes: returnCodes, movesMoney: true}
	result, err := c.callReturn(ctx, r, shareReturn)
	if refusal, ok := errors.AsType[*channel.Error](err); ok && (refusal.Code == "NOT_ENOUGH" || refusal.Outcome == channel.NeedsFunds) {
		return c.returnShortOfFunds(ctx, shareReturn, refusal)
	}
	return result, err
}

// returnShortOfFunds handles the refusal of a return whose receiver has too little money.
// WeChat may have kept the return waiting all the same. The refusal stands only if a query finds no record.
func (c *Client) returnShortOfFunds(ctx context.Context, shareReturn channel.ShareReturn, refusal *channel.Error) (channel.ShareResult, error) {
	result, err := c.QueryReturn(ctx, shareReturn)
	if channel.OutcomeOf(err) == channel.NotFound {
		return channel.ShareResult{}, refusal
	}
	if err != nil {
		return channel.ShareResult{}, err
	}
	if result.State == channel.Pending {
		result.Reason = refusal.Why()
	}
	return result, nil
}

// QueryReturn implements channel.Sharer.
func (c *Client) QueryReturn(ctx context.Context, shareReturn channel.ShareReturn) (channel.ShareResult, error) {
	r := request{path: c.returnsPath(), query: url.Values{"out_order_no": {shareReturn.ShareNumber}}, codes: returnQueryCodes}
	if c.config.hasSubMerchants() {
		r.query.Set("sub_mchid", shareReturn.From.SubMerchant)
	}
	if c.config.Partner {
		r.query.Set("out_return_no", shareReturn.Number)
	} else {
		r.path += "/" + url.PathEscape(shareReturn.Number)
	}
	return c.callReturn(ctx, r, shareReturn)
}

func (c *Client) returnsPath() string {
	if c.config.Partner {
		return c.sharingPath("/returnorders")
	}
	return c.sharingPath("/return-orders")
}

func (c *Client) callReturn(ctx context.Context, r request, shareReturn channel.ShareReturn) (channel.ShareResult, error) {
	if err := c.checkSubMerchant(shareReturn.From.SubMerchant); err != nil {
		return channel.ShareResult{}, err
	}
	var record returnRecord
	if err := c.call(ctx, r, &record); err != nil {
		return channel.ShareResult{}, err
	}
	err := cmp.Or(
		wire.Expect("out_return_no", record.Number, shareReturn.Number),
		wire.Expect("out_order_no", record.ShareNumber, shareReturn.ShareNumber),
		wire.Expect("return_mchid", record.Receiver, shareReturn.Line.Receiver.Account),
		wire.Expect("amount", record.Amount.Yuan(), shareReturn.Amount.Yuan()),
	)
	if err != nil {
		return channel.ShareResult{}, err
	}
	state, known := returnStates[record.Result]
	if !known {
		return channel.ShareResult{}, wire.UnknownValue("result", record.Result)
	}
	result := channel.ShareResult{State: state, ChannelNumber: cmp.Or(record.ReturnID, record.ReturnNo)}
	if state == channel.Failed {
		result.Reason = wire.Failure(record.FailReason, record.Result)
	}
	return result, nil
}
