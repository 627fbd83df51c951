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

// shareRequest leaves the rest held, so that a failed share can be tried again.
// Of two names for a field, the second is 收付通's.
type shareRequest struct {
	orderKey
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
	body := shareRequest{orderKey: orderKeyOf(share.From, share.Number), AppID: c.config.AppID}
	line := shareLine{
		Type:        receiverTypes[share.Receiver.Type],
		Amount:      share.Amount,
		Description: cmp.Or(wire.FitBytes(share.Description, maxShareDescription), defaultShareDescription),
	}
	if c.config.Partner {
		line.ReceiverAccount, line.ReceiverName, body.Finish = share.Receiver.Account, encryptedName, new(false)
	} else {
		line.Account, line.Name, body.Unfreeze = share.Receiver.Account, encryptedName, new(false)
	}
	body.Lines = []shareLine{line}
	return body
}

// Share implements channel.Sharer. WeChat sends no notice of how it ends: only a query tells.
func (c *Client) Share(ctx context.Context, share channel.Share) (channel.ShareResult, error) {
	if err := c.config.CheckReceiver(share.Receiver); err != nil {
		return channel.ShareResult{}, wire.Unsendable("the receiver's %v", err)
	}
	if !positive(share.Amount) {
		return channel.ShareResult{}, wire.Unsendable("the amount must be positive")
	}
	name, serial, err := c.encryptName(ctx, share.Receiver.Name)
	if err != nil {
		return channel.ShareResult{}, err
	}
	body := c.shareRequest(share, name)
	r := request{path: c.sharingPath("/orders"), body: body, serial: serial, codes: sharingCodes, movesMoney: true}
	order, err := c.callOrder(ctx, r, body.orderKey)
	if wire.Refused(err) {
		return c.refusedShare(ctx, share, err)
	}
	if err != nil {
		return channel.ShareResult{}, err
	}
	return order.answerToShare(share)
}

// refusedShare finds out whether a share came too late. An earlier call under its number may be what emptied the payment.
func (c *Client) refusedShare(ctx context.Context, share channel.Share, refusal error) (channel.ShareResult, error) {
	empty, err := c.holdsNothing(ctx, share.From)
	if err != nil || !empty {
		return channel.ShareResult{}, cmp.Or(err, refusal)
	}
	if result, err := c.QueryShare(ctx, share); channel.OutcomeOf(err) != channel.NotFound {
		return result, err
	}
	return wire.TooLate(refusal), nil
}

// QueryShare implements channel.Sharer.
func (c *Client) QueryShare(ctx context.Context, share channel.Share) (channel.ShareResult, error) {
	order, err := c.queryOrder(ctx, orderKeyOf(share.From, share.Number))
	if err != nil {
		return channel.ShareResult{}, err
	}
	return order.answerToShare(share)
}

// answerToShare goes by the receiver's own line: a finished order may have failed, and may list the payee too.
func (o sharingOrder) answerToShare(share channel.Share) (channel.ShareResult, error) {
	if len(o.Lines) == 0 && !o.finished() {
		return channel.ShareResult{State: channel.Pending}, nil
	}
	i := slices.IndexFunc(o.Lines, func(l orderLine) bool { return l.isFor(receiverTypes[share.Receiver.Type], share.Receiver.Account) })
	if i < 0 || o.Lines[i].Amount != share.Amount {
		return channel.ShareResult{}, wire.Unknown(channel.Mismatch, "share %q is for another receiver or amount", share.Number)
	}
	return o.Lines[i].result()
}
