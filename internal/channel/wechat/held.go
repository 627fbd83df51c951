package wechat

import (
	"context"
	"net/url"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// QueryCap implements channel.Sharer. WeChat shows the ratio of a direct merchant or a 收付通 platform only in its console.
// A service provider is granted a ratio by each of its sub-merchants.
func (c *Client) QueryCap(ctx context.Context, subMerchant string) (money.Rate, error) {
	if !c.config.ServiceProvider {
		return c.config.ShareCap, nil
	}
	if err := c.checkSubMerchant(subMerchant); err != nil {
		return 0, err
	}
	var granted struct {
		SubMerchant string      `json:"sub_mchid"`
		Cap         *money.Rate `json:"max_ratio"`
	}
	r := request{path: c.sharingPath("/merchant-configs/" + url.PathEscape(subMerchant)), codes: capQueryCodes}
	if err := c.call(ctx, r, &granted); err != nil {
		return 0, err
	}
	if granted.Cap == nil || *granted.Cap < 0 || *granted.Cap > money.Whole {
		return 0, wire.Lacks("max_ratio")
	}
	return *granted.Cap, wire.Expect("sub_mchid", granted.SubMerchant, subMerchant)
}

// QueryHeld implements channel.Sharer. WeChat answers NotFound for a payment that is not settled yet.
func (c *Client) QueryHeld(ctx context.Context, from channel.SharedPayment) (money.Fen, error) {
	if from.ChannelNumber == "" {
		return 0, wire.Unsendable(wire.LacksNumber.With())
	}
	collection := "/transactions/"
	if c.config.Partner {
		collection = "/orders/"
	}
	var left struct {
		Payment string     `json:"transaction_id"`
		Amount  *money.Fen `json:"unsplit_amount"`
	}
	path := c.sharingPath(collection + url.PathEscape(from.ChannelNumber) + "/amounts")
	r := request{path: path, codes: heldQueryCodes}
	if err := c.call(ctx, r, &left); err != nil {
		return 0, err
	}
	if err := wire.Expect("transaction_id", left.Payment, from.ChannelNumber); err != nil {
		return 0, err
	}
	if left.Amount == nil || *left.Amount < 0 {
		return 0, wire.Lacks("unsplit_amount")
	}
	return *left.Amount, nil
}

// holdsNothing asks WeChat whether all of a payment has been shared, released or refunded.
// It takes a call of its own, because a share's refusal does not tell "too little" from "nothing".
func (c *Client) holdsNothing(ctx context.Context, from channel.SharedPayment) (bool, error) {
	held, err := c.QueryHeld(ctx, from)
	outcome := channel.OutcomeOf(err)
	if outcome == channel.NotFound || outcome == channel.Rejected { // not a shared payment, or not settled yet
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return held == 0, nil
}
