package risk

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Checker checks the intents of one database transaction. Like a ledger.Book, it is created
// with a few queries however many intents there are, decides in memory, and must be saved.
type Checker struct {
	tx       *db.Tx
	policies map[string]Policy // by application
	usages   map[string]*usage // by meter
	listed   map[listKey][]ListEntry
	hits     []Hit
}

// NewChecker locks the limits of the intents' owners, and loads the list entries that could match.
// Call it before the intents' accounts are locked.
func NewChecker(ctx context.Context, tx *db.Tx, policies map[string]Policy, intents []Intent, now time.Time) (*Checker, error) {
	c := &Checker{tx: tx, policies: policies, usages: map[string]*usage{}}
	if err := c.loadUsages(ctx, intents, now); err != nil {
		return nil, err
	}
	// A refusal usually rolls its transaction back, but it must be logged all the same.
	tx.OnRollback(c.saveDenials, c.hasDenials)
	if err := c.loadLists(ctx, intents); err != nil {
		return nil, err
	}
	return c, nil
}

// loadUsages locks the usage of each owner whose rules need a tally, and recounts those that are out of date.
func (c *Checker) loadUsages(ctx context.Context, intents []Intent, now time.Time) error {
	for _, in := range intents {
		policy := c.policyFor(in)
		if policy == nil || !policy.needsTally() {
			continue
		}
		meter := meterOf(in.Subject, in.Kind)
		c.usages[meter] = &usage{Meter: meter, subject: in.Subject, kind: in.Kind, policy: policy}
	}
	if err := lockUsages(ctx, c.tx, c.usages); err != nil {
		return err
	}
	var stale []*usage
	for _, u := range c.usages {
		if u.Epoch != u.policy.epoch {
			stale = append(stale, u)
		}
	}
	return recount(ctx, c.tx, stale, now)
}

// policyFor returns the limits, frequency rules and custom rules that apply to an intent, or nil if none do.
func (c *Checker) policyFor(in Intent) *kindPolicy {
	if !in.countsTowardsLimits() {
		return nil
	}
	return c.policies[in.Subject.Application].byKind[in.Kind]
}

// Check refuses an intent or lets it pass. If a rule wants a person to review the intent, it names that rule.
func (c *Checker) Check(in Intent, now time.Time) (review reason.Reason, err error) {
	hits, refusal := c.evaluate(in, now)
	// A refusal is logged only once, in the words that the caller gets.
	hits = slices.DeleteFunc(hits, Hit.isDenial)
	c.hits = append(c.hits, hits...)
	if refusal != nil {
		c.hits = append(c.hits, in.hit(Deny, refusal.Figures.Rule, refusal.Reason, now))
		return reason.Reason{}, refusal
	}
	for _, hit := range hits {
		if hit.Action == Review {
			return hit.namedRule(), nil
		}
	}
	return reason.Reason{}, nil
}

// evaluate applies the lists, and then the rules. It changes nothing.
func (c *Checker) evaluate(in Intent, now time.Time) ([]Hit, *fault.Error) {
	allowListed, refusal := c.checkLists(in, now)
	if refusal != nil {
		return nil, refusal
	}
	policy := c.policyFor(in)
	if policy == nil {
		return nil, nil
	}
	return policy.check(in, c.tallyOf(in), allowListed, now)
}

// tallyOf returns what the intent's owner has done so far. It is empty if no rule needs it.
func (c *Checker) tallyOf(in Intent) *tally {
	if u, ok := c.usages[meterOf(in.Subject, in.Kind)]; ok {
		return &u.Tally
	}
	return &tally{}
}

// Count adds an intent to its owner's usage of the limits. Call it once the intent has gone ahead.
func (c *Checker) Count(in Intent, now time.Time) {
	u, tallied := c.usages[meterOf(in.Subject, in.Kind)]
	if !tallied || !in.countsTowardsLimits() {
		return
	}
	u.Tally.add(in.Channel, in.Amount, now, u.policy.timesToKeep)
	u.changed = true
}

// Save stores the tallies and the hits.
func (c *Checker) Save(ctx context.Context) error {
	var changed []usage
	for _, u := range c.usages {
		if u.changed {
			changed = append(changed, *u)
		}
	}
	err := db.ExecSet(ctx, c.tx, `UPDATE usage SET epoch = given.epoch, tally = given.tally FROM {set} WHERE usage.meter = given.meter`, changed)
	if err != nil {
		return fmt.Errorf("save the usage of limits: %w", err)
	}
	if err := db.Insert(ctx, c.tx, "risk_hits", c.hits...); err != nil {
		return fmt.Errorf("log risk hits: %w", err)
	}
	return nil
}

func (c *Checker) hasDenials() bool { return slices.ContainsFunc(c.hits, Hit.isDenial) }

// saveDenials logs the refusals in a new transaction, after the checker's own was rolled back.
func (c *Checker) saveDenials(ctx context.Context, tx *db.Tx) error {
	var denials []Hit
	for _, hit := range c.hits {
		if hit.isDenial() {
			denials = append(denials, hit)
		}
	}
	if err := db.Insert(ctx, tx, "risk_hits", denials...); err != nil {
		return fmt.Errorf("log risk refusals: %w", err)
	}
	return nil
}
