package wechat

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// QueryFeeAccount implements channel.Client. WeChat answers only a 收付通 platform.
func (c *Client) QueryFeeAccount(ctx context.Context) (channel.FeeAccount, error) {
	unknown := channel.FeeAccount{State: channel.FeeAccountUnknown}
	if !c.config.Partner {
		return unknown, nil
	}
	var balance struct {
		Available *money.Fen `json:"available_amount"`
	}
	err := c.call(ctx, request{path: "/v3/merchant/fund/balance/FEES", codes: balanceCodes}, &balance)
	switch {
	case channel.OutcomeOf(err) == channel.NotFound:
		return channel.FeeAccount{State: channel.FeeAccountNotOpened}, nil
	case err != nil:
		return unknown, err
	case balance.Available == nil:
		return unknown, wire.Lacks("available_amount")
	default:
		return channel.FeeAccount{State: channel.FeeAccountOpen, Available: *balance.Available}, nil
	}
}
