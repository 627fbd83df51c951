package alipay

import (
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const (
	maxShareDescription = 256
	plainRoyalty        = "transfer"
)

// royalty is Alipay's term for a share (分账) on its way to a receiver, or back from one.
type royalty struct {
	Kind        string `json:"royalty_type"`
	ToType      string `json:"trans_in_type,omitempty"`
	To          string `json:"trans_in,omitempty"`
	ToName      string `json:"trans_in_name,omitempty"`
	FromType    string `json:"trans_out_type,omitempty"`
	From        string `json:"trans_out,omitempty"`
	Amount      yuan   `json:"amount"`
	Description string `json:"desc,omitempty"`
}

// Share implements channel.Sharer. Only a query gives the share's receipt, so a query
// follows the call. If that query fails, the share is reported as Pending.
func (c *Client) Share(ctx context.Context, share channel.Share) (channel.ShareResult, error) {
	if err := c.config.CheckReceiver(share.Receiver); err != nil {
		return channel.ShareResult{}, wire.Unsendable("the receiver's %v", err)
	}
	if share.Amount <= 0 {
		return channel.ShareResult{}, wire.Unsendable("the amount must be positive")
	}
	to := receiverOf(share.Receiver)
	content := shareOrderRequest{
		shareOrderKey: shareOrderKey{Number: share.Number, Payment: share.From.ChannelNumber},
		Shares: []royalty{{
			Kind:        plainRoyalty,
			ToType:      to.Type,
			To:          to.Account,
			ToName:      to.Name,
			Amount:      yuan(share.Amount),
			Description: fitText(share.Description, maxShareDescription),
		}},
	}
	_, err := c.sendShareOrder(ctx, content)
	if err != nil {
		return c.resolveShareError(ctx, share, err)
	}
	if result, err := c.QueryShare(ctx, share); err == nil {
		return result, nil
	}
	return channel.ShareResult{State: channel.Pending}, nil
}

// resolveShareError handles the error of a share's call. If the payment holds nothing any more, the share came
// too late, unless an earlier call under its number was in time. A query tells which.
func (c *Client) resolveShareError(ctx context.Context, share channel.Share, callErr error) (channel.ShareResult, error) {
	if err := c.ignoreRefusalIfNothingHeld(ctx, share.From, callErr); err != nil {
		return channel.ShareResult{}, err
	}
	result, err := c.QueryShare(ctx, share)
	if channel.OutcomeOf(err) != channel.NotFound {
		return result, err
	}
	return wire.TooLate(callErr), nil
}

// QueryShare implements channel.Sharer.
func (c *Client) QueryShare(ctx context.Context, share channel.Share) (channel.ShareResult, error) {
	lines, err := c.queryShareOrder(ctx, shareOrderKey{Number: share.Number, Payment: share.From.ChannelNumber})
	if err != nil {
		return channel.ShareResult{}, err
	}
	to := receiverOf(share.Receiver)
	i := slices.IndexFunc(lines, func(l shareOrderLine) bool { return l.pays(to) })
	if i < 0 || lines[i].Amount != yuan(share.Amount) {
		return channel.ShareResult{}, wire.Unknown(channel.Mismatch, "share %q is for another receiver or amount", share.Number)
	}
	return lines[i].result()
}

// pays reports whether the line is a share for the receiver.
func (l shareOrderLine) pays(to receiver) bool {
	if l.Operation != plainRoyalty {
		return false
	}
	if l.OpenID == to.Account {
		return true
	}
	typeFits := l.Type == to.Type || l.Type == ""
	return l.Account == to.Account && typeFits
}

// Release implements channel.Sharer.
func (c *Client) Release(ctx context.Context, release channel.Release) (channel.ShareResult, error) {
	content := shareOrderRequest{shareOrderKey: shareOrderKey{Number: release.Number, Payment: release.From.ChannelNumber}}
	content.Extension.Finish = "true"
	number, callErr := c.sendShareOrder(ctx, content)
	if callErr != nil {
		// A release of a payment that holds nothing has nothing left to do, so it counts as done.
		if err := c.ignoreRefusalIfNothingHeld(ctx, release.From, callErr); err != nil {
			return channel.ShareResult{}, err
		}
	}
	return channel.ShareResult{State: channel.Succeeded, ChannelNumber: number}, nil
}

// QueryRelease implements channel.Sharer. A release that found nothing held leaves no
// record at Alipay. It is reported as NotFound, and succeeds when it is sent again.
func (c *Client) QueryRelease(ctx context.Context, release channel.Release) (channel.ShareResult, error) {
	lines, err := c.queryShareOrder(ctx, shareOrderKey{Number: release.Number, Payment: release.From.ChannelNumber})
	if err != nil {
		return channel.ShareResult{}, err
	}
	switch {
	case slices.ContainsFunc(lines, func(l shareOrderLine) bool { return l.Operation == plainRoyalty }):
		return channel.ShareResult{}, wire.Unknown(channel.Mismatch, "%q is the number of a share", release.Number)
	case len(lines) > 0:
		return lines[0].result()
	}
	return channel.ShareResult{State: channel.Succeeded}, nil
}
