package alipay

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// receiverTypes gives the names that the sharing calls use for the kinds of account. Merchants and people have the same kinds.
var receiverTypes = map[string]string{byUserID: "userId", byLogin: "loginName", byOpenID: "openId"}

type bindRequest struct {
	Number    string     `json:"out_request_no"`
	Receivers []receiver `json:"receiver_list"`
}

type receiver struct {
	Type    string `json:"type"`
	Account string `json:"account"`
	Name    string `json:"name,omitempty"`
}

func receiverOf(r channel.Receiver) receiver {
	return receiver{Type: receiverTypes[identityType(r.Account)], Account: r.Account, Name: strings.TrimSpace(r.Name)}
}

// CheckReceiver says why Alipay would refuse a receiver, as a *fault.Error that names the field.
func (c Config) CheckReceiver(r channel.Receiver) error {
	to := receiverOf(r)
	switch {
	case to.Type == "":
		return fault.BadField("account", notAnAccount.With())
	case to.Type == receiverTypes[byLogin] && to.Name == "":
		return fault.BadField("name", loginNeedsName.With())
	}
	return nil
}

// NeedsAdding implements channel.Sharer. Alipay wants every receiver bound.
func (c *Client) NeedsAdding(channel.Receiver) bool { return true }

// AddReceiver implements channel.Sharer.
func (c *Client) AddReceiver(ctx context.Context, _ channel.SharedPayment, r channel.Receiver) error {
	if err := c.config.CheckReceiver(r); err != nil {
		return wire.BadReceiver(err)
	}
	return c.changeRelation(ctx, request{method: "alipay.trade.royalty.relation.bind", codes: bindCodes, failsShare: true}, r)
}

// RemoveReceiver implements channel.Sharer.
func (c *Client) RemoveReceiver(ctx context.Context, _ channel.SharedPayment, r channel.Receiver) error {
	err := c.changeRelation(ctx, request{method: "alipay.trade.royalty.relation.unbind", codes: unbindCodes}, r)
	if channel.OutcomeOf(err) == channel.NotFound {
		return nil // an account that no longer exists is on no list
	}
	return err
}

func (c *Client) changeRelation(ctx context.Context, change request, r channel.Receiver) error {
	// The number is new each time. Under an old one, Alipay might repeat an old answer about a receiver that has since been removed.
	change.content = bindRequest{Number: rand.Text(), Receivers: []receiver{receiverOf(r)}}
	var answer struct {
		Result string `json:"result_code"`
	}
	if err := c.call(ctx, change, &answer); err != nil {
		return err
	}
	switch answer.Result {
	case "SUCCESS":
		return nil
	case "FAIL":
		return wire.Finding(channel.Rejected, answer.Result, receiverRefused.With())
	}
	return wire.UnknownValue("result_code", answer.Result)
}

// naming compares the ids that a line shows with a receiver's. Alipay does not promise to repeat the kind of id
// that it was sent: it may show a user id for a login, an openid for a user id, and a login with part of it hidden.
func naming(r channel.Receiver, shown ...string) wire.Naming {
	if slices.Contains(shown, r.Account) {
		return wire.NamesThem
	}
	kind := identityType(r.Account)
	sameKind := func(id string) bool { return identityType(id) == kind }
	if kind != byLogin && slices.ContainsFunc(shown, sameKind) {
		return wire.NamesAnother
	}
	return wire.CannotTell
}
