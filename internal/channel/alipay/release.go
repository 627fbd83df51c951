package alipay

import (
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// Release implements channel.Sharer.
func (c *Client) Release(ctx context.Context, release channel.Release) (channel.ShareResult, error) {
	content := shareOrderRequest{shareOrderKey: shareOrderKey{Number: release.Number, Payment: release.From.ChannelNumber}}
	content.Extension.Finish = "true"
	number, callErr := c.sendShareOrder(ctx, content, releaseCodes)
	if callErr != nil {
		// A release of a payment that holds nothing has nothing left to do, so it counts as done.
		if err := c.ignoreRefusalIfNothingHeld(ctx, release.From, callErr); err != nil {
			return channel.ShareResult{}, err
		}
	}
	return channel.ShareResult{State: channel.Succeeded, ChannelNumber: number}, nil
}

// QueryRelease implements channel.Sharer. Alipay documents no line for a release, so its reply may look
// the same whether or not it had the release. Only the amount that it still holds tells which.
func (c *Client) QueryRelease(ctx context.Context, release channel.Release) (channel.ShareResult, error) {
	record, err := c.queryShareOrder(ctx, shareOrderKey{Number: release.Number, Payment: release.From.ChannelNumber}, shareQueryCodes)
	if err != nil && channel.OutcomeOf(err) != channel.NotFound {
		return channel.ShareResult{}, err
	}
	if slices.ContainsFunc(record.Lines, func(l shareOrderLine) bool { return l.Operation == plainRoyalty }) {
		return channel.ShareResult{}, wire.NumberOfShare(release.Number)
	}
	if len(record.Lines) > 0 {
		return record.Lines[0].result()
	}

	held, err := c.QueryHeld(ctx, release.From)
	outcome := channel.OutcomeOf(err)
	switch {
	case outcome == channel.Rejected, outcome == channel.Misconfigured:
		// Alipay will not say what it holds, so only the answer to another send can tell.
		return channel.ShareResult{}, errNoShareOrder
	case err != nil:
		return channel.ShareResult{}, err
	case held > 0:
		return channel.ShareResult{}, errNoShareOrder
	}
	return channel.ShareResult{State: channel.Succeeded, Inferred: record.AcceptedAt == ""}, nil
}
