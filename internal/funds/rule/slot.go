package rule

import (
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

// slot is all the versions of one type and scope, oldest first.
type slot []row

// lockRules waits until nobody else is changing or applying an application's rules. It returns the revision that this change makes.
func lockRules(ctx context.Context, tx *db.Tx, application string) (revision int64, err error) {
	if err := tx.Lock(ctx, lockName(application)); err != nil {
		return 0, fmt.Errorf("lock the rules: %w", err)
	}
	return NextRevision(ctx, tx, application)
}

func loadSlot(ctx context.Context, q db.Querier, application string, t Type, scope string) (slot, error) {
	rows, err := db.All[row](ctx, q, selectRows+` WHERE application = $1 AND type = $2 AND slot = $3 ORDER BY version`, application, t, scope)
	if err != nil {
		return nil, fmt.Errorf("load the versions of %s: %w", t, err)
	}
	return rows, nil
}

func (s slot) timeline() timeline {
	plans := make([]plan, len(s))
	for i, r := range s {
		plans[i] = r.plan
	}
	return newTimeline(plans)
}

// reschedule works out each version's end and pauses from the plans, and saves those that change.
func (s slot) reschedule(ctx context.Context, tx *db.Tx, revision int64) error {
	t := s.timeline()
	now := tx.Now()
	for i := range s {
		r := &s[i]
		endsAt, pauses := t.schedule(r.plan, r.EndsAt, r.Pauses, now)
		if endsAt.Equal(r.EndsAt) && slices.EqualFunc(pauses, r.Pauses, samePause) {
			continue
		}
		// Nothing was counted for a limit while it had ended. If it now resumes, a new revision has its owners recounted.
		hadEnded := !orNever(r.EndsAt).After(now)
		if hadEnded {
			r.Revision = revision
		}
		r.EndsAt = endsAt
		r.Pauses = pauses
		if err := r.save(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

func samePause(a, b Pause) bool { return a.StartsAt.Equal(b.StartsAt) && a.EndsAt.Equal(b.EndsAt) }

func (r row) save(ctx context.Context, tx *db.Tx) error {
	if err := db.Update(ctx, tx, "rules", r, "id"); err != nil {
		return fmt.Errorf("save %s: %w", r.Type.Name(r.Version), err)
	}
	return nil
}
