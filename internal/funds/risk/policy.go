package risk

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// checkedKinds are the kinds of intent. A custom rule that names no kind applies to them all.
var checkedKinds = []ledger.Kind{ledger.Recharge, ledger.Consume, ledger.Transfer, ledger.Gift, ledger.Withdrawal, ledger.Order}

// Policy is an application's risk rules, ready to apply. Its zero value allows everything.
type Policy struct {
	byKind map[ledger.Kind]*kindPolicy
	// prefixBits has each size of IP range on the lists, and 0 if there are entries of other subjects.
	// It is empty only if the lists are.
	prefixBits []int
}

// kindPolicy is the rules for one kind of intent.
type kindPolicy struct {
	limits      []LimitRule
	frequencies []FrequencyRule
	customs     []compiledRule

	// epoch is the revision that added the newest rule which needs tallies, or 0 if no rule does.
	// Tallies are only kept while some rule needs them, so one from another epoch may have gaps and is recounted.
	epoch         int64
	timesToKeep   int           // the greatest MaxCount of the frequency rules
	longestWindow time.Duration // of the frequency rules
}

type compiledRule struct {
	RiskRule
	condition
}

// LoadPolicy reads the rules that had not ended by an instant.
func LoadPolicy(ctx context.Context, q db.Querier, application string, since time.Time) (Policy, error) {
	limits, err := rule.NotEnded[LimitRule](ctx, q, application, since)
	if err != nil {
		return Policy{}, err
	}
	frequencies, err := rule.NotEnded[FrequencyRule](ctx, q, application, since)
	if err != nil {
		return Policy{}, err
	}
	customs, err := rule.NotEnded[RiskRule](ctx, q, application, since)
	if err != nil {
		return Policy{}, err
	}
	policy, err := newPolicy(limits, frequencies, customs)
	if err != nil {
		return Policy{}, err
	}
	policy.prefixBits, err = db.All[int](ctx, q, `SELECT DISTINCT prefix_bits FROM list_entries WHERE application = $1`, application)
	if err != nil {
		return Policy{}, fmt.Errorf("read the sizes of the listed IP ranges: %w", err)
	}
	return policy, nil
}

// newPolicy sorts rules by kind, and compiles the custom ones.
func newPolicy(limits []LimitRule, frequencies []FrequencyRule, customs []RiskRule) (Policy, error) {
	p := Policy{byKind: map[ledger.Kind]*kindPolicy{}}
	for _, r := range limits {
		p.forKind(r.Kind).addLimit(r)
	}
	for _, r := range frequencies {
		p.forKind(r.Kind).addFrequency(r)
	}
	for _, r := range customs {
		compiled, err := compile(r.Expression)
		if err != nil {
			// The error is not wrapped, so that the caller of a transaction is not told that their request is at fault.
			return Policy{}, fmt.Errorf("%s no longer compiles: %s", r.Type().Name(r.Version), err.Error())
		}
		for _, kind := range checkedKinds {
			if r.Kind == "" || r.Kind == kind {
				p.forKind(kind).addCustom(compiledRule{RiskRule: r, condition: compiled})
			}
		}
	}
	return p, nil
}

// Covers reports whether any rule or list could apply to a kind.
func (p Policy) Covers(kind ledger.Kind) bool { return p.byKind[kind] != nil || len(p.prefixBits) > 0 }

// forKind returns a kind's rules, adding an empty set if it has none yet.
func (p Policy) forKind(kind ledger.Kind) *kindPolicy {
	if p.byKind[kind] == nil {
		p.byKind[kind] = &kindPolicy{}
	}
	return p.byKind[kind]
}

func (k *kindPolicy) addLimit(r LimitRule) {
	k.limits = append(k.limits, r)
	if r.Window != Single {
		k.requireTally(r.Revision)
	}
}

func (k *kindPolicy) addFrequency(r FrequencyRule) {
	k.frequencies = append(k.frequencies, r)
	k.timesToKeep = max(k.timesToKeep, r.MaxCount)
	k.longestWindow = max(k.longestWindow, r.window())
	k.requireTally(r.Revision)
}

func (k *kindPolicy) addCustom(r compiledRule) {
	k.customs = append(k.customs, r)
	if r.readsTally {
		k.requireTally(r.Revision)
	}
}

// requireTally notes a rule that needs tallies. The rule of a trial has the revision 0, so the epoch is at least 1.
func (k *kindPolicy) requireTally(revision int64) { k.epoch = max(k.epoch, revision, 1) }

func (k *kindPolicy) needsTally() bool { return k.epoch != 0 }
