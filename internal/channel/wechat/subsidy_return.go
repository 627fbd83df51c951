package wechat

import (
	"cmp"
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

type subsidyReturnRequest struct {
	subsidizedPayment
	Number      string         `json:"out_order_no"`
	Subsidy     string         `json:"subsidy_id,omitempty"`
	Refund      string         `json:"refund_id,omitempty"`
	Amount      money.Fen      `json:"amount"`
	Description string         `json:"description"`
	From        []returnSource `json:"from"`
}

// returnSource names the payee's balance that funds a return. WeChat takes only one.
type returnSource struct {
	Account string    `json:"account"`
	Amount  money.Fen `json:"amount"`
}

type subsidyReturnRecord struct {
	subsidizedPayment
	Number        string    `json:"out_order_no"`
	Refund        string    `json:"refund_id"`
	Amount        money.Fen `json:"amount"`
	ChannelNumber string    `json:"subsidy_refund_id"`
	Result        string    `json:"result"`
}

// ReturnSubsidy implements channel.Sharer.
func (c *Client) ReturnSubsidy(ctx context.Context, subsidyReturn channel.SubsidyReturn) (channel.ShareResult, error) {
	if err := c.checkSubsidized(subsidyReturn.From); err != nil {
		return channel.ShareResult{}, err
	}
	if subsidyReturn.Number == "" || subsidyReturn.Amount <= 0 {
		return channel.ShareResult{}, wire.Unsendable(badSubsidyReturn.With())
	}
	source := returnSource{Account: "AVAILABLE", Amount: subsidyReturn.Amount}
	if subsidyReturn.FromHeld {
		source.Account = "UNAVAILABLE"
	}
	body := subsidyReturnRequest{
		subsidizedPayment: subsidizedPaymentOf(subsidyReturn.From),
		Number:            subsidyReturn.Number,
		Subsidy:           subsidyReturn.SubsidyReceipt,
		Refund:            subsidyReturn.RefundReceipt,
		Amount:            subsidyReturn.Amount,
		Description:       "补差回退",
		From:              []returnSource{source},
	}
	var record subsidyReturnRecord
	r := request{path: subsidiesPath + "/return", body: body, codes: subsidyReturnCodes, movesMoney: true}
	if err := c.call(ctx, r, &record); err != nil {
		return channel.ShareResult{}, err
	}
	err := cmp.Or(
		record.expect(subsidyReturn.From),
		wire.Expect("out_order_no", record.Number, subsidyReturn.Number),
		wire.ExpectIfGiven("refund_id", record.Refund, subsidyReturn.RefundReceipt),
		wire.Expect("amount", record.Amount.Yuan(), subsidyReturn.Amount.Yuan()),
	)
	if err != nil {
		return channel.ShareResult{}, err
	}
	switch record.Result {
	case "SUCCESS":
		return channel.ShareResult{State: channel.Succeeded, ChannelNumber: record.ChannelNumber}, nil
	case "FAIL":
		return channel.ShareResult{State: channel.Failed, ChannelNumber: record.ChannelNumber, Reason: wire.Failure("", record.Result)}, nil
	}
	return channel.ShareResult{}, wire.UnknownValue("result", record.Result)
}
