package order

import (
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
)

// BlockedAfter is how long a sheet may be under way before someone should look at it.
const BlockedAfter = 24 * time.Hour

// WarnOfBlocked raises an alert for each sheet that has neither completed nor failed in time,
// as when its leader is in dispute, and says how many such sheets there are.
func (m *Service) WarnOfBlocked(ctx context.Context) (count int, err error) {
	err = pages(ctx, m.DB, func(s Settlement) int64 { return s.ID }, func(s Settlement) error {
		count++
		message := "It has been unpaid for a day."
		why, err := db.One[string](ctx, m.DB, `SELECT waiting`+onSheet+` AND `+lineIsOpen+` AND waiting <> '' ORDER BY id LIMIT 1`, s.LeaderID, s.ID)
		if err == nil {
			message += " A line is waiting: " + why
		} else if db.OrMissing(err, nil) != nil {
			return err
		}
		return m.DB.Write(ctx, func(tx *db.Tx) error {
			return alert.Raise(ctx, tx, alert.Alert{Application: s.Application, Kind: alert.SheetBlocked, Subject: s.Number, Message: message})
		})
	}, selectSheets+` WHERE status <> 'completed' AND status <> 'failed' AND updated_at < $1 AND id > $2 ORDER BY id LIMIT $3`, m.DB.Clock().Now().Add(-BlockedAfter))
	return count, err
}
