package discrepancy

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Recast gives a record's unresolved discrepancy of one kind the sides, the cause and the amount owed that have since been found.
// A correction that waits for approval lapses, since it was about something else. If people have closed that
// discrepancy, or there never was one, Recast raises what was found under a DedupKey.
func (q *Queue) Recast(ctx context.Context, tx *db.Tx, found Discrepancy, dedupKey string) error {
	unresolved, err := db.All[Discrepancy](ctx, tx,
		selectAll+" WHERE record = $1 AND kind = $2 AND occasion = '' AND "+Unresolved+" ORDER BY id FOR UPDATE", found.Record, found.Kind)
	if err != nil {
		return fmt.Errorf("lock the discrepancy of %s: %w", found.Record, err)
	}
	if len(unresolved) == 0 {
		found.DedupKey = dedupKey
		return q.Raise(ctx, tx, found)
	}
	d := unresolved[0]
	if err := q.lapseCorrection(ctx, tx, d.Number); err != nil {
		return err
	}
	d.Ours = found.Ours
	d.Theirs = found.Theirs
	d.Cause = found.Cause
	d.CauseZh = found.Cause.In(reason.Chinese)
	d.Owed = found.Owed
	return d.Move(ctx, tx, Open, HistoryStep{Action: "raised", Note: found.Cause, Actor: systemActor})
}
