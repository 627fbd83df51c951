package order

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// settlementCost is how many commissions take as long to write as their settlement.
const settlementCost = 10

// Settle gives each leader who has settleable commissions their settlement for this period,
// unless they have it already. It says how many settlements it made.
func (s *Service) Settle(ctx context.Context) (int, error) {
	interrupted, err := db.All[Settlement](ctx, s.DB, selectSettlements+` WHERE status <> 'completed' AND filling`)
	if err != nil {
		return 0, fmt.Errorf("find the settlements that an earlier run left unfilled: %w", err)
	}
	fillErr := s.fillSettlements(ctx, interrupted)

	period := s.Period.Of(s.DB.Clock().Now())
	backlogs, err := db.All[backlog](ctx, s.DB, `SELECT leader_id, COUNT(*) AS commissions FROM commissions
		WHERE status = 'settleable' GROUP BY leader_id ORDER BY leader_id`)
	if err != nil {
		return 0, fmt.Errorf("count the settleable commissions: %w", err)
	}
	made, err := db.Sweep(ctx, s.DB, slices.Values(groupBacklogs(backlogs)), func(group []backlog) (int, error) {
		settlements, err := s.openSettlements(ctx, group, period)
		if err != nil {
			return 0, err
		}
		return len(settlements), s.fillSettlements(ctx, settlements)
	})
	if fillErr != nil {
		return made, fillErr
	}
	return made, err
}

// backlog is how many settleable commissions a leader has.
type backlog struct {
	LeaderID    int64
	Commissions int
}

// groupBacklogs says which leaders share a transaction: as many as fit into rowsPerCommit.
func groupBacklogs(backlogs []backlog) [][]backlog {
	var groups [][]backlog
	room := 0
	for _, b := range backlogs {
		size := b.Commissions + settlementCost
		if size > room {
			groups = append(groups, nil)
			room = rowsPerCommit
		}
		last := len(groups) - 1
		groups[last] = append(groups[last], b)
		room -= size
	}
	return groups
}

// openSettlements makes some leaders' settlements in one transaction, each with as many commissions as that takes.
func (s *Service) openSettlements(ctx context.Context, group []backlog, period string) ([]Settlement, error) {
	leaderIDs := make([]int64, len(group))
	for i, b := range group {
		leaderIDs[i] = b.LeaderID
	}
	leaders, err := leader.ByIDs(ctx, s.DB, leaderIDs)
	if err != nil {
		return nil, fmt.Errorf("load the leaders to settle: %w", err)
	}
	// A number follows from the leader and the period, so no leader gets two settlements for one period.
	keys := make([]idempotency.Key, len(group))
	for i, id := range leaderIDs {
		keys[i] = idempotency.Key{Number: s.Directory.Number(idempotency.Settlements, "", leaders[id].Number+period), ShardKey: id}
	}

	var opened []Settlement
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		opened = nil // an earlier try of this transaction may have added some
		acquired, err := idempotency.Acquire(ctx, tx, keys...)
		if err != nil {
			return fmt.Errorf("acquire the settlements' keys: %w", err)
		}
		for i, key := range keys {
			id, isNew, err := acquired.Check(key)
			if err != nil {
				return fmt.Errorf("acquire the key of settlement %s: %w", key.Number, err)
			}
			if !isNew {
				continue
			}
			st := newSettlement(id, key.Number, leaders[key.ShardKey], period, tx.Now())
			st.Filling = group[i].Commissions > rowsPerCommit
			added, err := addCommissions(ctx, tx, &st, min(group[i].Commissions, rowsPerCommit))
			if err != nil {
				return err
			}
			if added > 0 { // if all were refunded a moment ago, the period's key stays free
				acquired.Use(key)
				opened = append(opened, st)
			}
		}
		if err := acquired.Save(ctx, tx); err != nil {
			return fmt.Errorf("save the settlements' keys: %w", err)
		}
		if err := db.Insert(ctx, tx, "sheets", opened...); err != nil {
			return fmt.Errorf("insert the settlements: %w", err)
		}
		return announceFilled(ctx, tx, opened...)
	})
	if err != nil {
		return nil, err
	}
	return opened, nil
}

func newSettlement(id int64, number string, l leader.Leader, period string, now time.Time) Settlement {
	return Settlement{
		LeaderID:    l.ID,
		ID:          id,
		Number:      number,
		Application: l.Application,
		Leader:      l.Number,
		Period:      period,
		Status:      SettlementPending,
		CreatedAt:   now,
		UpdatedAt:   now,
	}
}

// announceFilled emits the events of new settlements, but not of those whose totals are still growing.
func announceFilled(ctx context.Context, tx *db.Tx, settlements ...Settlement) error {
	filled := slices.DeleteFunc(slices.Clone(settlements), func(st Settlement) bool { return st.Filling })
	return emitSettlements(ctx, tx, filled...)
}

// fillSettlements gives settlements the rest of their commissions.
// An error with one holds up no other, and the first error is returned.
func (s *Service) fillSettlements(ctx context.Context, settlements []Settlement) error {
	var firstErr error
	for _, st := range settlements {
		err := s.fillSettlement(ctx, st)
		if firstErr == nil {
			firstErr = err
		}
	}
	return firstErr
}

// fillSettlement adds commissions in one transaction after another, until none is left.
func (s *Service) fillSettlement(ctx context.Context, st Settlement) error {
	filling := st.Filling
	for filling {
		err := s.DB.Write(ctx, func(tx *db.Tx) error {
			after, err := changeSettlement(ctx, tx, st.key(), func(locked *Settlement) error { return fillOnce(ctx, tx, locked) })
			filling = after.Filling
			return err
		})
		if err != nil {
			return fmt.Errorf("fill sheet %d: %w", st.ID, err)
		}
	}
	return nil
}

// fillOnce adds one transaction's worth of commissions. The filling ends only when
// it finds none, since a refund can make any one transaction come up short.
func fillOnce(ctx context.Context, tx *db.Tx, st *Settlement) error {
	if !st.Filling {
		return nil
	}
	added, err := addCommissions(ctx, tx, st, rowsPerCommit)
	if err != nil {
		return err
	}
	st.Filling = added > 0
	return announceFilled(ctx, tx, *st)
}

// addCommissions puts up to limit of the leader's settleable commissions on a settlement, and says how many there were.
func addCommissions(ctx context.Context, tx *db.Tx, st *Settlement, limit int) (int, error) {
	// A net below zero is a debt already, and its line pays nothing.
	changes, err := db.All[StatusChange](ctx, tx, `UPDATE commissions
		SET status = 'settled', sheet_id = $2, sheet = $3, line_amount = CASE WHEN net > 0 THEN net ELSE 0 END
		WHERE status = 'settleable' AND leader_id = $1 AND id <= (SELECT MAX(id) FROM (
			SELECT id FROM commissions WHERE status = 'settleable' AND leader_id = $1 ORDER BY id LIMIT $4) AS first)`+returningStatusChanges,
		st.LeaderID, st.ID, st.Number, limit)
	if err != nil {
		return 0, fmt.Errorf("put commissions on settlement %s: %w", st.Number, err)
	}
	for _, c := range changes {
		st.TotalAmount += max(c.Net, 0)
		st.ItemCount++
	}
	return len(changes), emitCommissions(ctx, tx, changes...)
}
