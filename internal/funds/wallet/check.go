package wallet

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// rules are an application's fees and risk rules.
type rules struct {
	fees   fee.Schedule
	policy risk.Policy
}

func loadRules(ctx context.Context, q db.Querier, application string, since time.Time) (r rules, err error) {
	fees, err := rule.Standing[fee.FeeRule](ctx, q, application, since)
	if err != nil {
		return r, err
	}
	r.fees = fee.NewSchedule(fees)
	r.policy, err = risk.LoadPolicy(ctx, q, application, since)
	return r, err
}

// intent is new business, before the rules have seen it.
type intent struct {
	application string
	reference   string
	kind        ledger.Kind
	channel     channel.Name
	amount      money.Fen
	metadata    ledger.Metadata
	subject     string // the account whose owner's limits it counts for
	payee       string // if that is another account
	counted     bool   // it was counted already, as a hold
	feeless     bool
}

// feeAndRiskCheck applies fees and risk rules to the intents of one database transaction.
// It is opened after business rows are locked and before accounts are.
type feeAndRiskCheck struct {
	fees     map[string]fee.Schedule // by application
	profiles map[string]rule.Profile
	desk     *risk.Checker
}

// openScreen costs an application that has no rules one small query.
func (w *Service) openScreen(ctx context.Context, tx *db.Tx, intents ...intent) (s *feeAndRiskCheck, err error) {
	s = &feeAndRiskCheck{fees: map[string]fee.Schedule{}}
	now, policies := w.db.Clock().Now(), map[string]risk.Policy{}
	var accounts []string
	for _, in := range intents {
		if _, known := policies[in.application]; !known {
			if err := rule.Pin(ctx, tx, in.application); err != nil {
				return nil, err
			}
			r, err := w.rules.Get(ctx, tx, in.application, now)
			if err != nil {
				return nil, err
			}
			s.fees[in.application], policies[in.application] = r.fees, r.policy
		}
		if s.charges(in) || policies[in.application].Covers(in.kind) {
			accounts = append(accounts, in.subject, in.payee)
		}
	}
	var atRisk []risk.Intent
	if len(accounts) > 0 {
		if s.profiles, err = rule.Profiles(ctx, tx, accounts); err != nil {
			return nil, err
		}
		for _, in := range intents {
			atRisk = append(atRisk, s.atRisk(in))
		}
	}
	s.desk, err = risk.NewChecker(ctx, tx, policies, atRisk, now)
	return s, err
}

// charges reports whether an intent could have a fee, so that the fee account must be locked with its own.
func (s *feeAndRiskCheck) charges(in intent) bool {
	return !in.feeless && len(s.fees[in.application]) > 0
}

// profile passes over another application's account, which the intent is about to be refused for.
func (s *feeAndRiskCheck) profile(in intent, account string) rule.Profile {
	if p := s.profiles[account]; p.Application == in.application {
		return p
	}
	return rule.Profile{}
}

func (s *feeAndRiskCheck) atRisk(in intent) risk.Intent {
	return risk.Intent{
		Kind: in.kind, Channel: in.channel, Amount: in.amount, Reference: in.reference, Metadata: in.metadata,
		Subject: s.profile(in, in.subject), Other: s.profile(in, in.payee), ListsOnly: in.counted,
	}
}

// Admission is what the rules say of new business that they let pass.
type Admission struct {
	ledger.Charge
	Review string // the rule that wants a person to approve it first, if one does
}

// admit judges an intent and fixes its fee. If it then goes ahead, count it.
func (s *feeAndRiskCheck) admit(in intent, now time.Time) (a Admission, err error) {
	if a.Review, err = s.desk.Judge(s.atRisk(in), now); err != nil {
		return a, err
	}
	bearer := s.profile(in, in.subject)
	if in.payee != "" {
		bearer = s.profile(in, in.payee)
	}
	if s.charges(in) && bearer.Unit == ledger.Yuan {
		a.Charge = s.fees[in.application].Charge(fee.Case{Kind: in.kind, Bearer: bearer.Owner, Level: bearer.Level, Channel: in.channel}, in.amount, now)
	}
	return a, nil
}

func (s *feeAndRiskCheck) count(in intent, now time.Time) { s.desk.Count(s.atRisk(in), now) }

// pass admits and counts the one intent of a transaction that any refusal will undo.
func (s *feeAndRiskCheck) pass(ctx context.Context, in intent, now time.Time) (Admission, error) {
	admission, err := s.admit(in, now)
	if err != nil {
		return admission, err
	}
	s.count(in, now)
	return admission, s.desk.Save(ctx)
}
