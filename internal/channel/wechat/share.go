package wechat

import (
	"cmp"
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const (
	maxShareDescription     = 80
	defaultShareDescription = "分账"
)

// shareRequest asks for one share. It leaves the rest held, so that a failed share can be tried
// again. Where two fields mean the same, a direct merchant uses the first and 收付通 the second.
type shareRequest struct {
	shareOrderKey
	AppID    string      `json:"appid"`
	Lines    []shareLine `json:"receivers"`
	Unfreeze *bool       `json:"unfreeze_unsplit,omitempty"`
	Finish   *bool       `json:"finish,omitempty"`
}

type shareLine struct {
	Type            string    `json:"type"`
	Account         string    `json:"account,omitempty"`
	ReceiverAccount string    `json:"receiver_account,omitempty"`
	Name            string    `json:"name,omitempty"`
	ReceiverName    string    `json:"receiver_name,omitempty"`
	Amount          money.Fen `json:"amount"`
	Description     string    `json:"description"`
}

func (c *Client) shareRequest(share channel.Share, encryptedName string) shareRequest {
	body := shareRequest{shareOrderKey: shareOrderKeyOf(share.From, share.Number), AppID: c.config.AppID}
	line := shareLine{
		Type:        receiverTypes[share.Receiver.Type],
		Amount:      share.Amount,
		Description: cmp.Or(wire.FitBytes(share.Description, maxShareDescription), defaultShareDescription),
	}
	if c.config.Partner {
		line.ReceiverAccount = share.Receiver.Account
		line.ReceiverName = encryptedName
		body.Finish = new(false)
	} else {
		line.Account = share.Receiver.Account
		line.Name = encryptedName
		body.Unfreeze = new(false)
	}
	body.Lines = []shareLine{line}
	return body
}

// Share implements channel.Sharer. WeChat sends no callback for a share, so only a query tells how it ended.
func (c *Client) Share(ctx context.Context, share channel.Share) (channel.ShareResult, error) {
	if err := c.config.CheckReceiver(share.Receiver); err != nil {
		return channel.ShareResult{}, wire.Unsendable("the receiver's %v", err)
	}
	if !validAmount(share.Amount) {
		return channel.ShareResult{}, wire.Unsendable("the amount must be positive")
	}
	name, serial, err := c.encryptName(ctx, share.Receiver.Name)
	if err != nil {
		return channel.ShareResult{}, err
	}
	body := c.shareRequest(share, name)
	r := request{path: c.sharingPath("/orders"), body: body, serial: serial, codes: sharingCodes, movesMoney: true}
	order, err := c.callShareOrder(ctx, r, body.shareOrderKey)
	if wire.Refused(err) {
		return c.refusedShare(ctx, share, err)
	}
	if err != nil {
		return channel.ShareResult{}, err
	}
	return order.answerToShare(share)
}

// refusedShare handles WeChat's refusal of a share. If the payment holds nothing any more, the share came too
// late, unless an earlier call under its number is what emptied the payment. A query tells which.
func (c *Client) refusedShare(ctx context.Context, share channel.Share, refusal error) (channel.ShareResult, error) {
	empty, err := c.holdsNothing(ctx, share.From)
	if err != nil {
		return channel.ShareResult{}, err
	}
	if !empty {
		return channel.ShareResult{}, refusal
	}
	result, err := c.QueryShare(ctx, share)
	if channel.OutcomeOf(err) != channel.NotFound {
		return result, err
	}
	return wire.TooLate(refusal), nil
}

// QueryShare implements channel.Sharer.
func (c *Client) QueryShare(ctx context.Context, share channel.Share) (channel.ShareResult, error) {
	order, err := c.queryShareOrder(ctx, shareOrderKeyOf(share.From, share.Number))
	if err != nil {
		return channel.ShareResult{}, err
	}
	return order.answerToShare(share)
}

// answerToShare takes a share's result from its receiver's own line. The order's state is
// not enough: a finished order may have failed, and it may list the payee too.
func (o shareOrder) answerToShare(share channel.Share) (channel.ShareResult, error) {
	if len(o.Lines) == 0 && !o.finished() {
		return channel.ShareResult{State: channel.Pending}, nil
	}
	receiverType := receiverTypes[share.Receiver.Type]
	i := slices.IndexFunc(o.Lines, func(l shareOrderLine) bool { return l.isFor(receiverType, share.Receiver.Account) })
	if i < 0 || o.Lines[i].Amount != share.Amount {
		return channel.ShareResult{}, wire.Unknown(channel.Mismatch, "share %q is for another receiver or amount", share.Number)
	}
	return o.Lines[i].result()
}
