package wechat

import (
	"cmp"
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

const (
	subsidiesPath = "/v3/ecommerce/subsidies"

	maxSubsidy money.Fen = 5000_00
)

// maxSubsidy is 0 for a direct merchant and for a service provider: only 收付通 has subsidies (补差).
func (c Config) maxSubsidy() money.Fen {
	if c.Partner {
		return maxSubsidy
	}
	return 0
}

// subsidizedPayment names the payment in every request and reply about a subsidy.
type subsidizedPayment struct {
	SubMerchant string `json:"sub_mchid"`
	Payment     string `json:"transaction_id"`
}

func subsidizedPaymentOf(from channel.SharedPayment) subsidizedPayment {
	return subsidizedPayment{SubMerchant: from.SubMerchant, Payment: from.ChannelNumber}
}

func (p subsidizedPayment) expect(from channel.SharedPayment) error {
	return cmp.Or(
		wire.Expect("transaction_id", p.Payment, from.ChannelNumber),
		wire.Expect("sub_mchid", p.SubMerchant, from.SubMerchant),
	)
}

func (c *Client) checkSubsidized(from channel.SharedPayment) error {
	if c.config.maxSubsidy() == 0 {
		return wire.Unsendable(subsidiesNeedPlatform.With())
	}
	if from.ChannelNumber == "" {
		return wire.Unsendable(wire.LacksNumber.With())
	}
	return c.checkSubMerchant(from.SubMerchant)
}

type subsidyRequest struct {
	subsidizedPayment
	Number      string    `json:"out_subsidy_no"`
	Amount      money.Fen `json:"amount"`
	Description string    `json:"description"`
}

type subsidyRecord struct {
	subsidizedPayment
	Number        string     `json:"out_subsidy_no"` // optional in a reply, as is the amount
	Amount        *money.Fen `json:"amount"`
	ChannelNumber string     `json:"subsidy_id"`
	Result        string     `json:"result"`
}

// Subsidize implements channel.Sharer.
func (c *Client) Subsidize(ctx context.Context, subsidy channel.Subsidy) (channel.ShareResult, error) {
	if err := c.checkSubsidized(subsidy.From); err != nil {
		return channel.ShareResult{}, err
	}
	if subsidy.Number == "" || subsidy.Amount <= 0 || subsidy.Amount > maxSubsidy {
		return channel.ShareResult{}, wire.Unsendable(badSubsidy.With(reason.Yuan(maxSubsidy)))
	}
	body := subsidyRequest{
		subsidizedPayment: subsidizedPaymentOf(subsidy.From),
		Number:            subsidy.Number,
		Amount:            subsidy.Amount,
		Description:       "平台补差",
	}
	var record subsidyRecord
	r := request{path: subsidiesPath + "/create", body: body, codes: subsidyCodes, movesMoney: true}
	if err := c.call(ctx, r, &record); err != nil {
		return channel.ShareResult{}, err
	}
	if err := record.expectSubsidy(subsidy); err != nil {
		return channel.ShareResult{}, err
	}
	return record.result()
}

func (r subsidyRecord) expectSubsidy(subsidy channel.Subsidy) error {
	err := cmp.Or(r.expect(subsidy.From), wire.ExpectIfGiven("out_subsidy_no", r.Number, subsidy.Number))
	if err != nil {
		return err
	}
	if r.Amount == nil {
		return nil
	}
	return wire.Expect("amount", r.Amount.Yuan(), subsidy.Amount.Yuan())
}

func (r subsidyRecord) result() (channel.ShareResult, error) {
	switch r.Result {
	case "SUCCESS":
		if r.ChannelNumber == "" {
			return channel.ShareResult{}, wire.Lacks("subsidy_id")
		}
		return channel.ShareResult{State: channel.Succeeded, ChannelNumber: r.ChannelNumber}, nil
	case "FAIL", "REFUND":
		// FAIL becomes REFUND once WeChat has put the money back. After either, it asks for a new number.
		return channel.ShareResult{State: channel.Failed, ChannelNumber: r.ChannelNumber, Reason: wire.Failure("", r.Result), Transient: true}, nil
	}
	return channel.ShareResult{}, wire.UnknownValue("result", r.Result)
}

type subsidyCancelRequest struct {
	subsidizedPayment
	Description string `json:"description"`
}

// CancelSubsidy implements channel.Sharer.
func (c *Client) CancelSubsidy(ctx context.Context, from channel.SharedPayment) (channel.ShareResult, error) {
	if err := c.checkSubsidized(from); err != nil {
		return channel.ShareResult{}, err
	}
	body := subsidyCancelRequest{subsidizedPayment: subsidizedPaymentOf(from), Description: "订单退款"}
	var record struct {
		subsidizedPayment
		Result string `json:"result"`
	}
	r := request{path: subsidiesPath + "/cancel", body: body, codes: subsidyCancelCodes, movesMoney: true}
	if err := c.call(ctx, r, &record); err != nil {
		return channel.ShareResult{}, err
	}
	if err := record.expect(from); err != nil {
		return channel.ShareResult{}, err
	}
	if record.Result != "SUCCESS" {
		// WeChat's guide counts any other result as a fault of its own system.
		return channel.ShareResult{}, wire.Unknown("CANCEL_FAILED", subsidyNotCancelled.With(wire.Value(record.Result)))
	}
	return channel.ShareResult{State: channel.Succeeded}, nil
}
