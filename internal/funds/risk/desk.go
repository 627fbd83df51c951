package risk

import (
	"context"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// Checker judges the intents of one database transaction. Like a ledger.Book it is
// opened with a few queries however many they are, decides in memory, and is saved.
type Checker struct {
	tx       *db.Tx
	policies map[string]Policy // by application
	usages   map[string]*usage
	listed   map[listKey][]ListEntry
	hits     []Hit
}

// NewChecker locks the limits of the intents' owners. It comes before their accounts are locked.
func NewChecker(ctx context.Context, tx *db.Tx, policies map[string]Policy, intents []Intent, now time.Time) (*Checker, error) {
	d := &Checker{tx: tx, policies: policies, usages: map[string]*usage{}}
	for _, in := range intents {
		if k := d.policies[in.Subject.Application].byKind[in.Kind]; k != nil && k.epoch != 0 && in.metered() {
			name := meterOf(in.Subject, in.Kind)
			d.usages[name] = &usage{Meter: name, subject: in.Subject, kind: in.Kind, policy: k}
		}
	}
	if err := lockUsage(ctx, tx, d.usages); err != nil {
		return nil, err
	}
	var stale []*usage
	for _, u := range d.usages {
		if u.Epoch != u.policy.epoch {
			stale = append(stale, u)
		}
	}
	if err := recount(ctx, tx, stale, now); err != nil {
		return nil, err
	}
	// A refusal usually undoes its transaction, and must be on record all the same.
	tx.OnRollback(func(ctx context.Context, tx *db.Tx) error {
		return db.Insert(ctx, tx, "risk_hits", slices.DeleteFunc(d.hits, func(h Hit) bool { return h.Action != Deny })...)
	}, func() bool { return slices.ContainsFunc(d.hits, func(h Hit) bool { return h.Action == Deny }) })
	return d, d.loadLists(ctx, intents)
}

// Judge refuses an intent or lets it pass. If a rule wants it reviewed, it names that rule.
func (d *Checker) Judge(in Intent, now time.Time) (review string, err error) {
	trusted, refusal := d.checkLists(in, now)
	var hits []Hit
	if k := d.policies[in.Subject.Application].byKind[in.Kind]; refusal == nil && k != nil && in.metered() {
		hits, refusal = k.judge(in, d.tally(in), trusted, now)
	}
	// A refusal is logged once, in the words that the caller gets.
	hits = slices.DeleteFunc(hits, func(h Hit) bool { return h.Action == Deny })
	d.hits = append(d.hits, hits...)
	if refusal != nil {
		d.hits = append(d.hits, in.hit(Deny, refusal.Figures.Rule, refusal.Message, now))
		return "", refusal
	}
	if i := slices.IndexFunc(hits, func(h Hit) bool { return h.Action == Review }); i >= 0 {
		return hits[i].Rule + " (" + hits[i].Detail + ")", nil
	}
	return "", nil
}

func (d *Checker) tally(in Intent) *tally {
	if u := d.usages[meterOf(in.Subject, in.Kind)]; u != nil {
		return &u.Tally
	}
	return &tally{}
}

// Count uses up an intent's share of its owner's limits, once it has gone ahead.
func (d *Checker) Count(in Intent, now time.Time) {
	if u := d.usages[meterOf(in.Subject, in.Kind)]; u != nil && in.metered() {
		u.Tally.add(in.Channel, in.Amount, now, u.policy.keep)
		u.changed = true
	}
}

// Save stores the tallies and the hits.
func (d *Checker) Save(ctx context.Context) error {
	var changed []usage
	for _, u := range d.usages {
		if u.changed {
			changed = append(changed, *u)
		}
	}
	if err := db.ExecSet(ctx, d.tx, `UPDATE usage SET epoch = given.epoch, tally = given.tally FROM {set} WHERE usage.meter = given.meter`, changed); err != nil {
		return err
	}
	return db.Insert(ctx, d.tx, "risk_hits", d.hits...)
}
