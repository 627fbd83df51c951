package fee

import (
	"cmp"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Charge works out the fee on an amount, and returns it with the figures that led to it.
// The fee is the tier's rate on the whole amount, plus the fixed part. It is then
// raised to the minimum, cut to the maximum, and cut to the amount itself.
func (r *FeeRule) Charge(amount money.Fen) ledger.Charge {
	tier := r.tierOf(amount)
	byRate := tier.RateBP.Of(amount, r.Rounding)
	fee := max(byRate+r.Fixed, r.Minimum)
	if r.Maximum != 0 {
		fee = min(fee, r.Maximum)
	}
	fee = min(fee, amount)
	return ledger.Charge{
		Fee: fee,
		FeeBasis: &ledger.FeeBasis{
			RuleVersion:  r.Version,
			TierFrom:     tier.From,
			RateBP:       tier.RateBP,
			Rounding:     r.Rounding,
			ByRate:       byRate,
			Fixed:        r.Fixed,
			Minimum:      r.Minimum,
			Maximum:      r.Maximum,
			KeptOnRefund: r.KeptOnRefund,
		},
	}
}

// tierOf returns the last tier whose lower bound is not above the amount.
func (r *FeeRule) tierOf(amount money.Fen) Tier {
	i, exact := slices.BinarySearchFunc(r.Tiers, amount, func(tier Tier, amount money.Fen) int { return cmp.Compare(tier.From, amount) })
	if !exact {
		i--
	}
	return r.Tiers[i]
}

// Returned is the part of a transaction's fee that comes back with its next refund.
//
// It rounds down the total that is due after this refund, and subtracts what has come back so far.
// So refunds of the whole amount return exactly the fee, even if one in between has failed.
func Returned(original ledger.Transaction, refund money.Fen) money.Fen {
	if original.Fee == 0 || original.FeeBasis.KeptOnRefund {
		return 0
	}
	refundedAfter := original.Refunded + refund
	dueInTotal := money.Fraction(original.Fee, int64(refundedAfter), int64(original.Amount), money.Down)
	dueNow := max(dueInTotal-original.FeeRefunded, 0)
	return min(dueNow, refund)
}
