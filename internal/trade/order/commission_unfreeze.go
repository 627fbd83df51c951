package order

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

const (
	// rowsPerCommit bounds a transaction of unfreezing or settling, so that other writers get their turn.
	rowsPerCommit = 2000
	// unfreezePage is how many keys Unfreeze sorts at once.
	unfreezePage = 250 * rowsPerCommit
)

// Unfreeze makes settleable the commissions whose freeze has run out, and says how many there were.
func (s *Service) Unfreeze(ctx context.Context) (int, error) {
	now := s.DB.Clock().Now()
	total := 0
	for {
		due, err := db.All[Key](ctx, s.DB, `SELECT leader_id, id FROM commissions
			WHERE status = 'frozen' AND frozen_until > 0 AND frozen_until <= $1 ORDER BY frozen_until LIMIT $2`, now, unfreezePage)
		if err != nil {
			return total, fmt.Errorf("find the commissions whose freeze has run out: %w", err)
		}
		if len(due) == 0 {
			return total, nil
		}
		// Sorted by leader, each transaction touches few pages, and locks rows in the sequence that a refund does.
		slices.SortFunc(due, func(a, b Key) int {
			return cmp.Or(cmp.Compare(a.LeaderID, b.LeaderID), cmp.Compare(a.ID, b.ID))
		})
		count, err := db.Sweep(ctx, s.DB, slices.Chunk(due, rowsPerCommit), func(keys []Key) (int, error) {
			return s.unfreezeKeys(ctx, keys)
		})
		total += count
		if err != nil {
			return total, err
		}
	}
}

// unfreezeKeys unfreezes, in one transaction, those of the commissions that are still frozen.
func (s *Service) unfreezeKeys(ctx context.Context, keys []Key) (int, error) {
	var count int
	err := s.DB.Write(ctx, func(tx *db.Tx) error {
		changes, err := db.AllSet[StatusChange](ctx, tx, `UPDATE commissions SET status = 'settleable' FROM {set}
			WHERE commissions.leader_id = given.leader_id AND commissions.id = given.id AND commissions.status = 'frozen'`+returningStatusChanges, keys)
		if err != nil {
			return err
		}
		count = len(changes)
		return emitCommissions(ctx, tx, changes...)
	})
	if err != nil {
		return 0, fmt.Errorf("unfreeze %d commissions: %w", len(keys), err)
	}
	return count, nil
}
