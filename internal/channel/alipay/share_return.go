package alipay

import (
	"context"
	"errors"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// returnRequest is a refund that gives the buyer nothing, because Alipay has no other call that takes a share back.
type returnRequest struct {
	PaymentNumber string    `json:"out_trade_no"`
	Number        string    `json:"out_request_no"`
	Amount        yuan      `json:"refund_amount"`
	Shares        []royalty `json:"refund_royalty_parameters"`
}

// ReturnShare implements channel.Sharer. Like a refund, a return has no number at Alipay, and is Pending on a repeat.
func (c *Client) ReturnShare(ctx context.Context, shareReturn channel.ShareReturn) (channel.ShareResult, error) {
	if shareReturn.Number == "" || shareReturn.Amount <= 0 || shareReturn.Amount > shareReturn.Line.Amount {
		return channel.ShareResult{}, wire.Unsendable(wire.BadReturn.With())
	}
	from := receiverOf(shareReturn.Line.Receiver)
	content := returnRequest{
		PaymentNumber: shareReturn.From.Number,
		Number:        shareReturn.Number,
		Shares:        []royalty{{Kind: plainRoyalty, FromType: from.Type, From: from.Account, Amount: yuan(shareReturn.Amount)}},
	}
	var answer struct {
		PaymentNumber string `json:"out_trade_no"`
		FundChange    string `json:"fund_change"`
	}
	r := request{method: "alipay.trade.refund", content: content, codes: returnCodes, movesMoney: true}
	if err := c.call(ctx, r, &answer); err != nil {
		return channel.ShareResult{}, err
	}
	if err := wire.Expect("out_trade_no", answer.PaymentNumber, content.PaymentNumber); err != nil {
		return channel.ShareResult{}, err
	}
	if answer.FundChange != "Y" {
		return channel.ShareResult{State: channel.Pending}, nil
	}
	return channel.ShareResult{State: channel.Succeeded}, nil
}

// QueryReturn implements channel.Sharer. NotFound means what it does for [Client.QueryRefund].
func (c *Client) QueryReturn(ctx context.Context, shareReturn channel.ShareReturn) (channel.ShareResult, error) {
	record, err := c.queryRefund(ctx, shareReturn.From.Number, shareReturn.Number)
	if err != nil {
		return channel.ShareResult{}, err
	}
	from := holder{Receiver: shareReturn.Line.Receiver}
	returned, err := attributeReturns(record.returnLines(), []holder{from}, func(holder) money.Fen { return shareReturn.Amount })
	if errors.Is(err, errReturnsPending) {
		return channel.ShareResult{State: channel.Pending}, nil
	}
	if err != nil {
		return channel.ShareResult{}, err
	}
	mismatch := wire.Unknown(channel.Mismatch, otherRefund.With(reason.Quoted(shareReturn.Number)))
	switch {
	case record.Amount != 0:
		// A return gives the buyer nothing, so this is a real refund under the same number.
		return channel.ShareResult{}, mismatch
	case len(record.Returns) == 0:
		// Alipay need not list the lines, and the return is all that this refund could have done.
		return channel.ShareResult{State: channel.Succeeded}, nil
	case slices.Equal(returned, []channel.ReturnedShare{{Account: from.Account, Amount: shareReturn.Amount}}):
		return channel.ShareResult{State: channel.Succeeded}, nil
	case len(returned) == 0:
		return channel.ShareResult{State: channel.Failed, Reason: nothingReturned.With()}, nil
	}
	return channel.ShareResult{}, mismatch
}
