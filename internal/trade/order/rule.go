package order

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
)

const defaultFreezeDays = 7

// CommissionRule sets the freeze, and the least that the platform keeps. Orders keep the version that they were placed under.
type CommissionRule struct { //nolint:revive // the API's document names it, among other rules
	rule.Header
	Category      string     `json:"category,omitempty" maxLength:"32" doc:"For campaigns of this category, it takes the place of the rule without one." example:"生鲜"`
	FreezeDays    int        `json:"freeze_days,omitempty" minimum:"7" maximum:"15" doc:"From the order's completion. 7 unless given." example:"7"`
	MinPlatformBP money.Rate `json:"min_platform_rate_bp,omitempty" minimum:"0" maximum:"10000" doc:"Of what the buyer pays, after the channel's fee."`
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

// Rules are an application's commission rules.
type Rules []CommissionRule

// RulesAt loads the rules that had not ended by an instant.
func RulesAt(ctx context.Context, q db.Querier, application string, since time.Time) (Rules, error) {
	return rule.Standing[CommissionRule](ctx, q, application, since)
}

// Basis returns the rule in force for a category.
func (rules Rules) Basis(category string, now time.Time) Basis {
	basis := Basis{FreezeDays: defaultFreezeDays}
	for _, wanted := range []string{"", category} {
		for _, r := range rules {
			if r.Category == wanted && r.InForce(now) {
				basis = Basis{RuleVersion: r.Version, FreezeDays: r.FreezeDays, MinPlatformBP: r.MinPlatformBP}
			}
		}
	}
	return basis
}

// BasisAt loads the rule in force for a category.
func BasisAt(ctx context.Context, q db.Querier, application, category string, now time.Time) (Basis, error) {
	rules, err := RulesAt(ctx, q, application, now)
	return rules.Basis(category, now), err
}
