package alipay

import (
	"cmp"
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

// miniProgramBuyer names the mini-program (小程序) of a payment and, in one of three ways, the only buyer who can pay it.
type miniProgramBuyer struct {
	MiniAppID     string `json:"op_app_id,omitempty"`
	UserID        string `json:"buyer_id,omitempty"`
	OpenID        string `json:"buyer_open_id,omitempty"`    // under the app that makes the call
	MiniAppOpenID string `json:"op_buyer_open_id,omitempty"` // under the mini-program, if that is another app
}

func (c *Client) checkMiniProgramPayment(payment channel.Payment) error {
	if payment.AppID != "" && !c.PaysInApp(payment.AppID, "") {
		return wire.Unsendable(foreignMiniProgram.With(reason.Quoted(payment.AppID)))
	}
	kind := identityType(payment.OpenID)
	if kind != byUserID && kind != byOpenID {
		return wire.Unsendable(needsPayer.With())
	}
	return nil
}

func (c *Client) miniProgramBuyerOf(payment channel.Payment) miniProgramBuyer {
	buyer := miniProgramBuyer{MiniAppID: cmp.Or(payment.AppID, c.config.MiniAppIDs[0])}
	switch {
	case identityType(payment.OpenID) == byUserID:
		buyer.UserID = payment.OpenID
	case buyer.MiniAppID == c.config.AppID:
		buyer.OpenID = payment.OpenID
	default:
		buyer.MiniAppOpenID = payment.OpenID
	}
	return buyer
}

// createTrade asks Alipay for the number that a mini-program passes to my.tradePay.
func (c *Client) createTrade(ctx context.Context, r request, number string) (channel.Checkout, error) {
	var created struct {
		Number        string `json:"out_trade_no"`
		ChannelNumber string `json:"trade_no"`
	}
	if err := c.call(ctx, r, &created); err != nil {
		return channel.Checkout{}, err
	}
	if err := wire.Expect("out_trade_no", created.Number, number); err != nil {
		return channel.Checkout{}, err
	}
	if created.ChannelNumber == "" {
		return channel.Checkout{}, wire.Lacks("trade_no")
	}
	return channel.Checkout{TradeNo: created.ChannelNumber}, nil
}
