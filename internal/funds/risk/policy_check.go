package risk

import (
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

// check applies a kind's rules to an intent, given what its owner has done so far. It changes nothing.
// The allow list spares an intent the frequency and custom rules, but not the limits on amounts.
func (k *kindPolicy) check(in Intent, done *tally, allowListed bool, now time.Time) ([]Hit, *fault.Error) {
	if refusal := k.checkLimits(in, done, now); refusal != nil {
		return nil, refusal
	}
	if allowListed {
		return nil, nil
	}
	if refusal := k.checkFrequencies(in, done, now); refusal != nil {
		return nil, refusal
	}
	return k.checkCustoms(&facts{Intent: in, before: done.sums(allChannels, now), now: now})
}

// checkLimits applies each window's limit for all channels, and its limit for the intent's own channel.
// If several are exceeded it names the one with least remaining, so that a request for that much would pass.
func (k *kindPolicy) checkLimits(in Intent, done *tally, now time.Time) *fault.Error {
	var tightest *fault.Error
	for _, window := range []Window{Single, Day, Month} {
		for _, via := range slices.Compact([]channel.Name{allChannels, in.Channel}) {
			limit := k.limitInForce(window, via, in.Subject.Level, now)
			if limit == nil {
				continue
			}
			refusal := limit.refuse(in.Amount, done.sums(via, now).over(window))
			if refusal == nil {
				continue
			}
			if tightest == nil || leavesLess(refusal, tightest) {
				tightest = refusal
			}
		}
	}
	return tightest
}

// leavesLess reports whether less remains under one refusal's limit than under another's.
// A refusal by a minimum says nothing of what remains, so it compares with no other.
func leavesLess(a, b *fault.Error) bool {
	if a.Figures.Remaining == nil || b.Figures.Remaining == nil {
		return false
	}
	return *a.Figures.Remaining < *b.Figures.Remaining
}

// limitInForce returns the limit for a level, or else the one for everybody, or else nil.
func (k *kindPolicy) limitInForce(window Window, via channel.Name, level string, now time.Time) *LimitRule {
	var forEverybody *LimitRule
	for i := range k.limits {
		r := &k.limits[i]
		if r.Window != window || r.Channel != via || !r.InForce(now) {
			continue
		}
		if r.Level == level {
			return r
		}
		if r.Level == "" {
			forEverybody = r
		}
	}
	return forEverybody
}

func (k *kindPolicy) checkFrequencies(in Intent, done *tally, now time.Time) *fault.Error {
	for i := range k.frequencies {
		r := &k.frequencies[i]
		if !k.frequencyApplies(r, in.Subject.Level, now) {
			continue
		}
		if refusal := r.refuse(done.Recent, now); refusal != nil {
			return refusal
		}
	}
	return nil
}

// frequencyApplies reports whether a rule holds for owners of a level.
// A rule for everybody does, unless the level has a rule of its own with the same window.
func (k *kindPolicy) frequencyApplies(r *FrequencyRule, level string, now time.Time) bool {
	if !r.InForce(now) {
		return false
	}
	if r.Level == level {
		return true
	}
	if r.Level != "" {
		return false
	}
	levelHasOwn := slices.ContainsFunc(k.frequencies, func(other FrequencyRule) bool {
		return other.Level == level && other.Seconds == r.Seconds && other.InForce(now)
	})
	return !levelHasOwn
}

// checkCustoms applies the custom rules, up to the first that denies. A rule that cannot be evaluated
// acts as if it had matched. Otherwise whoever chooses a label's value could switch the rule off.
func (k *kindPolicy) checkCustoms(f *facts) ([]Hit, *fault.Error) {
	var hits []Hit
	for i := range k.customs {
		r := &k.customs[i]
		if !r.InForce(f.now) {
			continue
		}
		matched, err := r.matches(f)
		evaluated := err == nil
		if evaluated && !matched {
			continue
		}
		hit := f.hit(r.Action, r.Type().Name(r.Version), reason.Text(r.Name), f.now)
		hit.version = r.Version
		if !evaluated {
			hit.Detail = notEvaluated.With(reason.Text(r.Name), reason.Of(err))
			hit.evaluationFailed = true
		}
		hits = append(hits, hit)
		if r.Action == Deny {
			return hits, fault.Refuse("risk_denied", ruleDenies.With(hit.namedRule())).ByRule(hit.Rule)
		}
	}
	return hits, nil
}
