package risk

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// usage is a stored tally. Its row is the lock under which an owner's limits are
// checked, which is what makes them exact across accounts and instances.
type usage struct {
	Meter string
	Epoch int64
	Tally tally

	subject rule.Profile
	kind    ledger.Kind
	policy  *kindPolicy
	changed bool
}

func meterOf(subject rule.Profile, kind ledger.Kind) string {
	return subject.Application + " " + string(kind) + " " + subject.Owner
}

type meter struct{ Meter string }

// lockUsage locks and loads rows in order, creating those that are missing.
func lockUsage(ctx context.Context, tx *db.Tx, wanted map[string]*usage) error {
	if len(wanted) == 0 {
		return nil
	}
	names, found := slices.Sorted(maps.Keys(wanted)), 0
	load := func(stored usage) error {
		wanted[stored.Meter].Epoch, wanted[stored.Meter].Tally = stored.Epoch, stored.Tally
		found++
		return nil
	}
	const locking = `SELECT meter, epoch, tally FROM usage WHERE meter = ANY($1) ORDER BY meter FOR UPDATE`
	if err := db.Each(ctx, tx, load, locking, names); err != nil || found == len(names) {
		return err
	}
	// Once in each owner's life. Out of order, it could deadlock with another instance, and is then run again.
	meters := make([]meter, len(names))
	for i, name := range names {
		meters[i].Meter = name
	}
	if err := db.ExecSet(ctx, tx, `INSERT INTO usage (meter, epoch, tally) SELECT meter, 0, '' FROM {set} WHERE true ON CONFLICT DO NOTHING`, meters); err != nil {
		return err
	}
	return db.Each(ctx, tx, load, locking, names)
}

// past is a row of the view intents.
type past struct {
	Account   string
	Kind      ledger.Kind
	Channel   channel.Name
	Counted   money.Fen
	CreatedAt time.Time
}

// recount makes tallies anew from history. So a new limit counts what was done
// before it, and nothing need be counted while there is none.
func recount(ctx context.Context, tx *db.Tx, stale []*usage, now time.Time) error {
	since := clock.StartOfMonth(now)
	ofBuyers, ofAccounts := map[string]*usage{}, map[string]*usage{}
	for _, u := range stale {
		u.Epoch, u.Tally, u.changed = u.policy.epoch, tally{}, true
		if u.kind == ledger.Order {
			ofBuyers[u.Meter] = u
		} else {
			ofAccounts[u.Meter] = u
		}
		if recalled := now.Add(-u.policy.recall); recalled.Before(since) {
			since = recalled
		}
	}
	if err := recountOrders(ctx, tx, ofBuyers, since); err != nil {
		return err
	}
	return recountIntents(ctx, tx, ofAccounts, since)
}

// countedOfOrder is how much of its buyer's limits an order uses.
const countedOfOrder = `CASE WHEN status IN ('cancelled', 'expired') THEN 0 ELSE total END`

func recountOrders(ctx context.Context, tx *db.Tx, byMeter map[string]*usage, since time.Time) error {
	buyers := map[string][]string{} // by application
	for _, u := range byMeter {
		buyers[u.subject.Application] = append(buyers[u.subject.Application], u.subject.Owner)
	}
	type order struct {
		rule.Profile
		Counted   money.Fen
		CreatedAt time.Time
	}
	for application, names := range buyers {
		err := db.Each(ctx, tx, func(o order) error {
			u := byMeter[meterOf(o.Profile, ledger.Order)]
			u.Tally.add("", o.Counted, o.CreatedAt, u.policy.keep)
			return nil
		}, `SELECT application, buyer AS owner, `+countedOfOrder+` AS counted, created_at FROM orders
			WHERE application = $1 AND buyer = ANY($2) AND created_at >= $3 ORDER BY buyer, created_at`, application, names, since)
		if err != nil {
			return fmt.Errorf("count the buyers' orders: %w", err)
		}
	}
	return nil
}

func recountIntents(ctx context.Context, tx *db.Tx, byMeter map[string]*usage, since time.Time) error {
	if len(byMeter) == 0 {
		return nil
	}
	owners := map[rule.Owner]bool{}
	for _, u := range byMeter {
		owners[rule.Owner{Application: u.subject.Application, Owner: u.subject.Owner}] = true
	}
	type account struct {
		ID int64
		rule.Profile
	}
	accounts, err := db.AllSet[account](ctx, tx, `SELECT a.id, a.number AS account, a.application, a.owner
		FROM {set} JOIN accounts a ON a.application = given.application AND a.owner = given.owner WHERE a.unit = 'CNY'`, slices.Collect(maps.Keys(owners)))
	if err != nil {
		return err
	}
	subjects := make(map[string]rule.Profile, len(accounts))
	ids := make([]int64, len(accounts))
	for i, a := range accounts {
		subjects[a.Account], ids[i] = a.Profile, a.ID
	}
	return db.Each(ctx, tx, func(p past) error {
		if u := byMeter[meterOf(subjects[p.Account], p.Kind)]; u != nil {
			u.Tally.add(p.Channel, p.Counted, p.CreatedAt, u.policy.keep)
		}
		return nil
	}, `SELECT account, kind, channel, counted, created_at FROM intents WHERE account = ANY($1) AND account_id = ANY($2) AND created_at >= $3 ORDER BY created_at`,
		slices.Collect(maps.Keys(subjects)), ids, since)
}

// GiveBack has the accounts' owners counted again, because something of theirs
// has failed, closed or been released. It locks limits, so it comes before accounts are locked.
func GiveBack(ctx context.Context, tx *db.Tx, kind ledger.Kind, accounts ...string) error {
	profiles, err := rule.Profiles(ctx, tx, accounts)
	if err != nil {
		return err
	}
	meters := map[string]*usage{}
	for _, p := range profiles {
		meters[meterOf(p, kind)] = &usage{}
	}
	return markStale(ctx, tx, meters)
}

// GiveBackOrder is [GiveBack] for a buyer whose order has ended unpaid.
func GiveBackOrder(ctx context.Context, tx *db.Tx, application, buyer string) error {
	name := meterOf(rule.Profile{Application: application, Owner: buyer}, ledger.Order)
	return markStale(ctx, tx, map[string]*usage{name: {}})
}

func markStale(ctx context.Context, tx *db.Tx, meters map[string]*usage) error {
	// Even a row that does not exist yet: someone may be counting this owner for the first time right now.
	if err := lockUsage(ctx, tx, meters); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `UPDATE usage SET epoch = 0 WHERE meter = ANY($1)`, slices.Collect(maps.Keys(meters)))
	return err
}
