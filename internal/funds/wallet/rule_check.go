package wallet

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// rules are an application's fee and risk rules.
type rules struct {
	fees   fee.Schedule
	policy risk.Policy
}

func loadRules(ctx context.Context, q db.Querier, application string, since time.Time) (rules, error) {
	fees, err := rule.NotEnded[fee.FeeRule](ctx, q, application, since)
	if err != nil {
		return rules{}, err
	}
	policy, err := risk.LoadPolicy(ctx, q, application, since)
	if err != nil {
		return rules{}, err
	}
	return rules{fees: fee.NewSchedule(fees), policy: policy}, nil
}

// intent is something that a caller wants to do, before the rules have seen it.
// It names accounts by number; [risk.Intent] has their profiles instead.
type intent struct {
	application    string
	reference      string
	kind           ledger.Kind
	channel        channel.Name
	amount         money.Fen
	metadata       ledger.Metadata
	subject        string // the account whose owner's limits it counts towards
	payee          string // empty if the subject is the only customer involved
	alreadyCounted bool   // it was counted towards the limits earlier, as a hold is before its capture
	noFee          bool
}

// feeBearer returns the account that bears the fee: the payee, or else the only customer involved.
func (in intent) feeBearer() string {
	if in.payee != "" {
		return in.payee
	}
	return in.subject
}

// CheckResult is what the rules say of an intent that they let pass.
type CheckResult struct {
	ledger.Charge
	Review reason.Reason // the rule that wants a person to approve it first, if one does
}

// feeAndRiskCheck applies fee and risk rules to the intents of one database transaction.
// It locks limits, so it is created after business rows are locked and before accounts are.
type feeAndRiskCheck struct {
	fees     map[string]fee.Schedule // by application
	profiles map[string]rule.Profile // by account
	checker  *risk.Checker
}

// newFeeAndRiskCheck loads what is needed to check the intents in memory.
// For an application that has no rules, that is one small query.
func (s *Service) newFeeAndRiskCheck(ctx context.Context, tx *db.Tx, intents ...intent) (*feeAndRiskCheck, error) {
	now := s.db.Clock().Now()
	c := &feeAndRiskCheck{fees: map[string]fee.Schedule{}}
	policies := map[string]risk.Policy{}
	var accounts []string // of the intents to which some rule could apply
	for _, in := range intents {
		if _, loaded := policies[in.application]; !loaded {
			current, err := s.lockRules(ctx, tx, in.application, now)
			if err != nil {
				return nil, err
			}
			c.fees[in.application] = current.fees
			policies[in.application] = current.policy
		}
		if c.mayCharge(in) || policies[in.application].Covers(in.kind) {
			accounts = append(accounts, in.subject, in.payee)
		}
	}

	var riskIntents []risk.Intent
	if len(accounts) > 0 {
		profiles, err := rule.Profiles(ctx, tx, accounts)
		if err != nil {
			return nil, err
		}
		c.profiles = profiles
		for _, in := range intents {
			riskIntents = append(riskIntents, c.riskIntent(in))
		}
	}
	checker, err := risk.NewChecker(ctx, tx, policies, riskIntents, now)
	if err != nil {
		return nil, fmt.Errorf("prepare the risk check: %w", err)
	}
	c.checker = checker
	return c, nil
}

// lockRules returns an application's rules, and keeps new ones from being added until tx ends.
func (s *Service) lockRules(ctx context.Context, tx *db.Tx, application string, now time.Time) (rules, error) {
	if err := rule.LockShared(ctx, tx, application); err != nil {
		return rules{}, err
	}
	return s.rules.Get(ctx, tx, application, now)
}

// mayCharge reports whether an intent could have a fee. If so, the fee account must be locked with its other accounts.
func (c *feeAndRiskCheck) mayCharge(in intent) bool {
	return !in.noFee && len(c.fees[in.application]) > 0
}

// profile returns an account's profile. It is empty for another application's account,
// whose owner's limits must not be touched. The intent is then refused as naming an unknown account.
func (c *feeAndRiskCheck) profile(in intent, account string) rule.Profile {
	profile := c.profiles[account]
	if profile.Application != in.application {
		return rule.Profile{}
	}
	return profile
}

func (c *feeAndRiskCheck) riskIntent(in intent) risk.Intent {
	return risk.Intent{
		Kind:      in.kind,
		Channel:   in.channel,
		Amount:    in.amount,
		Reference: in.reference,
		Metadata:  in.metadata,
		Subject:   c.profile(in, in.subject),
		Other:     c.profile(in, in.payee),
		ListsOnly: in.alreadyCounted,
	}
}

// apply refuses an intent, or works out its fee. If the intent then goes ahead, the caller must count it.
func (c *feeAndRiskCheck) apply(in intent, now time.Time) (CheckResult, error) {
	review, err := c.checker.Check(c.riskIntent(in), now)
	if err != nil {
		return CheckResult{}, err
	}
	result := CheckResult{Review: review}
	bearer := c.profile(in, in.feeBearer())
	if c.mayCharge(in) && bearer.Unit == ledger.Yuan {
		feeCase := fee.Case{Kind: in.kind, Bearer: bearer.Owner, Level: bearer.Level, Channel: in.channel}
		result.Charge = c.fees[in.application].Charge(feeCase, in.amount, now)
	}
	return result, nil
}

// count adds an intent that has gone ahead to its owner's usage of the limits.
func (c *feeAndRiskCheck) count(in intent, now time.Time) { c.checker.Count(c.riskIntent(in), now) }

// save stores the owners' usage and the rules' hits.
func (c *feeAndRiskCheck) save(ctx context.Context) error { return c.checker.Save(ctx) }

// applyAndSave is apply, count and save for a database transaction with only one intent.
// It can count at once, because any later refusal rolls the whole transaction back.
func (c *feeAndRiskCheck) applyAndSave(ctx context.Context, in intent, now time.Time) (CheckResult, error) {
	result, err := c.apply(in, now)
	if err != nil {
		return CheckResult{}, err
	}
	c.count(in, now)
	if err := c.save(ctx); err != nil {
		return CheckResult{}, err
	}
	return result, nil
}
