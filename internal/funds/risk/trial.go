package risk

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

const (
	trialSpan     = 7 * 24 * time.Hour
	trialExamples = 100
	trialRows     = 2_000_000
)

// Trial is a rule to try against the past. Give one of the three.
type Trial struct {
	RiskRule      *RiskRule      `json:"risk_rule,omitempty"`
	LimitRule     *LimitRule     `json:"limit_rule,omitempty"`
	FrequencyRule *FrequencyRule `json:"frequency_rule,omitempty"`
	Since         time.Time      `json:"since,omitzero" doc:"Without it, 7 days before until."`
	Until         time.Time      `json:"until,omitzero" doc:"Without it, now."`
}

// TrialResult is what the rule alone would have done. Levels are today's, and the lists play no part.
type TrialResult struct {
	Examined      int          `json:"examined" doc:"Transactions, holds, payments, withdrawals and orders of the rule's kind."`
	Matched       int          `json:"matched"`
	Errors        int          `json:"errors" doc:"Records on which the expression failed. It would have acted on them too, but they are not among the matched."`
	MatchedAmount money.Fen    `json:"matched_amount"`
	Examples      []TrialMatch `json:"examples" doc:"The first 100."`
}

// TrialMatch is a past record that the rule matches.
type TrialMatch struct {
	Number    string      `json:"number"`
	Kind      ledger.Kind `json:"kind"`
	Owner     string      `json:"owner"`
	Amount    money.Fen   `json:"amount"`
	Detail    string      `json:"detail"`
	CreatedAt time.Time   `json:"created_at"`
}

// policy returns a policy of the one rule, in force at all times.
func (t Trial) policy() (Policy, error) {
	switch limit, frequency, custom := t.LimitRule, t.FrequencyRule, t.RiskRule; {
	case limit != nil && frequency == nil && custom == nil:
		limit.Header = rule.Header{}
		p, err := newPolicy([]LimitRule{*limit}, nil, nil)
		return p, cmp.Or(fault.Within("limit_rule", limit.Check()), err)
	case limit == nil && frequency != nil && custom == nil:
		frequency.Header = rule.Header{}
		p, err := newPolicy(nil, []FrequencyRule{*frequency}, nil)
		return p, cmp.Or(fault.Within("frequency_rule", frequency.Check()), err)
	case limit == nil && frequency == nil && custom != nil:
		custom.Header = rule.Header{}
		p, err := newPolicy(nil, nil, []RiskRule{*custom})
		return p, cmp.Or(fault.Within("risk_rule", custom.Check()), err)
	}
	return Policy{}, fault.BadField("risk_rule", "or limit_rule or frequency_rule must be given, and only one of them")
}

// replayed is a past intent with its account's profile.
type replayed struct {
	past
	Number   string
	Amount   money.Fen
	Metadata ledger.Metadata
	Owner    string
	Level    string
	OpenedAt time.Time
}

// Try replays an application's history through a rule. It changes nothing.
func Try(ctx context.Context, d *db.DB, application string, trial Trial) (TrialResult, error) {
	result := TrialResult{Examples: []TrialMatch{}}
	policy, err := trial.policy()
	if err != nil {
		return result, err
	}
	until := cmp.Or(trial.Until, d.Clock().Now().Add(time.Microsecond))
	since := cmp.Or(trial.Since, until.Add(-trialSpan))
	if !since.Before(until) {
		return result, fault.BadField("since", "must be before until")
	}
	// The totals at since are made of what came before it.
	from := since
	var covered []ledger.Kind
	for kind, k := range policy.byKind {
		covered = append(covered, kind)
		if k.epoch != 0 {
			from = clock.StartOfMonth(since.Add(-k.recall))
		}
	}

	if err := ledger.RefuseArchived(ctx, d, from); err != nil {
		return result, err
	}
	tallies, rows := map[string]*tally{}, 0
	replay := func(p replayed) error {
		if rows++; rows > trialRows {
			return fault.BadField("since", "takes in more than %d records; try a shorter time, or one kind", trialRows)
		}
		k, subject := policy.byKind[p.Kind], rule.Profile{Account: p.Account, Owner: p.Owner, Level: p.Level, Unit: ledger.Yuan, OpenedAt: p.OpenedAt}
		t := cmp.Or(tallies[meterOf(subject, p.Kind)], &tally{})
		if !p.CreatedAt.Before(since) && result.examine(k, t, subject, p) {
			return nil // it would have been refused, and so not have counted
		}
		if k.epoch != 0 {
			t.add(p.Channel, p.Counted, p.CreatedAt, k.keep)
			tallies[meterOf(subject, p.Kind)] = t
		}
		return nil
	}
	if err := db.Each(ctx, d, replay, pastIntents, application, covered, from, until); err != nil {
		return result, err
	}
	if slices.Contains(covered, ledger.Order) {
		err = db.Each(ctx, d, replay, pastOrders, application, from, until)
	}
	return result, err
}

const pastIntents = `
	SELECT i.account, i.kind, i.channel, i.amount, i.counted, i.created_at, i.number, i.metadata, a.owner, a.created_at AS opened_at, COALESCE(o.level, '') AS level
	FROM intents i JOIN accounts a ON a.id = i.account_id LEFT JOIN owners o ON o.application = a.application AND o.owner = a.owner
	WHERE a.application = $1 AND a.unit = 'CNY' AND i.kind = ANY($2) AND i.created_at >= $3 AND i.created_at < $4 ORDER BY i.created_at, i.number`

// pastOrders reads the orders first, since on Citus they are not where the owners and accounts are.
const pastOrders = `
	WITH placed AS MATERIALIZED (
		SELECT number, buyer, total, ` + countedOfOrder + ` AS counted, metadata, created_at FROM orders WHERE application = $1 AND created_at >= $2 AND created_at < $3)
	SELECT 'order' AS kind, p.total AS amount, p.counted, p.created_at, p.number, p.metadata, p.buyer AS owner,
		COALESCE((SELECT MIN(a.created_at) FROM accounts a WHERE a.application = $1 AND a.owner = p.buyer AND a.created_at <= p.created_at), p.created_at) AS opened_at,
		COALESCE((SELECT o.level FROM owners o WHERE o.application = $1 AND o.owner = p.buyer), '') AS level
	FROM placed p ORDER BY p.created_at, p.number`

func (r *TrialResult) examine(k *kindPolicy, t *tally, subject rule.Profile, p replayed) (refused bool) {
	r.Examined++
	hits, refusal := k.judge(Intent{Kind: p.Kind, Channel: p.Channel, Amount: p.Amount, Metadata: p.Metadata, Subject: subject}, t, false, p.CreatedAt)
	match := TrialMatch{Number: p.Number, Kind: p.Kind, Owner: p.Owner, Amount: p.Amount, CreatedAt: p.CreatedAt}
	switch {
	case len(hits) > 0 && hits[0].broken:
		r.Errors++
		return refusal != nil
	case refusal != nil:
		match.Detail = refusal.Code
	case len(hits) > 0:
		match.Detail = hits[0].Detail
	default:
		return false
	}
	r.Matched, r.MatchedAmount = r.Matched+1, min(r.MatchedAmount+p.Amount, money.Max)
	position := sort.Search(len(r.Examples), func(i int) bool { return r.Examples[i].CreatedAt.After(match.CreatedAt) })
	r.Examples = slices.Insert(r.Examples, position, match)
	r.Examples = r.Examples[:min(len(r.Examples), trialExamples)]
	return refusal != nil
}
