package alipay

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

func refuseSubsidy() error { return wire.Unsendable(noSubsidies.With()) }

// Subsidize implements channel.Sharer. It always refuses.
func (c *Client) Subsidize(context.Context, channel.Subsidy) (channel.ShareResult, error) {
	return channel.ShareResult{}, refuseSubsidy()
}

// CancelSubsidy implements channel.Sharer. It always refuses.
func (c *Client) CancelSubsidy(context.Context, channel.SharedPayment) (channel.ShareResult, error) {
	return channel.ShareResult{}, refuseSubsidy()
}

// ReturnSubsidy implements channel.Sharer. It always refuses.
func (c *Client) ReturnSubsidy(context.Context, channel.SubsidyReturn) (channel.ShareResult, error) {
	return channel.ShareResult{}, refuseSubsidy()
}
