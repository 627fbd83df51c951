package order

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
)

const defaultFreezeDays = 7

// CommissionRule sets the freeze (冻结期), the inviter's rate, and how little the platform may keep.
// Orders keep the version that they were placed under.
type CommissionRule struct {
	rule.Header
	Category      string     `json:"category,omitempty" maxLength:"32" doc:"For campaigns of this category, it takes the place of the rule without one." example:"生鲜"`
	FreezeDays    int        `json:"freeze_days,omitempty" minimum:"1" maximum:"30" doc:"From the order's completion. 7 unless given." example:"7"`
	MinPlatformBP money.Rate `json:"min_platform_rate_bp,omitempty" minimum:"0" maximum:"10000" doc:"Of what the buyer pays, after the channel's fee."`
	InviterBP     money.Rate `json:"inviter_bp,omitempty" minimum:"0" maximum:"10000" doc:"What a helper's inviter earns: a rate of the helper's commission, rounded down, out of the platform's part."`
	MaxSubsidy    money.Fen  `json:"max_subsidy,omitempty" minimum:"0" maximum:"10000000000" doc:"By how much the platform's discounts on one order may pass its part."`
}

// Type implements rule.Rule.
func (*CommissionRule) Type() rule.Type { return "commission-rule" }

// Slot implements rule.Rule.
func (r *CommissionRule) Slot() string { return r.Category }

// Check implements rule.Rule.
func (r *CommissionRule) Check() error {
	if r.FreezeDays == 0 {
		r.FreezeDays = defaultFreezeDays
	}
	return nil
}

// Basis is the commission rule as it stood when an order was placed.
type Basis struct {
	Calculator    int        `json:"calculator" doc:"The version of the arithmetic." example:"1"`
	RuleVersion   int64      `json:"rule_version" doc:"Of the commission rule; 0 for the defaults."`
	FreezeDays    int        `json:"freeze_days" example:"7"`
	MinPlatformBP money.Rate `json:"min_platform_rate_bp"`
	InviterBP     money.Rate `json:"inviter_bp,omitempty"`
	MaxSubsidy    money.Fen  `json:"max_subsidy,omitempty"`
	Rates         []Rate     `json:"rates,omitempty" doc:"On a commission: what its earner gets on each SKU."`
}

// Rate is what one party gets on one SKU.
type Rate struct {
	SKU      string     `json:"sku"`
	Quantity int64      `json:"quantity"`
	Each     money.Fen  `json:"each,omitempty" doc:"The supply price, or the markup."`
	RateBP   money.Rate `json:"rate_bp,omitempty"`
}

// commissionRules are one application's rules.
type commissionRules []CommissionRule

// loadCommissionRules loads the rules that had not ended by an instant.
func loadCommissionRules(ctx context.Context, q db.Querier, application string, since time.Time) (commissionRules, error) {
	rules, err := rule.NotEnded[CommissionRule](ctx, q, application, since)
	if err != nil {
		return nil, fmt.Errorf("load the commission rules: %w", err)
	}
	return rules, nil
}

// basis returns the rule in force for a category: its own, or the rule without a category, or else the defaults.
func (rules commissionRules) basis(category string, now time.Time) Basis {
	for _, wanted := range []string{category, ""} {
		for _, r := range slices.Backward(rules) {
			if r.Category == wanted && r.InForce(now) {
				return Basis{
					RuleVersion:   r.Version,
					FreezeDays:    r.FreezeDays,
					MinPlatformBP: r.MinPlatformBP,
					InviterBP:     r.InviterBP,
					MaxSubsidy:    r.MaxSubsidy,
				}
			}
		}
	}
	return Basis{FreezeDays: defaultFreezeDays}
}
