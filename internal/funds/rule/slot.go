package rule

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// slot is all the versions of one type and scope, oldest first.
type slot []row

// lockRules makes changes to an application's rules take turns, and returns the revision that this one makes.
func lockRules(ctx context.Context, tx *db.Tx, application string) (revision int64, err error) {
	if err := tx.Lock(ctx, lockName(application)); err != nil {
		return 0, fmt.Errorf("lock the rules: %w", err)
	}
	return Revise(ctx, tx, application)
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

// reschedule works out each version's end and pauses from the plans, and stores those that change.
func (s slot) reschedule(ctx context.Context, tx *db.Tx, revision int64) error {
	t, now := s.timeline(), tx.Now()
	for i := range s {
		r := &s[i]
		end, pauses := t.settle(r.plan, r.EndsAt, r.Pauses, now)
		if end.Equal(r.EndsAt) && slices.EqualFunc(pauses, r.Pauses, samePause) {
			continue
		}
		if !orNever(r.EndsAt).After(now) { // nothing was counted for a limit while it had ended
			r.Revision = revision
		}
		r.EndsAt, r.Pauses = end, pauses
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

// unplanned is the layer of a version that was stored without a plan.
const unplanned = -1

// Upgrade gives a plan to the versions that were stored without one. A version that should
// have gone on after its replacement does so from now, and the audit log says so.
func Upgrade(ctx context.Context, d *db.DB) error {
	type slotKey struct {
		Application string
		Type        Type
		Slot        string
	}
	keys, err := db.All[slotKey](ctx, d, `SELECT DISTINCT application, type, slot FROM rules WHERE layer = $1`, unplanned)
	if err != nil {
		return fmt.Errorf("find rules to upgrade: %w", err)
	}
	for _, key := range keys {
		err := d.Write(ctx, func(tx *db.Tx) error { return upgradeSlot(ctx, tx, key.Application, key.Type, key.Slot) })
		if err != nil {
			return fmt.Errorf("upgrade the rules of %s: %w", key.Application, err)
		}
	}
	return nil
}

func upgradeSlot(ctx context.Context, tx *db.Tx, application string, t Type, scope string) error {
	revision, err := lockRules(ctx, tx, application)
	if err != nil {
		return err
	}
	s, err := loadSlot(ctx, tx, application, t, scope)
	if err != nil {
		return err
	}
	for i := range s {
		if s[i].Layer != unplanned { // another instance was quicker
			continue
		}
		if s[i].plan, err = s.inferPlan(i); err != nil {
			return err
		}
		if err := s[i].save(ctx, tx); err != nil {
			return err
		}
	}
	stored := slices.Clone(s)
	if err := s.reschedule(ctx, tx, revision); err != nil {
		return err
	}
	type ending struct {
		EndsAt time.Time `json:"ends_at,omitzero"`
	}
	for i, r := range s {
		if r.EndsAt.Equal(stored[i].EndsAt) {
			continue
		}
		change := audit.Change{Actor: "upgrade", Action: "rule.resumed", Subject: t.Name(r.Version)}
		if err := audit.Write(ctx, tx, change, &ending{stored[i].EndsAt}, &ending{r.EndsAt}); err != nil {
			return err
		}
	}
	return nil
}

// inferPlan reads a version's plan from its request and its stored end. Those before it must have their plans.
func (s slot) inferPlan(i int) (plan, error) {
	r, earlier, later := s[i], s[:i], s[i+1:]
	var asked Header
	if err := json.Unmarshal(r.Body, &asked); err != nil {
		return plan{}, fmt.Errorf("read %s: %w", r.Type.Name(r.Version), err)
	}
	p := plan{Version: r.Version, StartsAt: r.StartsAt, OwnEnd: asked.EndsAt}
	endsAsAnotherStarts := slices.ContainsFunc(later, func(other row) bool { return other.StartsAt.Equal(r.EndsAt) })
	if !r.EndsAt.Equal(asked.EndsAt) && !endsAsAnotherStarts {
		p.EndedAt = r.EndsAt
	}
	var before timeline
	var replaced plan
	for _, other := range earlier {
		before.plans = append(before.plans, other.plan)
		if other.Version == asked.Replaces {
			replaced = other.plan
		}
	}
	placed := before.place(p, replaced, r.CreatedAt)
	if !p.EndedAt.IsZero() && !p.cancelled() {
		// Whoever ended it was told that nothing would hold afterwards, so what it replaced must not come back.
		placed.Layer = replaced.Layer
	}
	return placed, nil
}
