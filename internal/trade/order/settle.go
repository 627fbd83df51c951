package order

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

const (
	// chunk bounds a transaction of unfreezing or settling, so that other writers get their turn.
	chunk = 2000
	// sheetCost is how many lines take as long to write as their sheet.
	sheetCost = 10
)

// Period is how often a leader gets a sheet.
type Period string

// The periods, in Beijing time.
const (
	Daily   Period = "day"
	Weekly  Period = "week"
	Monthly Period = "month"
)

// Of names the period that an instant is in: "2026-09-01", "2026W36" or "2026-09".
func (p Period) Of(t time.Time) string {
	switch t = t.In(clock.Beijing); p {
	case Daily:
		return t.Format(time.DateOnly)
	case Monthly:
		return t.Format("2006-01")
	default:
		year, week := t.ISOWeek()
		return fmt.Sprintf("%dW%02d", year, week)
	}
}

// Settle gives each leader who has settleable commissions their sheet for this period,
// unless they have it already. It says how many sheets it made.
func (m *Service) Settle(ctx context.Context) (int, error) {
	interrupted, err := db.All[Settlement](ctx, m.DB, selectSheets+` WHERE status <> 'completed' AND filling`)
	if err != nil {
		return 0, err
	}
	trouble := m.topUp(ctx, interrupted)
	period := m.Period.Of(m.DB.Clock().Now())
	waiting, err := db.All[backlog](ctx, m.DB, `SELECT leader_id, COUNT(*) AS commissions FROM commissions WHERE status = 'settleable' GROUP BY leader_id ORDER BY leader_id`)
	if err != nil {
		return 0, err
	}
	made, err := db.Sweep(ctx, m.DB, slices.Values(together(waiting)), func(group []backlog) (int, error) {
		sheets, err := m.openSheets(ctx, group, period)
		return len(sheets), cmp.Or(err, m.topUp(ctx, sheets))
	})
	return made, cmp.Or(trouble, err)
}

// backlog is how many settleable commissions a leader has.
type backlog struct {
	LeaderID    int64
	Commissions int
}

// together says which leaders share a transaction: as many as fit into a chunk.
func together(waiting []backlog) (groups [][]backlog) {
	room := 0
	for _, b := range waiting {
		size := b.Commissions + sheetCost
		if size > room {
			groups, room = append(groups, nil), chunk
		}
		groups[len(groups)-1], room = append(groups[len(groups)-1], b), room-size
	}
	return groups
}

// openSheets makes the leaders' sheets, each with its first chunk of lines.
func (m *Service) openSheets(ctx context.Context, group []backlog, period string) (sheets []Settlement, _ error) {
	leaderIDs := make([]int64, len(group))
	for i, b := range group {
		leaderIDs[i] = b.LeaderID
	}
	earners, err := leader.ByIDs(ctx, m.DB, leaderIDs)
	if err != nil {
		return nil, err
	}
	keys := make([]idempotency.Key, len(leaderIDs))
	for i, id := range leaderIDs {
		keys[i] = idempotency.Key{Number: m.Directory.Number(idempotency.Sheets, "", earners[id].Number+period), ShardKey: id}
	}
	err = m.DB.Write(ctx, func(tx *db.Tx) error {
		claims, err := idempotency.Acquire(ctx, tx, keys...)
		if sheets = nil; err != nil {
			return err
		}
		for i, key := range keys {
			id, free, err := claims.Check(key)
			earner := earners[key.ShardKey]
			sheet := Settlement{
				LeaderID: earner.ID, ID: id, Number: key.Number, Application: earner.Application, Leader: earner.Number,
				Period: period, Status: SettlementPending, Filling: group[i].Commissions > chunk, CreatedAt: tx.Now(), UpdatedAt: tx.Now(),
			}
			if free {
				_, err = sheet.fill(ctx, tx, min(group[i].Commissions, chunk))
			}
			if err != nil {
				return err
			}
			if sheet.ItemCount > 0 { // if all were refunded a moment ago, the period's key stays free
				claims.Use(key)
				sheets = append(sheets, sheet)
			}
		}
		if err := claims.Save(ctx, tx); err != nil {
			return err
		}
		if err := db.Insert(ctx, tx, "sheets", sheets...); err != nil {
			return err
		}
		return announceFilled(ctx, tx, sheets...)
	})
	if err != nil {
		return nil, err
	}
	return sheets, nil
}

// announceFilled leaves out the sheets whose totals are still growing.
func announceFilled(ctx context.Context, tx *db.Tx, sheets ...Settlement) error {
	filled := slices.DeleteFunc(slices.Clone(sheets), func(s Settlement) bool { return s.Filling })
	return event.EmitAll(ctx, tx, filled, func(s Settlement) (string, event.Type) { return s.Application, "settlement.pending" })
}

// topUp gives sheets the rest of their lines. Trouble with one holds up no other.
func (m *Service) topUp(ctx context.Context, sheets []Settlement) (trouble error) {
	for _, sheet := range sheets {
		trouble = cmp.Or(trouble, m.fillSheet(ctx, sheet))
	}
	return trouble
}

// fillSheet adds a chunk at a time.
func (m *Service) fillSheet(ctx context.Context, sheet Settlement) error {
	key := Key{sheet.LeaderID, sheet.ID}
	for sheet.Filling {
		err := m.DB.Write(ctx, func(tx *db.Tx) (err error) {
			sheet, err = changeSheet(ctx, tx, key, func(s *Settlement) error { return s.fillOn(ctx, tx) })
			return err
		})
		if err != nil {
			return fmt.Errorf("fill sheet %d: %w", key.ID, err)
		}
	}
	return nil
}

// fillOn ends at an empty chunk, since a refund can make any of them short.
func (s *Settlement) fillOn(ctx context.Context, tx *db.Tx) error {
	if !s.Filling {
		return nil
	}
	count, err := s.fill(ctx, tx, chunk)
	if s.Filling = count > 0; err != nil {
		return err
	}
	return announceFilled(ctx, tx, *s)
}

// fill puts some of the leader's settleable commissions on the sheet.
func (s *Settlement) fill(ctx context.Context, tx *db.Tx, most int) (int, error) {
	changes, err := db.All[StatusChange](ctx, tx, `UPDATE commissions SET status = 'settled', sheet_id = $2, sheet = $3, line_amount = net
		WHERE status = 'settleable' AND leader_id = $1 AND id <= (SELECT MAX(id) FROM (
			SELECT id FROM commissions WHERE status = 'settleable' AND leader_id = $1 ORDER BY id LIMIT $4) AS first)`+returningChanges, s.LeaderID, s.ID, s.Number, most)
	for _, c := range changes {
		s.TotalAmount, s.ItemCount = s.TotalAmount+c.Net, s.ItemCount+1
	}
	if err != nil {
		return 0, err
	}
	return len(changes), emitCommissions(ctx, tx, changes...)
}
