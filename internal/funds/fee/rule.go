// Package fee works out the fees (手续费) that the platform charges, and how much of them refunds return.
// It is pure arithmetic, and makes no query.
package fee

import (
	"cmp"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Tier (阶梯) is the rate for amounts from its lower bound up to the next tier's.
type Tier struct {
	From   money.Fen  `json:"from" minimum:"0" maximum:"9007199254740991" doc:"Included. The first tier's is 0." example:"0"`
	RateBP money.Rate `json:"rate_bp" minimum:"0" maximum:"10000" doc:"On the whole amount, not only on the part in this tier." example:"60"`
}

// FeeRule (手续费规则) sets the fee on one kind of transaction.
type FeeRule struct { //nolint:revive // the API's document names it, among other rules
	rule.Header
	Kind         ledger.Kind    `json:"kind" enum:"recharge,consume,transfer,withdrawal" example:"consume"`
	Merchant     string         `json:"merchant,omitempty" maxLength:"64" doc:"Only when this owner bears the fee."`
	Level        string         `json:"level,omitempty" maxLength:"32" doc:"Only when the bearer has this level."`
	Channel      channel.Name   `json:"channel,omitempty" enum:"wechat,alipay,manual" doc:"Only recharges or withdrawals through this channel."`
	Tiers        []Tier         `json:"tiers" minItems:"1" maxItems:"50"`
	Fixed        money.Fen      `json:"fixed,omitempty" minimum:"0" maximum:"9007199254740991" doc:"Added before the minimum and maximum apply."`
	Minimum      money.Fen      `json:"minimum,omitempty" minimum:"0" maximum:"9007199254740991" example:"10"`
	Maximum      money.Fen      `json:"maximum,omitempty" minimum:"0" maximum:"9007199254740991" doc:"0 is none."`
	Rounding     money.Rounding `json:"rounding,omitempty" enum:"half_up,half_even,down,up" doc:"half_up unless given."`
	KeptOnRefund bool           `json:"kept_on_refund,omitempty" doc:"Refunds do not return the fee. Reversals always do."`
}

// Type implements rule.Rule.
func (*FeeRule) Type() rule.Type { return "fee-rule" }

// Slot implements rule.Rule. Different scopes never tie: [Schedule.Charge] ranks them.
func (r *FeeRule) Slot() string {
	return fmt.Sprintf("%s %q %q %s", r.Kind, r.Merchant, r.Level, r.Channel)
}

// Check implements rule.Rule.
func (r *FeeRule) Check() error {
	r.Rounding = cmp.Or(r.Rounding, money.HalfUp)
	if err := checkTiers(r.Tiers); err != nil {
		return err
	}
	if r.Maximum != 0 && r.Minimum > r.Maximum {
		return fault.BadField("minimum", aboveMaximum.With(reason.Field("maximum")))
	}
	if r.Merchant != "" {
		if err := fault.CheckName("merchant", r.Merchant, rule.MaxOwnerID); err != nil {
			return err
		}
	}
	if err := rule.CheckLevel(r.Level); err != nil {
		return err
	}
	return rule.CheckChannel(r.Kind, r.Channel)
}

// checkTiers accepts tiers that start at 0 and rise, each with a rate from 0 to 100%.
func checkTiers(tiers []Tier) error {
	if len(tiers) == 0 || tiers[0].From != 0 {
		return fault.BadField("tiers[0].from", firstTierFromZero.With())
	}
	for i, tier := range tiers {
		if i > 0 && tier.From <= tiers[i-1].From {
			return fault.BadField(fmt.Sprintf("tiers[%d].from", i), tiersRise.With())
		}
		if tier.RateBP < 0 || tier.RateBP > money.Whole {
			return fault.RateOutOfRange(fmt.Sprintf("tiers[%d].rate_bp", i), 0, money.Whole)
		}
	}
	return nil
}
