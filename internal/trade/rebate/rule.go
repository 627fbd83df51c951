package rebate

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// Spendable says when a settled rebate can be spent.
type Spendable string

// The times at which a rebate can become spendable.
const (
	AfterPayout Spendable = "after_payout"
	AtOnce      Spendable = "at_once"
)

// Rule (返利规则) sets the promoter's rate. A promoter's own rule beats the others, and then a rule for one network beats a rule for both.
type Rule struct {
	rule.Header
	Network     network.Name `json:"network,omitempty" enum:"taobao,jd" doc:"Without it, both."`
	Promoter    string       `json:"promoter,omitempty" maxLength:"32" doc:"A promoter's number. Without it, all."`
	RateBP      money.Rate   `json:"share_bp" minimum:"0" maximum:"10000" doc:"Of the commission, after the network's service fee." example:"7000"`
	Spendable   Spendable    `json:"spendable,omitempty" enum:"after_payout,at_once" doc:"after_payout unless given: frozen until the network's payout is recorded."`
	SettledFrom string       `json:"settled_from,omitempty" doc:"Orders settled before this month are kept and not credited. Without it, that of the rule that it takes over from, or else of the first rule. The first rule gets this month." example:"2026-01"`
}

// Type implements rule.Rule.
func (*Rule) Type() rule.Type { return "rebate-rule" }

// Slot implements rule.Rule.
func (r *Rule) Slot() string { return string(r.Network) + " " + r.Promoter }

// Check implements rule.Rule.
func (r *Rule) Check() error {
	r.Spendable = cmp.Or(r.Spendable, AfterPayout)
	if r.Promoter != "" && !idempotency.Promoters.Has(r.Promoter) {
		return fault.BadField("promoter", notAPromoter.With())
	}
	if r.SettledFrom == "" {
		return nil
	}
	_, err := parseMonth("settled_from", r.SettledFrom)
	return err
}

// Terms are the parts of its rule that a sub-order keeps, so that a later rule does not change them.
type Terms struct {
	RuleVersion int64      `json:"rule_version,omitempty" doc:"Absent while no rule has covered it." example:"1"`
	RateBP      money.Rate `json:"share_bp" db:"share_bp" example:"7000"`
	Spendable   Spendable  `json:"spendable,omitempty" enum:"after_payout,at_once"`
}

// ruleBook holds an application's rules by promoter, and under "" those for everyone.
type ruleBook map[string][]Rule

// loadRules loads the rules that have been in force at any time since an instant.
func loadRules(ctx context.Context, q db.Querier, application string, since time.Time) (ruleBook, error) {
	rules, err := rule.NotEnded[Rule](ctx, q, application, since)
	if err != nil {
		return nil, fmt.Errorf("load the rebate rules: %w", err)
	}
	book := ruleBook{}
	for _, r := range rules {
		book[r.Promoter] = append(book[r.Promoter], r)
	}
	return book, nil
}

// inForce returns a promoter's own rule at an instant, or nil. A rule for the network beats a rule for both networks.
func (b ruleBook) inForce(promoter string, via network.Name, at time.Time) *Rule {
	var found *Rule
	for i := range b[promoter] {
		r := &b[promoter][i]
		if !r.InForce(at) {
			continue
		}
		isFallback := r.Network == "" && found == nil
		if r.Network == via || isFallback {
			found = r
		}
	}
	return found
}

// covering is inForce, but falls back on the rules for everyone.
func (b ruleBook) covering(promoter string, via network.Name, at time.Time) *Rule {
	return cmp.Or(b.inForce(promoter, via, at), b.inForce("", via, at))
}

// version finds a rule among a promoter's own and those for everyone, or returns nil.
func (b ruleBook) version(promoter string, version int64) *Rule {
	for _, rules := range [][]Rule{b[promoter], b[""]} {
		for i := range rules {
			if rules[i].Version == version {
				return &rules[i]
			}
		}
	}
	return nil
}

// termsOf returns a rule's terms, or zero terms for nil.
func termsOf(r *Rule) Terms {
	if r == nil {
		return Terms{}
	}
	return Terms{RuleVersion: r.Version, RateBP: r.RateBP, Spendable: r.Spendable}
}

// assignTerms gives a sub-order its terms. They are those of the moment when it was first seen, even if its
// promoter is found only later. If no rule covered it then, it takes the first rule that does.
func (b ruleBook) assignTerms(o *SubOrder, newlyAttributed bool, now time.Time) {
	if newlyAttributed {
		own := b.inForce(o.Promoter, o.Network, o.CreatedAt)
		if own != nil {
			o.Terms = termsOf(own)
		}
	}
	if o.RuleVersion == 0 {
		o.Terms = termsOf(b.covering(o.Promoter, o.Network, now))
	}
}
