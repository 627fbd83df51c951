package wechat

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/internal/wire"
)

var _ channel.AdvanceRecoverer = (*Client)(nil)

// The values of refund_account.
const (
	fromPartnerAdvance = "REFUND_SOURCE_PARTNER_ADVANCE"
	fromSubMerchant    = "REFUND_SOURCE_SUB_MERCHANT"
)

// funding says who pays a refund, and how much of it is advanced. A callback never has that amount.
func (r refundRecord) funding() (channel.RefundFunding, money.Fen) {
	switch {
	case r.FundedBy == fromPartnerAdvance, r.Amount.Advance > 0:
		return channel.ByAdvance, r.Amount.Advance
	case r.FundedBy == fromSubMerchant:
		return channel.ByPayee, 0
	default:
		return "", 0
	}
}

// wholeAdvance stands in for the amount, which WeChat's pages make optional even in a query.
// If it is wrong, the platform's bill shows that, and the recovery has the true amount.
func wholeAdvance(result channel.RefundResult) money.Fen {
	if result.CostsBack.Coupon == nil {
		return result.Amount
	}
	return result.Amount - *result.CostsBack.Coupon
}

// advanceRefusals are the codes with which WeChat might refuse a platform that may not advance. Its pages do not say.
var advanceRefusals = []string{"NO_AUTH", "REQUEST_BLOCKED", "INVALID_REQUEST", "PARAM_ERROR"}

// blameAdvance reads the refusal of a refund that allowed an advance. The refund may well get through without that.
// No signature is needed, since all that follows is another send under the same number.
func blameAdvance(err error) error {
	refusal, ok := errors.AsType[*channel.Error](err)
	if !ok {
		return err
	}
	hasOtherCause := slices.ContainsFunc(refundCodes.phrases, func(p phrase) bool { return strings.Contains(refusal.Message, p.words) })
	if hasOtherCause || !slices.Contains(advanceRefusals, refusal.Code) || channel.ClaimOf(err) == channel.Unknown {
		return err
	}
	blamed := *refusal
	blamed.Outcome = channel.AdvanceRefused
	blamed.Claimed = ""
	return &blamed
}

var advanceReturnCodes = codeTable{
	call: "advance recovery",
	codes: outcomes{
		"FREQUENCY_LIMITED":   channel.Throttled,
		"MCH_NOT_EXISTS":      channel.Misconfigured,
		"NOT_ENOUGH":          channel.NeedsFunds,
		"NO_AUTH":             channel.Misconfigured,
		"REQUEST_BLOCKED":     channel.Misconfigured,
		"RESOURCE_NOT_EXISTS": channel.Rejected, // it is the refund that is missing
	},
}

var advanceReturnQueryCodes = codeTable{
	call: "advance recovery query",
	codes: outcomes{
		"FREQUENCY_LIMITED":   channel.Throttled,
		"MCH_NOT_EXISTS":      channel.Misconfigured,
		"NO_AUTH":             channel.Misconfigured,
		"RESOURCE_NOT_EXISTS": channel.NotFound,
	},
}

var recoveryStates = map[string]channel.State{
	"PROCESSING": channel.Pending,
	"SUCCESS":    channel.Succeeded,
	"FAILED":     channel.Failed,
}

// advanceReturn is WeChat's record of the recovery of an advance (垫付回补).
type advanceReturn struct {
	Refund        string    `json:"refund_id"`
	ChannelNumber string    `json:"advance_return_id"`
	Amount        money.Fen `json:"return_amount"`
	Payer         string    `json:"payer_mchid"`
	Result        string    `json:"result"`
	ReturnedAt    timestamp `json:"success_time"`
}

func (r advanceReturn) answerTo(asked channel.Advance) (channel.AdvanceRecovery, error) {
	err := cmp.Or(
		wire.Expect("refund_id", r.Refund, asked.RefundReceipt),
		wire.ExpectIfGiven("payer_mchid", r.Payer, asked.SubMerchant),
	)
	if err != nil {
		return channel.AdvanceRecovery{}, err
	}
	state, known := recoveryStates[r.Result]
	if !known {
		return channel.AdvanceRecovery{}, wire.UnknownValue("result", r.Result)
	}
	if state == channel.Succeeded && !validAmount(r.Amount) {
		return channel.AdvanceRecovery{}, wire.Lacks("return_amount")
	}
	return channel.AdvanceRecovery{State: state, ChannelNumber: r.ChannelNumber, Amount: r.Amount, RecoveredAt: r.ReturnedAt.time}, nil
}

// RecoverAdvance implements channel.AdvanceRecoverer.
func (c *Client) RecoverAdvance(ctx context.Context, advance channel.Advance) (channel.AdvanceRecovery, error) {
	return c.callAboutAdvance(ctx, advance, request{body: parties{SubMerchant: advance.SubMerchant}, codes: advanceReturnCodes, movesMoney: true})
}

// QueryAdvanceRecovery implements channel.AdvanceRecoverer.
func (c *Client) QueryAdvanceRecovery(ctx context.Context, advance channel.Advance) (channel.AdvanceRecovery, error) {
	return c.callAboutAdvance(ctx, advance, request{query: url.Values{"sub_mchid": {advance.SubMerchant}}, codes: advanceReturnQueryCodes})
}

func (c *Client) callAboutAdvance(ctx context.Context, advance channel.Advance, r request) (channel.AdvanceRecovery, error) {
	if !c.config.Partner {
		return channel.AdvanceRecovery{}, wire.Unsendable(advancesNeedPlatform.With())
	}
	if advance.SubMerchant == "" || advance.RefundReceipt == "" {
		return channel.AdvanceRecovery{}, wire.Unsendable(badRecovery.With())
	}
	r.path = "/v3/ecommerce/refunds/" + url.PathEscape(advance.RefundReceipt) + "/return-advance"
	var record advanceReturn
	if err := c.call(ctx, r, &record); err != nil {
		return channel.AdvanceRecovery{}, err
	}
	return record.answerTo(advance)
}
