package risk

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

var kinds = []ledger.Kind{ledger.Recharge, ledger.Consume, ledger.Transfer, ledger.Gift, ledger.Withdrawal, ledger.Order}

// Policy is an application's risk rules, ready to apply. Its zero value allows everything.
type Policy struct {
	byKind     map[ledger.Kind]*kindPolicy
	prefixBits []int // of the entries on the lists, 0 for those that are no IP range; none if the lists are empty
}

type kindPolicy struct {
	limits      []LimitRule
	frequencies []FrequencyRule
	customs     []customRule

	// epoch is the revision that added the newest rule with need of tallies, or 0 if none has.
	// Tallies are kept only while one has, so those from before it may have gaps.
	epoch  int64
	keep   int           // how many of an owner's latest times the frequency rules look at
	recall time.Duration // and how far back
}

type customRule struct {
	RiskRule
	condition
}

// LoadPolicy reads the rules that had not ended by an instant.
func LoadPolicy(ctx context.Context, q db.Querier, application string, since time.Time) (p Policy, err error) {
	limits, err := rule.Standing[LimitRule](ctx, q, application, since)
	if err != nil {
		return p, err
	}
	frequencies, err := rule.Standing[FrequencyRule](ctx, q, application, since)
	if err != nil {
		return p, err
	}
	customs, err := rule.Standing[RiskRule](ctx, q, application, since)
	if err != nil {
		return p, err
	}
	if p, err = newPolicy(limits, frequencies, customs); err != nil {
		return p, err
	}
	p.prefixBits, err = db.All[int](ctx, q, `SELECT DISTINCT prefix_bits FROM list_entries WHERE application = $1`, application)
	return p, err
}

func newPolicy(limits []LimitRule, frequencies []FrequencyRule, customs []RiskRule) (Policy, error) {
	p := Policy{byKind: map[ledger.Kind]*kindPolicy{}}
	of := func(kind ledger.Kind, h rule.Header, tallied bool) *kindPolicy {
		if p.byKind[kind] == nil {
			p.byKind[kind] = &kindPolicy{}
		}
		if k := p.byKind[kind]; tallied {
			k.epoch = max(k.epoch, h.Revision, 1)
		}
		return p.byKind[kind]
	}
	for _, r := range limits {
		k := of(r.Kind, r.Header, r.Window != Single)
		k.limits = append(k.limits, r)
	}
	for _, r := range frequencies {
		k := of(r.Kind, r.Header, true)
		k.frequencies, k.keep, k.recall = append(k.frequencies, r), max(k.keep, r.MaxCount), max(k.recall, r.window())
	}
	for _, r := range customs {
		c, err := compile(r.Expression)
		if err != nil {
			return p, fmt.Errorf("%s no longer compiles: %s", r.Type().Name(r.Version), err.Error())
		}
		for _, kind := range kinds {
			if r.Kind == "" || r.Kind == kind {
				k := of(kind, r.Header, c.needsSums)
				k.customs = append(k.customs, customRule{r, c})
			}
		}
	}
	return p, nil
}

// Covers reports whether any rule or list could apply to a kind.
func (p Policy) Covers(kind ledger.Kind) bool { return p.byKind[kind] != nil || len(p.prefixBits) > 0 }

// judge applies a kind's rules, and touches nothing. If trusted, only limits on amounts apply.
// Of several limits that are exceeded it names the tightest, so that what it says remains can be used.
func (k *kindPolicy) judge(in Intent, t *tally, trusted bool, now time.Time) (hits []Hit, refusal *fault.Error) {
	for _, window := range []Window{Single, Day, Month} {
		for _, via := range slices.Compact([]channel.Name{"", in.Channel}) {
			r := k.limit(window, via, in.Subject.Level, now)
			if r == nil {
				continue
			}
			if over := r.refuse(in.Amount, t.sums(via, now).over(window)); over != nil && tighter(over, refusal) {
				refusal = over
			}
		}
	}
	if refusal != nil || trusted {
		return nil, refusal
	}
	for i := range k.frequencies {
		if r := &k.frequencies[i]; k.frequencyApplies(r, in.Subject.Level, now) {
			if refusal := r.refuse(t.Recent, now); refusal != nil {
				return nil, refusal
			}
		}
	}
	return k.judgeCustom(&facts{in, t.sums("", now), now})
}

func tighter(a, b *fault.Error) bool {
	return b == nil || a.Figures.Remaining != nil && b.Figures.Remaining != nil && *a.Figures.Remaining < *b.Figures.Remaining
}

// limit returns the rule in force for a level, or else the one for everybody.
func (k *kindPolicy) limit(window Window, via channel.Name, level string, now time.Time) (found *LimitRule) {
	for i := range k.limits {
		if r := &k.limits[i]; r.Window == window && r.Channel == via && r.InForce(now) {
			if r.Level == level {
				return r
			}
			if r.Level == "" {
				found = r
			}
		}
	}
	return found
}

func (k *kindPolicy) frequencyApplies(r *FrequencyRule, level string, now time.Time) bool {
	ownRule := func(other FrequencyRule) bool {
		return other.Level == level && other.Seconds == r.Seconds && other.InForce(now)
	}
	return r.InForce(now) && (r.Level == level || r.Level == "" && !slices.ContainsFunc(k.frequencies, ownRule))
}

// judgeCustom applies the custom rules. One that cannot be evaluated acts as if it had matched:
// otherwise whoever chooses a label's value could switch the rule off.
func (k *kindPolicy) judgeCustom(f *facts) (hits []Hit, refusal *fault.Error) {
	for i := range k.customs {
		r := &k.customs[i]
		if !r.InForce(f.now) {
			continue
		}
		holds, failure := r.holds(f)
		if failure == nil && !holds {
			continue
		}
		hit := f.hit(r.Action, r.Type().Name(r.Version), r.Name, f.now)
		if failure != nil {
			hit.Detail, hit.broken = fmt.Sprintf("%s could not be evaluated: %v", r.Name, failure), true
		}
		hits = append(hits, hit)
		if r.Action == Deny {
			return hits, fault.Refuse("risk_denied", "%s (%s) refuses this", hit.Rule, hit.Detail).ByRule(hit.Rule)
		}
	}
	return hits, nil
}
