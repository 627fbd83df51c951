package wechat

import (
	"cmp"
	"context"
	"errors"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

type releaseRequest struct {
	shareOrderKey
	Description string `json:"description"`
}

// Release implements channel.Sharer. After a refusal it queries, because
// an earlier call may have made the release, or nothing may be held any more.
func (c *Client) Release(ctx context.Context, release channel.Release) (channel.ShareResult, error) {
	body := releaseRequest{shareOrderKey: shareOrderKeyOf(release.From, release.Number), Description: "分账完结"}
	r := request{path: c.sharingPath("/orders/unfreeze"), body: body, codes: releaseCodes, movesMoney: true}
	if c.config.Partner {
		r.path = c.sharingPath("/finish-order")
	}
	order, err := c.callShareOrder(ctx, r, body.shareOrderKey)
	if wire.Refused(err) {
		result, queryErr := c.QueryRelease(ctx, release)
		if channel.OutcomeOf(queryErr) != channel.NotFound {
			return result, queryErr
		}
	}
	if err != nil {
		return channel.ShareResult{}, err
	}
	return c.releaseResult(order)
}

// QueryRelease implements channel.Sharer. If WeChat has no record, or will not
// show it to a penalised payee, what the payment still holds tells how things stand.
func (c *Client) QueryRelease(ctx context.Context, release channel.Release) (channel.ShareResult, error) {
	order, err := c.queryShareOrder(ctx, shareOrderKeyOf(release.From, release.Number))
	if channel.OutcomeOf(err) == channel.NotFound || lacksRight(err) {
		empty, lookupErr := c.holdsNothing(ctx, release.From)
		if lookupErr != nil {
			return channel.ShareResult{}, lookupErr
		}
		if empty {
			return channel.ShareResult{State: channel.Succeeded, Inferred: true, Unconfirmed: lacksRight(err)}, nil
		}
	}
	if err != nil {
		return channel.ShareResult{}, err
	}
	return c.releaseResult(order)
}

// lacksRight reports whether WeChat refused a call because the payee may not share. It releases for such a payee all the same.
func lacksRight(err error) bool {
	refusal, ok := errors.AsType[*channel.Error](err)
	return ok && refusal.Code == "NO_AUTH"
}

// releaseResult reads the share order of a release. Its only line, if it has any, is the payee's.
func (c *Client) releaseResult(order shareOrder) (channel.ShareResult, error) {
	result := channel.ShareResult{State: channel.Pending}
	if order.finished() {
		result.State = channel.Succeeded
	}
	for _, line := range order.Lines {
		// Under a share's number, WeChat answers with that share and releases nothing.
		if !line.isFor(merchantReceiver, cmp.Or(order.SubMerchant, c.config.MerchantID)) {
			return channel.ShareResult{}, wire.NumberOfShare(order.Number)
		}
		var err error
		result, err = line.result()
		if err != nil {
			return channel.ShareResult{}, err
		}
	}
	result.ChannelNumber = order.ChannelNumber
	return result, nil
}
