package alipay

import (
	"context"
	"crypto/rand"
	"encoding/json"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// QueryCap implements channel.Sharer. Alipay gives the ratio in whole percent.
func (c *Client) QueryCap(ctx context.Context, _ string) (money.Rate, error) {
	content := struct {
		Number string `json:"out_request_no"`
	}{rand.Text()}
	var answer struct {
		Percent json.Number `json:"max_ratio"`
	}
	if err := c.call(ctx, request{method: "alipay.trade.royalty.rate.query", content: content, codes: capCodes}, &answer); err != nil {
		return 0, err
	}
	percent, err := answer.Percent.Int64()
	if err != nil {
		return 0, wire.Lacks("max_ratio")
	}
	return money.Rate(percent * 100), nil
}

// QueryHeld implements channel.Sharer.
func (c *Client) QueryHeld(ctx context.Context, from channel.SharedPayment) (money.Fen, error) {
	content := struct {
		Payment string `json:"trade_no"`
	}{from.ChannelNumber}
	var answer struct {
		Held *yuan `json:"unsettled_amount"`
	}
	if err := c.call(ctx, request{method: "alipay.trade.order.onsettle.query", content: content, codes: heldCodes}, &answer); err != nil {
		return 0, err
	}
	if answer.Held == nil {
		return 0, wire.Lacks("unsettled_amount")
	}
	return money.Fen(*answer.Held), nil
}
