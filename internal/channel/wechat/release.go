package wechat

import (
	"cmp"
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

type releaseRequest struct {
	orderKey
	Description string `json:"description"`
}

// Release implements channel.Sharer.
func (c *Client) Release(ctx context.Context, release channel.Release) (channel.ShareResult, error) {
	body := releaseRequest{orderKey: orderKeyOf(release.From, release.Number), Description: "分账完结"}
	r := request{path: c.sharingPath("/orders/unfreeze"), body: body, codes: sharingCodes, movesMoney: true}
	if c.config.Partner {
		r.path = c.sharingPath("/finish-order")
	}
	order, err := c.callOrder(ctx, r, body.orderKey)
	if wire.Refused(err) {
		if result, err := c.QueryRelease(ctx, release); channel.OutcomeOf(err) != channel.NotFound {
			return result, err
		}
	}
	if err != nil {
		return channel.ShareResult{}, err
	}
	return c.releaseResult(order)
}

// QueryRelease implements channel.Sharer.
func (c *Client) QueryRelease(ctx context.Context, release channel.Release) (channel.ShareResult, error) {
	order, err := c.queryOrder(ctx, orderKeyOf(release.From, release.Number))
	if channel.OutcomeOf(err) == channel.NotFound {
		empty, lookupErr := c.holdsNothing(ctx, release.From)
		if lookupErr == nil && empty {
			return channel.ShareResult{State: channel.Succeeded, Inferred: true}, nil
		}
		err = cmp.Or(lookupErr, err)
	}
	if err != nil {
		return channel.ShareResult{}, err
	}
	return c.releaseResult(order)
}

// releaseResult reads an order whose only line, if it has any, is the payee's.
func (c *Client) releaseResult(order sharingOrder) (channel.ShareResult, error) {
	result := channel.ShareResult{State: channel.Pending}
	if order.finished() {
		result.State = channel.Succeeded
	}
	for _, line := range order.Lines {
		// Under a share's number, WeChat answers with that share and releases nothing.
		if !line.isFor(merchantReceiver, cmp.Or(order.SubMerchant, c.config.MerchantID)) {
			return channel.ShareResult{}, wire.Unknown(channel.Mismatch, "%q is the number of a share", order.Number)
		}
		var err error
		if result, err = line.result(); err != nil {
			return channel.ShareResult{}, err
		}
	}
	result.ChannelNumber = order.ChannelNumber
	return result, nil
}
