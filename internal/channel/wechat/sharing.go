package wechat

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const day = 24 * time.Hour

var (
	sharingCodes = outcomes{
		"NOT_ENOUGH": channel.Rejected, // of what is held, which no top-up changes
		// Here it is the payment that is missing.
		"RESOURCE_NOT_EXISTS": channel.Rejected,
		"ORDER_NOT_EXIST":     channel.Rejected,
	}
	sharingQueryCodes = outcomes{"RESOURCE_NOT_EXISTS": channel.NotFound}

	// notYetWords mark a payment that is too young, unsettled or awaiting its buyer's receipt,
	// and calls that came too close together. WeChat documents these by their words alone.
	notYetWords = []string{"处理中", "稍后重试", "频率过高", "确认收货", "未结算"}

	// transientFailures are no fault of the receiver's account: the payee's right to share is suspended,
	// the payee's account is restricted, or the receiver has had this period's limit.
	transientFailures = []string{"NO_AUTH", "PAYER_ACCOUNT_ABNORMAL", "RECEIVER_RECEIPT_LIMIT"}
)

func saysNotYet(message string) bool {
	return slices.ContainsFunc(notYetWords, func(words string) bool { return strings.Contains(message, words) })
}

// SharingRules implements channel.Sharer. They are the same for every method.
func (c *Client) SharingRules(channel.Method) channel.SharingRules {
	rules := channel.SharingRules{
		Cap: c.config.ShareCap, HeldFor: 30 * day, FirstCallAfter: time.Minute, CallGap: time.Second,
		ReturnsFor: 180 * day, RefundsFee: true, RefundsWithinHeld: true,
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

// orderKey names a sharing order (分账单), which is what both a share and a release are.
type orderKey struct {
	SubMerchant string `json:"sub_mchid,omitempty"`
	Payment     string `json:"transaction_id"`
	Number      string `json:"out_order_no"`
}

func orderKeyOf(from channel.SharedPayment, number string) orderKey {
	return orderKey{SubMerchant: from.SubMerchant, Payment: from.ChannelNumber, Number: number}
}

// sharingOrder is a sharing order, as replies tell it. Of two names for a field, the second is 收付通's.
type sharingOrder struct {
	orderKey
	ChannelNumber string      `json:"order_id"`
	State         string      `json:"state"`
	Status        string      `json:"status"`
	Lines         []orderLine `json:"receivers"`
}

type orderLine struct {
	Type            string    `json:"type"`
	Account         string    `json:"account"`
	ReceiverAccount string    `json:"receiver_account"`
	Amount          money.Fen `json:"amount"`
	Result          string    `json:"result"`
	FailReason      string    `json:"fail_reason"`
	ChannelNumber   string    `json:"detail_id"`
}

func (o sharingOrder) finished() bool { return cmp.Or(o.State, o.Status) == "FINISHED" }

func (l orderLine) isFor(kind, account string) bool {
	return l.Type == kind && cmp.Or(l.Account, l.ReceiverAccount) == account
}

func (l orderLine) result() (channel.ShareResult, error) {
	switch l.Result {
	case "PENDING":
		return channel.ShareResult{State: channel.Pending, ChannelNumber: l.ChannelNumber}, nil
	case "SUCCESS":
		return channel.ShareResult{State: channel.Succeeded, ChannelNumber: l.ChannelNumber}, nil
	case "CLOSED":
		reason := cmp.Or(wire.Clean(l.FailReason), l.Result)
		return channel.ShareResult{
			State: channel.Failed, ChannelNumber: l.ChannelNumber, Reason: reason,
			ForGood: reason == "RECEIVER_HIGH_RISK", Transient: slices.Contains(transientFailures, reason),
		}, nil
	}
	return channel.ShareResult{}, wire.Malformed("a receiver has the result %q", l.Result)
}

func (c *Client) callOrder(ctx context.Context, r request, key orderKey) (sharingOrder, error) {
	if err := c.checkSubMerchant(key.SubMerchant); err != nil {
		return sharingOrder{}, err
	}
	if key.Payment == "" || key.Number == "" {
		return sharingOrder{}, wire.Unsendable("sharing needs a number of its own, and WeChat's number for the payment")
	}
	r.sharing = true
	var order sharingOrder
	if err := c.call(ctx, r, &order); err != nil {
		return sharingOrder{}, err
	}
	return order, cmp.Or(
		wire.Expect("out_order_no", order.Number, key.Number),
		wire.Expect("transaction_id", order.Payment, key.Payment),
		wire.ExpectIfGiven("sub_mchid", order.SubMerchant, cmp.Or(key.SubMerchant, c.config.MerchantID)),
	)
}

func (c *Client) queryOrder(ctx context.Context, key orderKey) (sharingOrder, error) {
	r := request{path: c.sharingPath("/orders"), query: url.Values{"transaction_id": {key.Payment}}, codes: sharingQueryCodes}
	if c.config.Partner {
		r.query.Set("sub_mchid", key.SubMerchant)
		r.query.Set("out_order_no", key.Number)
	} else {
		r.path += "/" + url.PathEscape(key.Number)
	}
	return c.callOrder(ctx, r, key)
}

// holdsNothing is true if WeChat says so. Its refusals do not tell "too little" from "nothing".
func (c *Client) holdsNothing(ctx context.Context, from channel.SharedPayment) (bool, error) {
	collection := "/transactions/"
	if c.config.Partner {
		collection = "/orders/"
	}
	var left struct {
		Payment string     `json:"transaction_id"`
		Amount  *money.Fen `json:"unsplit_amount"`
	}
	err := c.call(ctx, request{path: c.sharingPath(collection + url.PathEscape(from.ChannelNumber) + "/amounts"), codes: sharingCodes, sharing: true}, &left)
	switch {
	case channel.OutcomeOf(err) == channel.Rejected: // not a shared payment, or not settled yet
		return false, nil
	case err != nil:
		return false, err
	case left.Amount == nil:
		return false, wire.Malformed("the reply has no unsplit_amount")
	}
	return *left.Amount == 0, wire.Expect("transaction_id", left.Payment, from.ChannelNumber)
}
