package rebate

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
)

// Complete implements rule.Completer. Without settled_from, a rule keeps the month of the one that it takes over from,
// so that changing a rate never lets old orders in.
func (r *Rule) Complete(ctx context.Context, tx *db.Tx, application string) error {
	if r.SettledFrom != "" {
		return nil
	}
	rules, err := loadRules(ctx, tx, application, tx.Now())
	if err != nil {
		return err
	}
	predecessor := cmp.Or(rules.version(r.Promoter, r.Replaces), rules.covering(r.Promoter, r.Network, tx.Now()))
	if predecessor != nil {
		r.SettledFrom = predecessor.SettledFrom
		return nil
	}
	first, err := rule.Find[Rule](ctx, tx, application, 1)
	if err := fault.Internal(err); err != nil {
		return fmt.Errorf("load the first rebate rule: %w", err)
	}
	r.SettledFrom = cmp.Or(first.SettledFrom, monthOf(tx.Now()))
	return nil
}

// settledFrom is the first month in which a sub-order's settlement is credited, or "" if no rule covers it.
// If the rule now in force has an earlier month than the sub-order's own rule, that month holds, so that a wrong month can be put right.
func (b ruleBook) settledFrom(o *SubOrder, now time.Time) string {
	own := b.version(o.Promoter, o.RuleVersion)
	if own == nil {
		return ""
	}
	present := b.covering(o.Promoter, o.Network, now)
	if present == nil {
		return own.SettledFrom
	}
	return min(own.SettledFrom, present.SettledFrom)
}

// settledTooEarly reports whether a sub-order is left uncredited, since an earlier system may have paid for it.
// Once its rule has accepted a sub-order, a later settled_from does not exclude it again.
func (o *SubOrder) settledTooEarly(stored *SubOrder, settledFrom string) bool {
	if o.Month == "" {
		return false
	}
	alreadyDecided := stored.Month != "" && stored.RuleVersion == o.RuleVersion
	if alreadyDecided && !stored.BeforeSettledFrom {
		return false
	}
	return o.Month < settledFrom
}

// offBooks reports whether even the network commission is left out of the books.
// A commission that was posted while no rule covered the sub-order stays in them.
func (o *SubOrder) offBooks() bool { return o.BeforeSettledFrom && o.Postings == 0 }

// isOffBooks is offBooks in SQL.
const isOffBooks = "(before_settled_from AND postings = 0)"
