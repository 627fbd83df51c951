package order

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// recentCommissions bounds how many of a leader's commissions are read to tell when their next settlements are made.
const recentCommissions = 50

// addOutlook says of unpaid commissions why they wait, and when they should arrive. It is given their orders, by number.
func (s *Service) addOutlook(ctx context.Context, q db.Querier, unpaid []*Commission, orders map[string]*Order) error {
	if len(unpaid) == 0 {
		return nil
	}
	v := &outlook{now: s.DB.Clock().Now(), period: s.Period, orders: orders}
	if err := v.load(ctx, q, unpaid); err != nil {
		return err
	}
	for _, c := range unpaid {
		c.ExpectedAt = v.forecastOf(c).expectedAt()
		c.Waiting = v.sentenceOn(c)
		c.waitFor(v.whyWaiting(c))
	}
	return nil
}

func (v *outlook) load(ctx context.Context, q db.Querier, unpaid []*Commission) error {
	if err := v.loadPayouts(ctx, q, unpaid); err != nil {
		return err
	}
	if err := v.loadShares(ctx, q, unpaid); err != nil {
		return err
	}
	earners := map[int64]bool{}
	for _, c := range unpaid {
		earners[c.LeaderID] = true
		for _, share := range v.shares[c.orderKey()] {
			earners[share.LeaderID] = true
		}
	}
	earnerIDs := slices.Collect(maps.Keys(earners))
	if err := v.loadEarners(ctx, q, earnerIDs); err != nil {
		return err
	}
	if err := v.loadSettlements(ctx, q, earnerIDs); err != nil {
		return err
	}
	if err := v.loadObstacles(ctx, q, unpaid); err != nil {
		return err
	}
	return v.loadRecent(ctx, q, earnerIDs)
}

// loadObstacles reads how things stand with the outside payouts, the wallets and the recovery that commissions may wait for.
func (v *outlook) loadObstacles(ctx context.Context, q db.Querier, unpaid []*Commission) error {
	commissions := slices.Clone(unpaid)
	for _, shares := range v.shares {
		commissions = append(commissions, shares...)
	}
	var matured []string
	inactive := map[int64]bool{}
	wasPaused := false
	for _, c := range commissions {
		if c.matured() {
			matured = append(matured, c.Number)
		}
		if c.WaitingCode == WaitsForWallet {
			inactive[c.LeaderID] = true
		}
		wasPaused = wasPaused || c.WaitingCode == WaitsForRecovery
	}

	var err error
	v.proposedOutside, err = proposedOutside(ctx, q, matured)
	if err != nil {
		return err
	}
	v.walletStatus = map[int64]ledger.Status{}
	for id := range inactive {
		v.walletStatus[id], err = walletStatus(ctx, q, v.leaders[id])
		if err != nil {
			return err
		}
	}
	if wasPaused {
		v.paused, err = recovery.Paused(ctx, q)
	}
	return err
}

func (v *outlook) loadPayouts(ctx context.Context, q db.Querier, unpaid []*Commission) error {
	orderIDs := db.ByShard{}
	for _, c := range unpaid {
		if c.OrderID != 0 {
			orderIDs.Add(c.SupplierID, c.OrderID)
		}
	}
	v.payouts = map[Key]Payout{}
	err := db.EachSharded(ctx, q, func(p Payout) error {
		v.payouts[p.Key] = p
		return nil
	}, selectPayouts+" WHERE leader_id = $1 AND id = ANY($2)", orderIDs)
	if err != nil {
		return fmt.Errorf("load the commissions' payouts: %w", err)
	}
	return nil
}

// loadShares loads the commissions that must be shared before a channel releases a supplier's money.
func (v *outlook) loadShares(ctx context.Context, q db.Querier, unpaid []*Commission) error {
	ordersByEarner := db.ByShard{}
	for _, c := range unpaid {
		payout := v.payouts[c.orderKey()]
		if c.Role != split.Supplier || payout.Held == 0 {
			continue
		}
		for _, earnerID := range payout.earnerIDs() {
			if earnerID != c.LeaderID {
				ordersByEarner.Add(earnerID, c.OrderID)
			}
		}
	}
	v.shares = map[Key][]*Commission{}
	err := db.EachSharded(ctx, q, func(share Commission) error {
		if share.awaitsPayout() {
			v.shares[share.orderKey()] = append(v.shares[share.orderKey()], &share)
		}
		return nil
	}, selectCommissions+" WHERE leader_id = $1 AND order_id = ANY($2) AND source = 'order'", ordersByEarner)
	if err != nil {
		return fmt.Errorf("load the shares that come before the suppliers' money: %w", err)
	}
	return nil
}

func (v *outlook) loadEarners(ctx context.Context, q db.Querier, ids []int64) (err error) {
	v.leaders, err = leader.ByIDs(ctx, q, ids)
	if err != nil {
		return fmt.Errorf("load the commissions' earners: %w", err)
	}
	var wallets []string
	for _, l := range v.leaders {
		wallets = append(wallets, l.Wallet)
	}
	v.blocked, err = risk.BlockedAccounts(ctx, q, v.now, wallets...)
	if err != nil {
		return fmt.Errorf("look for the commissions' earners on the block list: %w", err)
	}
	return nil
}

// loadSettlements finds the earners' settlements of the present period, and those that have failed their check.
func (v *outlook) loadSettlements(ctx context.Context, q db.Querier, earnerIDs []int64) error {
	present := v.period.Of(v.now)
	v.hasSettlement = map[int64]bool{}
	v.failedSettlement = map[Key]bool{}
	err := db.EachSharded(ctx, q, func(st Settlement) error {
		if st.Period == present {
			v.hasSettlement[st.LeaderID] = true
		}
		v.failedSettlement[st.key()] = st.Status == SettlementFailed && !st.Checked
		return nil
	}, selectSettlements+` WHERE leader_id = $1 AND (period = ANY($2) OR status = 'failed')`, forEach(earnerIDs, present))
	if err != nil {
		return fmt.Errorf("load the earners' settlements: %w", err)
	}
	return nil
}

func (v *outlook) loadRecent(ctx context.Context, q db.Querier, earnerIDs []int64) error {
	query := fmt.Sprintf(`SELECT leader_id, id, status, frozen_until FROM commissions
		WHERE leader_id = $1 AND source = ANY($2) ORDER BY created_at DESC, id DESC LIMIT %d`, recentCommissions)
	v.recent = map[int64][]recentCommission{}
	err := db.EachSharded(ctx, q, func(c recentCommission) error {
		v.recent[c.LeaderID] = append(v.recent[c.LeaderID], c)
		return nil
	}, query, forEach(earnerIDs, string(FromOrder), string(FromAdjustment)))
	if err != nil {
		return fmt.Errorf("load the earners' newest commissions: %w", err)
	}
	return nil
}

// forEach gives every leader's shard the same values, for [db.EachSharded].
func forEach(leaderIDs []int64, values ...string) map[int64][]string {
	shards := make(map[int64][]string, len(leaderIDs))
	for _, id := range leaderIDs {
		shards[id] = values
	}
	return shards
}
