package commission

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/directory"
	"github.com/zhangfang-ledger/zhangfang/internal/event"
	"github.com/zhangfang-ledger/zhangfang/internal/leader"
)

// chunk bounds a transaction of unfreezing or settling, so that other writers get their turn.
const chunk = 2000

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

// Unfreeze makes settleable the commissions whose freeze has run out, and says how many there were.
func (m *Paymaster) Unfreeze(ctx context.Context) (total int, err error) {
	now := m.DB.Clock().Now()
	for count := 0; err == nil; total += count {
		var due []Key
		if due, err = db.All[Key](ctx, m.DB, `SELECT leader_id, id FROM commissions
			WHERE status = 'frozen' AND frozen_until > 0 AND frozen_until <= $1 ORDER BY frozen_until LIMIT $2`, now, chunk); err != nil || len(due) == 0 {
			return total, err
		}
		err = m.DB.Write(ctx, func(tx *db.Tx) error {
			changes, err := db.AllSet[StatusChange](ctx, tx, `UPDATE commissions SET status = 'settleable' FROM {set}
				WHERE commissions.leader_id = given.leader_id AND commissions.id = given.id AND commissions.status = 'frozen'`+returningChanges, due)
			if count = len(changes); err != nil {
				return err
			}
			return announce(ctx, tx, changes...)
		})
	}
	return total, err
}

// Settle gives each leader who has settleable commissions their sheet for this period,
// unless they have it already. It says how many sheets it made.
func (m *Paymaster) Settle(ctx context.Context) (made int, err error) {
	period := m.Period.Of(m.DB.Clock().Now())
	err = pages(ctx, m.DB, func(id int64) int64 { return id }, func(leaderID int64) error {
		fresh, err := m.settleLeader(ctx, leaderID, period)
		if fresh {
			made++
		}
		return err
	}, `SELECT DISTINCT leader_id FROM commissions WHERE status = 'settleable' AND leader_id > $1 ORDER BY leader_id LIMIT $2`)
	return made, err
}

func (m *Paymaster) settleLeader(ctx context.Context, leaderID int64, period string) (fresh bool, err error) {
	earner, err := leader.ByID(ctx, m.DB, leaderID)
	if err != nil {
		return false, err
	}
	var sheet Sheet
	var count int
	err = m.DB.Write(ctx, func(tx *db.Tx) (err error) {
		var identity directory.Identity
		if identity, fresh, err = m.Directory.FirstOn(ctx, tx, directory.Sheets, earner.Number+period, leaderID); err != nil || !fresh {
			return err
		}
		sheet = Sheet{
			LeaderID: leaderID, ID: identity.ID, Number: identity.Number, Application: earner.Application, Leader: earner.Number,
			Period: period, Status: SheetPending, CreatedAt: tx.Now(), UpdatedAt: tx.Now(),
		}
		if count, err = sheet.fill(ctx, tx); err != nil {
			return err
		}
		if count == 0 { // refunded a moment ago; undo, so that the period's key stays free
			return db.ErrNoRows
		}
		if err := db.Insert(ctx, tx, "sheets", sheet); err != nil {
			return err
		}
		return event.Emit(ctx, tx, sheet.Application, "settlement.pending", sheet)
	})
	for err == nil && fresh && count == chunk {
		err = m.DB.Write(ctx, func(tx *db.Tx) error {
			_, err := changeSheet(ctx, tx, Key{leaderID, sheet.ID}, func(s *Sheet) (err error) {
				if count = 0; s.Status == SheetPending {
					count, err = s.fill(ctx, tx)
				}
				return err
			})
			return err
		})
	}
	return fresh && err == nil, db.OrMissing(err, nil)
}

// fill puts a chunk of the leader's settleable commissions on the sheet.
func (s *Sheet) fill(ctx context.Context, tx *db.Tx) (int, error) {
	changes, err := db.All[StatusChange](ctx, tx, `UPDATE commissions SET status = 'settled', sheet_id = $2, sheet = $3, line_amount = net
		WHERE status = 'settleable' AND leader_id = $1 AND id IN (
			SELECT id FROM commissions WHERE status = 'settleable' AND leader_id = $1 ORDER BY id LIMIT $4)`+returningChanges, s.LeaderID, s.ID, s.Number, chunk)
	for _, c := range changes {
		s.TotalAmount, s.ItemCount = s.TotalAmount+c.Net, s.ItemCount+1
	}
	if err != nil {
		return 0, err
	}
	return len(changes), announce(ctx, tx, changes...)
}
