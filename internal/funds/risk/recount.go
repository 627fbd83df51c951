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

// pastIntent is a row of the view intents.
type pastIntent struct {
	Account   string
	Kind      ledger.Kind
	Channel   channel.Name
	Counted   money.Fen // how much of its owner's limits it still uses
	CreatedAt time.Time
}

// countedOfOrder is SQL for how much of its buyer's limits an order uses.
const countedOfOrder = `CASE WHEN status IN ('cancelled', 'expired') THEN 0 ELSE total END`

// recount rebuilds tallies from history. So a new limit counts what was done
// before it, and nothing needs to be counted while there is no limit.
func recount(ctx context.Context, tx *db.Tx, stale []*usage, now time.Time) error {
	since := clock.StartOfMonth(now)
	ofOrders := map[string]*usage{}
	ofAccounts := map[string]*usage{}
	for _, u := range stale {
		u.Epoch = u.policy.epoch
		u.Tally = tally{}
		u.changed = true
		if u.kind == ledger.Order {
			ofOrders[u.Meter] = u
		} else {
			ofAccounts[u.Meter] = u
		}
		// A frequency rule's window can reach back into the month before.
		windowStart := now.Add(-u.policy.longestWindow)
		if windowStart.Before(since) {
			since = windowStart
		}
	}
	if err := recountOrders(ctx, tx, ofOrders, since); err != nil {
		return err
	}
	return recountIntents(ctx, tx, ofAccounts, since)
}

// recountOrders adds the buyers' orders to their tallies.
func recountOrders(ctx context.Context, tx *db.Tx, byMeter map[string]*usage, since time.Time) error {
	buyersByApplication := map[string][]string{}
	for _, u := range byMeter {
		application := u.subject.Application
		buyersByApplication[application] = append(buyersByApplication[application], u.subject.Owner)
	}
	type order struct {
		rule.Profile
		Counted   money.Fen
		CreatedAt time.Time
	}
	for application, buyers := range buyersByApplication {
		err := db.Each(ctx, tx, func(o order) error {
			u := byMeter[meterOf(o.Profile, ledger.Order)]
			u.Tally.add(allChannels, o.Counted, o.CreatedAt, u.policy.timesToKeep)
			return nil
		}, `SELECT application, buyer AS owner, `+countedOfOrder+` AS counted, created_at FROM orders
			WHERE application = $1 AND buyer = ANY($2) AND created_at >= $3 ORDER BY buyer, created_at`, application, buyers, since)
		if err != nil {
			return fmt.Errorf("count the buyers' orders: %w", err)
		}
	}
	return nil
}

// recountIntents adds what the owners have done with all their accounts to their tallies.
func recountIntents(ctx context.Context, tx *db.Tx, byMeter map[string]*usage, since time.Time) error {
	if len(byMeter) == 0 {
		return nil
	}
	profiles, ids, err := moneyAccounts(ctx, tx, byMeter)
	if err != nil {
		return err
	}
	err = db.Each(ctx, tx, func(past pastIntent) error {
		if u, ok := byMeter[meterOf(profiles[past.Account], past.Kind)]; ok {
			u.Tally.add(past.Channel, past.Counted, past.CreatedAt, u.policy.timesToKeep)
		}
		return nil
	}, `SELECT account, kind, channel, counted, created_at FROM intents
		WHERE account = ANY($1) AND account_id = ANY($2) AND created_at >= $3 ORDER BY created_at`, slices.Collect(maps.Keys(profiles)), ids, since)
	if err != nil {
		return fmt.Errorf("count the owners' past intents: %w", err)
	}
	return nil
}

// moneyAccounts finds the owners' accounts that count in fen. It returns their profiles by number, and their ids.
func moneyAccounts(ctx context.Context, tx *db.Tx, byMeter map[string]*usage) (map[string]rule.Profile, []int64, error) {
	owners := map[rule.Owner]bool{}
	for _, u := range byMeter {
		owners[rule.Owner{Application: u.subject.Application, Owner: u.subject.Owner}] = true
	}
	type account struct {
		ID int64
		rule.Profile
	}
	accounts, err := db.AllSet[account](ctx, tx, `SELECT a.id, a.number AS account, a.application, a.owner
		FROM {set} JOIN accounts a ON a.application = given.application AND a.owner = given.owner WHERE a.unit = 'CNY'`,
		slices.Collect(maps.Keys(owners)))
	if err != nil {
		return nil, nil, fmt.Errorf("load the owners' accounts: %w", err)
	}
	profiles := make(map[string]rule.Profile, len(accounts))
	ids := make([]int64, len(accounts))
	for i, a := range accounts {
		profiles[a.Account] = a.Profile
		ids[i] = a.ID
	}
	return profiles, ids, nil
}
