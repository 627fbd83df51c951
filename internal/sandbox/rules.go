package sandbox

import (
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
)

// Rules returns the rules in force.
func (s *Sandbox) Rules(ctx context.Context) (Rules, error) { return s.books.Rules(ctx) }

// SetRules replaces all the rules, for every merchant. Start from those that [Sandbox.Rules] returns.
func (s *Sandbox) SetRules(ctx context.Context, rules Rules) error {
	if rules.FeeRateBP < 0 || rules.FeeRateBP > money.Whole {
		return fault.OutOfRange("fee_rate_bp", 0, money.Whole)
	}
	if rules.ShareCapBP < 0 || rules.ShareCapBP > money.Whole {
		return fault.OutOfRange("share_cap_bp", 0, money.Whole)
	}
	if !slices.Contains([]CapBase{"", CapOnAmount, CapLessRefunds, CapLessRefundsAndFee}, rules.ShareCapBase) {
		return fault.NotOneOf("share_cap_base", CapOnAmount, CapLessRefunds, CapLessRefundsAndFee)
	}
	if err := rules.CheckAlipay(); err != nil {
		return err
	}
	if err := rules.CheckSubFunds(); err != nil {
		return err
	}
	return s.books.Change(ctx, func(tx *books.Tx) error { return tx.SetRules(ctx, rules) })
}
