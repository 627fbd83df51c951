package risk

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

const (
	defaultTrialPeriod = 7 * 24 * time.Hour
	maxTrialExamples   = 100
	maxTrialRecords    = 2_000_000
)

// Trial (规则回测) is a rule to try against past records. Exactly one of the three rules must be given.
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

// policy checks the trial's one rule, and returns a policy in which that rule is in force at all times.
func (t Trial) policy() (Policy, error) {
	var limits []LimitRule
	var frequencies []FrequencyRule
	var customs []RiskRule
	var refusal error
	if t.LimitRule != nil {
		t.LimitRule.Header = rule.Header{}
		limits = append(limits, *t.LimitRule)
		refusal = fault.Within("limit_rule", t.LimitRule.Check())
	}
	if t.FrequencyRule != nil {
		t.FrequencyRule.Header = rule.Header{}
		frequencies = append(frequencies, *t.FrequencyRule)
		refusal = fault.Within("frequency_rule", t.FrequencyRule.Check())
	}
	if t.RiskRule != nil {
		t.RiskRule.Header = rule.Header{}
		customs = append(customs, *t.RiskRule)
		refusal = fault.Within("risk_rule", t.RiskRule.Check())
	}
	if len(limits)+len(frequencies)+len(customs) != 1 {
		return Policy{}, fault.BadField("risk_rule", oneRuleToTry.With(reason.Field("limit_rule"), reason.Field("frequency_rule")))
	}
	if refusal != nil {
		return Policy{}, refusal
	}
	return newPolicy(limits, frequencies, customs)
}

// trialRecord is a past intent with its account's profile.
type trialRecord struct {
	pastIntent
	Number   string
	Amount   money.Fen
	Metadata ledger.Metadata
	Owner    string
	Level    string
	OpenedAt time.Time
}

// RunTrial replays an application's history through a rule. It changes nothing.
func RunTrial(ctx context.Context, d *db.DB, application string, trial Trial) (TrialResult, error) {
	policy, err := trial.policy()
	if err != nil {
		return TrialResult{}, err
	}
	until := cmp.Or(trial.Until, d.Clock().Now().Add(time.Microsecond))
	since := cmp.Or(trial.Since, until.Add(-defaultTrialPeriod))
	if !since.Before(until) {
		return TrialResult{}, fault.BadField("since", notBefore.With(reason.Field("until")))
	}
	readFrom := since
	var kinds []ledger.Kind
	for kind, rules := range policy.byKind {
		kinds = append(kinds, kind)
		if rules.needsTally() {
			// The tallies at since are made of the records before it.
			readFrom = clock.StartOfMonth(since.Add(-rules.longestWindow))
		}
	}
	if err := ledger.RefuseArchived(ctx, d, readFrom); err != nil {
		return TrialResult{}, err
	}

	run := trialRun{
		policy:  policy,
		since:   since,
		tallies: map[string]*tally{},
		result:  TrialResult{Examples: []TrialMatch{}},
	}
	if err := db.Each(ctx, d, run.replay, pastIntents, application, kinds, readFrom, until); err != nil {
		return TrialResult{}, fmt.Errorf("replay past intents: %w", err)
	}
	if slices.Contains(kinds, ledger.Order) {
		if err := db.Each(ctx, d, run.replay, pastOrders, application, readFrom, until); err != nil {
			return TrialResult{}, fmt.Errorf("replay past orders: %w", err)
		}
	}
	return run.result, nil
}

// trialRun is a trial in progress.
type trialRun struct {
	policy  Policy
	since   time.Time         // earlier records only build up the tallies
	tallies map[string]*tally // by meter
	records int               // how many have been read
	result  TrialResult
}

// replay takes the next record. The records of each kind must come oldest first.
func (r *trialRun) replay(record trialRecord) error {
	r.records++
	if r.records > maxTrialRecords {
		return fault.BadField("since", trialTooLong.With(reason.Count(maxTrialRecords)))
	}
	rules := r.policy.byKind[record.Kind]
	in := record.intent()
	meter := meterOf(in.Subject, in.Kind)
	done := cmp.Or(r.tallies[meter], &tally{})
	refused := false
	if !record.CreatedAt.Before(r.since) {
		hits, refusal := rules.check(in, done, false, record.CreatedAt)
		r.result.add(record, hits, refusal)
		refused = refusal != nil
	}
	// A record that the rule would have refused would not have counted.
	if rules.needsTally() && !refused {
		done.add(record.Channel, record.Counted, record.CreatedAt, rules.timesToKeep)
		r.tallies[meter] = done
	}
	return nil
}

func (r trialRecord) intent() Intent {
	return Intent{
		Kind:     r.Kind,
		Channel:  r.Channel,
		Amount:   r.Amount,
		Metadata: r.Metadata,
		Subject:  rule.Profile{Account: r.Account, Owner: r.Owner, Level: r.Level, Unit: ledger.Yuan, OpenedAt: r.OpenedAt},
	}
}

// add counts one record with what the rule said of it.
func (r *TrialResult) add(record trialRecord, hits []Hit, refusal *fault.Error) {
	r.Examined++
	switch {
	case len(hits) > 0 && hits[0].evaluationFailed:
		r.Errors++
	case refusal != nil:
		r.addMatch(record, refusal.Code)
	case len(hits) > 0:
		r.addMatch(record, hits[0].Detail.String())
	}
}

func (r *TrialResult) addMatch(record trialRecord, detail string) {
	r.Matched++
	r.MatchedAmount = min(r.MatchedAmount+record.Amount, money.Max)
	match := TrialMatch{
		Number:    record.Number,
		Kind:      record.Kind,
		Owner:     record.Owner,
		Amount:    record.Amount,
		Detail:    detail,
		CreatedAt: record.CreatedAt,
	}
	// Orders are replayed after everything else, so a match may belong before examples that are there already.
	position := sort.Search(len(r.Examples), func(i int) bool { return r.Examples[i].CreatedAt.After(match.CreatedAt) })
	r.Examples = slices.Insert(r.Examples, position, match)
	r.Examples = r.Examples[:min(len(r.Examples), maxTrialExamples)]
}

const pastIntents = `
	SELECT i.account, i.kind, i.channel, i.amount, i.counted, i.created_at, i.number, i.metadata,
		a.owner, a.created_at AS opened_at, COALESCE(o.level, '') AS level
	FROM intents i JOIN accounts a ON a.id = i.account_id LEFT JOIN owners o ON o.application = a.application AND o.owner = a.owner
	WHERE a.application = $1 AND a.unit = 'CNY' AND i.kind = ANY($2) AND i.created_at >= $3 AND i.created_at < $4 ORDER BY i.created_at, i.number`

// pastOrders reads the orders first, since on Citus they are not where the owners and accounts are.
const pastOrders = `
	WITH placed AS MATERIALIZED (
		SELECT number, buyer, total, ` + countedOfOrder + ` AS counted, metadata, created_at
		FROM orders WHERE application = $1 AND created_at >= $2 AND created_at < $3)
	SELECT 'order' AS kind, p.total AS amount, p.counted, p.created_at, p.number, p.metadata, p.buyer AS owner,
		COALESCE((SELECT MIN(a.created_at) FROM accounts a WHERE a.application = $1 AND a.owner = p.buyer AND a.created_at <= p.created_at),
			p.created_at) AS opened_at,
		COALESCE((SELECT o.level FROM owners o WHERE o.application = $1 AND o.owner = p.buyer), '') AS level
	FROM placed p ORDER BY p.created_at, p.number`
