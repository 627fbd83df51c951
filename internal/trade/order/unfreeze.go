package order

import (
	"cmp"
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// thawPage is how many keys are sorted at once.
const thawPage = 250 * chunk

// Unfreeze makes settleable the commissions whose freeze has run out, and says how many there were.
func (m *Service) Unfreeze(ctx context.Context) (total int, err error) {
	now := m.DB.Clock().Now()
	for count := 0; err == nil; total += count {
		var due []Key
		if due, err = db.All[Key](ctx, m.DB, `SELECT leader_id, id FROM commissions
			WHERE status = 'frozen' AND frozen_until > 0 AND frozen_until <= $1 ORDER BY frozen_until LIMIT $2`, now, thawPage); err != nil || len(due) == 0 {
			return total, err
		}
		// By leader, a chunk touches few pages, and locks in the order that a refund does.
		slices.SortFunc(due, func(a, b Key) int { return cmp.Or(cmp.Compare(a.LeaderID, b.LeaderID), cmp.Compare(a.ID, b.ID)) })
		count, err = db.Sweep(ctx, m.DB, slices.Chunk(due, chunk), func(keys []Key) (int, error) { return m.thaw(ctx, keys) })
	}
	return total, err
}

func (m *Service) thaw(ctx context.Context, keys []Key) (int, error) {
	var changes []StatusChange
	if err := m.DB.Write(ctx, func(tx *db.Tx) (err error) {
		if changes, err = db.AllSet[StatusChange](ctx, tx, `UPDATE commissions SET status = 'settleable' FROM {set}
			WHERE commissions.leader_id = given.leader_id AND commissions.id = given.id AND commissions.status = 'frozen'`+returningChanges, keys); err != nil {
			return err
		}
		return emitCommissions(ctx, tx, changes...)
	}); err != nil {
		return 0, err
	}
	return len(changes), nil
}
