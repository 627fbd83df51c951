package risk

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/rule"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// usage (已用额度) is a stored tally. An owner's limits are checked under the
// lock of this row, which makes them exact across accounts and instances.
type usage struct {
	Meter string // the row's key: see meterOf
	Epoch int64  // that of the policy under which it was counted; 0 if it must be counted again
	Tally tally

	subject rule.Profile
	kind    ledger.Kind
	policy  *kindPolicy
	changed bool
}

// meterOf returns the key under which an owner's intents of one kind are counted.
func meterOf(subject rule.Profile, kind ledger.Kind) string {
	return subject.Application + " " + string(kind) + " " + subject.Owner
}

// lockUsages locks the wanted rows in order and fills them in. It creates those that are missing.
func lockUsages(ctx context.Context, tx *db.Tx, wanted map[string]*usage) error {
	if len(wanted) == 0 {
		return nil
	}
	meters := slices.Sorted(maps.Keys(wanted))
	found, err := lockStoredUsages(ctx, tx, meters, wanted)
	if err != nil {
		return err
	}
	if found == len(meters) {
		return nil
	}
	// This happens only the first time that an owner is counted. It takes locks out of order,
	// so it could deadlock with another instance, and the transaction is then run again.
	if err := insertUsages(ctx, tx, meters); err != nil {
		return err
	}
	_, err = lockStoredUsages(ctx, tx, meters, wanted)
	return err
}

// lockStoredUsages locks those of the rows that exist, copies them into wanted, and returns how many there were.
func lockStoredUsages(ctx context.Context, tx *db.Tx, meters []string, wanted map[string]*usage) (int, error) {
	found := 0
	err := db.Each(ctx, tx, func(stored usage) error {
		u := wanted[stored.Meter]
		u.Epoch = stored.Epoch
		u.Tally = stored.Tally
		found++
		return nil
	}, `SELECT meter, epoch, tally FROM usage WHERE meter = ANY($1) ORDER BY meter FOR UPDATE`, meters)
	if err != nil {
		return 0, fmt.Errorf("lock the usage of limits: %w", err)
	}
	return found, nil
}

// insertUsages creates an empty row for each meter that has none.
func insertUsages(ctx context.Context, tx *db.Tx, meters []string) error {
	type row struct{ Meter string }
	rows := make([]row, len(meters))
	for i, meter := range meters {
		rows[i].Meter = meter
	}
	err := db.ExecSet(ctx, tx, `INSERT INTO usage (meter, epoch, tally) SELECT meter, 0, '' FROM {set} WHERE true ON CONFLICT DO NOTHING`, rows)
	if err != nil {
		return fmt.Errorf("insert the usage of limits: %w", err)
	}
	return nil
}

// FreeLimits frees the part of their limits that the accounts' owners used for something that has since failed, been closed
// or been released. It does so by having them recounted at their next intent. It locks limits, so call it before locking accounts.
func FreeLimits(ctx context.Context, tx *db.Tx, kind ledger.Kind, accounts ...string) error {
	profiles, err := rule.Profiles(ctx, tx, accounts)
	if err != nil {
		return err
	}
	usages := map[string]*usage{}
	for _, profile := range profiles {
		usages[meterOf(profile, kind)] = &usage{}
	}
	return markStale(ctx, tx, usages)
}

// FreeOrderLimits frees the limits that a buyer used for an order that has ended unpaid, by having the buyer recounted.
func FreeOrderLimits(ctx context.Context, tx *db.Tx, application, buyer string) error {
	meter := meterOf(rule.Profile{Application: application, Owner: buyer}, ledger.Order)
	return markStale(ctx, tx, map[string]*usage{meter: {}})
}

func markStale(ctx context.Context, tx *db.Tx, usages map[string]*usage) error {
	// A missing row is created and locked too, since another transaction may be counting this owner for the first time.
	if err := lockUsages(ctx, tx, usages); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `UPDATE usage SET epoch = 0 WHERE meter = ANY($1)`, slices.Collect(maps.Keys(usages))); err != nil {
		return fmt.Errorf("mark the usage of limits for a recount: %w", err)
	}
	return nil
}
