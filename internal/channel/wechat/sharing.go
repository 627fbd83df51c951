package wechat

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const day = 24 * time.Hour

// transientFailures are no fault of the receiver's account: the payee's right to share is suspended,
// the payee's account is restricted, or the receiver has reached this period's limit.
var transientFailures = []string{"NO_AUTH", "PAYER_ACCOUNT_ABNORMAL", "RECEIVER_RECEIPT_LIMIT"}

// SharingRules implements channel.Sharer. They are the same for every method.
func (c *Client) SharingRules(channel.Method) channel.SharingRules {
	rules := channel.SharingRules{
		Cap:               c.config.ShareCap,
		CapAfterRefunds:   true,
		ReceiversPerPayee: c.config.ServiceProvider,
		HeldFor:           30 * day,
		FirstCallAfter:    time.Minute,
		CallGap:           time.Second,
		ReturnsFor:        180 * day,
		MaxSubsidy:        c.config.maxSubsidy(),
		RefundsFee:        true,
		RefundsWithinHeld: true,
	}
	if c.config.Partner {
		rules.HeldFor = 180 * day
	}
	return rules
}

func (c *Client) sharingPath(rest string) string {
	if c.config.Partner {
		return "/v3/ecommerce/profitsharing" + rest
	}
	return "/v3/profitsharing" + rest
}

// shareOrderKey names a share order (分账单). Both a share and a release are one.
type shareOrderKey struct {
	SubMerchant string `json:"sub_mchid,omitempty"`
	Payment     string `json:"transaction_id"`
	Number      string `json:"out_order_no"`
}

func shareOrderKeyOf(from channel.SharedPayment, number string) shareOrderKey {
	return shareOrderKey{SubMerchant: from.SubMerchant, Payment: from.ChannelNumber, Number: number}
}

// shareOrder is WeChat's record of a share order. Here and in its lines, where two
// fields mean the same, 收付通 gets the second and everyone else the first.
type shareOrder struct {
	shareOrderKey
	ChannelNumber string           `json:"order_id"`
	State         string           `json:"state"`
	Status        string           `json:"status"`
	Lines         []shareOrderLine `json:"receivers"`
}

type shareOrderLine struct {
	Type            string    `json:"type"`
	Account         string    `json:"account"`
	ReceiverAccount string    `json:"receiver_account"`
	Amount          money.Fen `json:"amount"`
	Result          string    `json:"result"`
	FailReason      string    `json:"fail_reason"`
	ChannelNumber   string    `json:"detail_id"`
}

func (o shareOrder) finished() bool { return cmp.Or(o.State, o.Status) == "FINISHED" }

func (l shareOrderLine) isFor(kind, account string) bool {
	return l.Type == kind && cmp.Or(l.Account, l.ReceiverAccount) == account
}

func (l shareOrderLine) result() (channel.ShareResult, error) {
	switch l.Result {
	case "PENDING":
		return channel.ShareResult{State: channel.Pending, ChannelNumber: l.ChannelNumber}, nil
	case "SUCCESS":
		return channel.ShareResult{State: channel.Succeeded, ChannelNumber: l.ChannelNumber}, nil
	case "CLOSED":
		code := wire.Clean(l.FailReason)
		return channel.ShareResult{
			State:         channel.Failed,
			ChannelNumber: l.ChannelNumber,
			Reason:        wire.Failure(code, l.Result),
			Permanent:     code == "RECEIVER_HIGH_RISK",
			Transient:     slices.Contains(transientFailures, code),
		}, nil
	}
	return channel.ShareResult{}, wire.UnknownValue("result", l.Result)
}

// callShareOrder sends or queries a share order, and checks that the reply is about the order that key names.
func (c *Client) callShareOrder(ctx context.Context, r request, key shareOrderKey) (shareOrder, error) {
	if err := c.checkSubMerchant(key.SubMerchant); err != nil {
		return shareOrder{}, err
	}
	if key.Payment == "" || key.Number == "" {
		return shareOrder{}, wire.Unsendable(wire.LacksNumber.With())
	}
	var order shareOrder
	if err := c.call(ctx, r, &order); err != nil {
		return shareOrder{}, err
	}
	return order, cmp.Or(
		wire.Expect("out_order_no", order.Number, key.Number),
		wire.Expect("transaction_id", order.Payment, key.Payment),
		wire.ExpectIfGiven("sub_mchid", order.SubMerchant, cmp.Or(key.SubMerchant, c.config.MerchantID)),
	)
}

func (c *Client) queryShareOrder(ctx context.Context, key shareOrderKey) (shareOrder, error) {
	r := request{path: c.sharingPath("/orders"), query: url.Values{"transaction_id": {key.Payment}}, codes: shareQueryCodes}
	if c.config.hasSubMerchants() {
		r.query.Set("sub_mchid", key.SubMerchant)
	}
	if c.config.Partner {
		r.query.Set("out_order_no", key.Number)
	} else {
		r.path += "/" + url.PathEscape(key.Number)
	}
	return c.callShareOrder(ctx, r, key)
}
