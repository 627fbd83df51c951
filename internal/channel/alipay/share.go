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

// royalty is a share on its way to a receiver, or back from one.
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

// Share implements channel.Sharer. Only a query gives the receipt, so one follows; if it fails, the share is Pending.
func (c *Client) Share(ctx context.Context, share channel.Share) (channel.ShareResult, error) {
	if err := c.config.CheckReceiver(share.Receiver); err != nil {
		return channel.ShareResult{}, wire.Unsendable("the receiver's %v", err)
	}
	if share.Amount <= 0 {
		return channel.ShareResult{}, wire.Unsendable("the amount must be positive")
	}
	to := receiverOf(share.Receiver)
	_, err := c.settle(ctx, settleRequest{
		settleKey: settleKey{Number: share.Number, Payment: share.From.ChannelNumber},
		Shares: []royalty{{
			Kind: plainRoyalty, ToType: to.Type, To: to.Account, ToName: to.Name,
			Amount: yuan(share.Amount), Description: fit(share.Description, maxShareDescription),
		}},
	})
	if err != nil {
		return c.failedShare(ctx, share, err)
	}
	if result, err := c.QueryShare(ctx, share); err == nil {
		return result, nil
	}
	return channel.ShareResult{State: channel.Pending}, nil
}

// failedShare finds out whether a share came too late. An earlier call under its number may have been in time.
func (c *Client) failedShare(ctx context.Context, share channel.Share, refusal error) (channel.ShareResult, error) {
	if err := c.unlessOver(ctx, share.From, refusal); err != nil {
		return channel.ShareResult{}, err
	}
	if result, err := c.QueryShare(ctx, share); channel.OutcomeOf(err) != channel.NotFound {
		return result, err
	}
	return wire.TooLate(refusal), nil
}

// QueryShare implements channel.Sharer.
func (c *Client) QueryShare(ctx context.Context, share channel.Share) (channel.ShareResult, error) {
	lines, err := c.querySettlement(ctx, settleKey{Number: share.Number, Payment: share.From.ChannelNumber})
	if err != nil {
		return channel.ShareResult{}, err
	}
	to := receiverOf(share.Receiver)
	i := slices.IndexFunc(lines, func(l settleLine) bool { return l.pays(to) })
	if i < 0 || lines[i].Amount != yuan(share.Amount) {
		return channel.ShareResult{}, wire.Unknown(channel.Mismatch, "share %q is for another receiver or amount", share.Number)
	}
	return lines[i].result()
}

func (l settleLine) pays(to receiver) bool {
	return l.Operation == plainRoyalty && (l.OpenID == to.Account || l.Account == to.Account && (l.Type == to.Type || l.Type == ""))
}

// Release implements channel.Sharer.
func (c *Client) Release(ctx context.Context, release channel.Release) (channel.ShareResult, error) {
	content := settleRequest{settleKey: settleKey{Number: release.Number, Payment: release.From.ChannelNumber}}
	content.Extension.Finish = "true"
	number, err := c.settle(ctx, content)
	if err := c.unlessOver(ctx, release.From, err); err != nil {
		return channel.ShareResult{}, err
	}
	return channel.ShareResult{State: channel.Succeeded, ChannelNumber: number}, nil
}

// QueryRelease implements channel.Sharer. A release that found nothing held left no record: it is NotFound, and succeeds when sent again.
func (c *Client) QueryRelease(ctx context.Context, release channel.Release) (channel.ShareResult, error) {
	lines, err := c.querySettlement(ctx, settleKey{Number: release.Number, Payment: release.From.ChannelNumber})
	switch {
	case err != nil:
		return channel.ShareResult{}, err
	case slices.ContainsFunc(lines, func(l settleLine) bool { return l.Operation == plainRoyalty }):
		return channel.ShareResult{}, wire.Unknown(channel.Mismatch, "%q is the number of a share", release.Number)
	case len(lines) > 0:
		return lines[0].result()
	}
	return channel.ShareResult{State: channel.Succeeded}, nil
}
