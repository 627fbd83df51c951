package fee

import "github.com/zhangfang-ledger/zhangfang/internal/base/reason"

// What is wrong with a fee rule.
var (
	aboveMaximum      = reason.Define("fee.above_maximum", "is above {maximum}", "不能高于{maximum}")
	firstTierFromZero = reason.Define("fee.first_tier",
		"must be 0, so that every amount has a tier",
		"必须为 0，这样任何金额都有对应的档位")
	tiersRise = reason.Define("fee.tiers_rise", "must be above the tier before", "必须高于上一档")
)
