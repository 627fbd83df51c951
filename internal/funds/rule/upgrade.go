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

// unplanned is the layer of a version that an earlier release stored without a plan.
const unplanned = -1

// slotKey names a slot.
type slotKey struct {
	Application string
	Type        Type
	Slot        string
}

// Upgrade gives a plan to the versions that an earlier release stored without one. A version that
// should have resumed after its replacement ended resumes now, and the audit log says so.
func Upgrade(ctx context.Context, d *db.DB) error {
	keys, err := db.All[slotKey](ctx, d, `SELECT DISTINCT application, type, slot FROM rules WHERE layer = $1`, unplanned)
	if err != nil {
		return fmt.Errorf("find rules to upgrade: %w", err)
	}
	for _, key := range keys {
		err := d.Write(ctx, func(tx *db.Tx) error { return upgradeSlot(ctx, tx, key) })
		if err != nil {
			return fmt.Errorf("upgrade the rules of %s: %w", key.Application, err)
		}
	}
	return nil
}

func upgradeSlot(ctx context.Context, tx *db.Tx, key slotKey) error {
	revision, err := lockRules(ctx, tx, key.Application)
	if err != nil {
		return err
	}
	versions, err := loadSlot(ctx, tx, key.Application, key.Type, key.Slot)
	if err != nil {
		return err
	}
	for i := range versions {
		if versions[i].Layer != unplanned {
			continue // another instance has upgraded it
		}
		versions[i].plan, err = versions.inferPlan(i)
		if err != nil {
			return err
		}
		if err := versions[i].save(ctx, tx); err != nil {
			return err
		}
	}
	before := slices.Clone(versions)
	if err := versions.reschedule(ctx, tx, revision); err != nil {
		return err
	}
	return auditResumed(ctx, tx, before, versions)
}

// auditResumed writes an audit record for each version whose end the upgrade has changed.
func auditResumed(ctx context.Context, tx *db.Tx, before, after slot) error {
	type ending struct {
		EndsAt time.Time `json:"ends_at,omitzero"`
	}
	for i, r := range after {
		if r.EndsAt.Equal(before[i].EndsAt) {
			continue
		}
		change := audit.Change{Actor: "upgrade", Action: "rule.resumed", Subject: r.Type.Name(r.Version)}
		if err := audit.Write(ctx, tx, change, &ending{before[i].EndsAt}, &ending{r.EndsAt}); err != nil {
			return fmt.Errorf("audit %s: %w", change.Subject, err)
		}
	}
	return nil
}

// inferPlan works out a version's plan from its request and its stored end. The versions before it must have their plans.
func (s slot) inferPlan(i int) (plan, error) {
	r := s[i]
	var requested Header
	if err := json.Unmarshal(r.Body, &requested); err != nil {
		return plan{}, fmt.Errorf("read %s: %w", r.Type.Name(r.Version), err)
	}
	p := plan{Version: r.Version, StartsAt: r.StartsAt, OwnEnd: requested.EndsAt}
	// If neither its own request nor a later version explains its end, someone ended it.
	endsAsAnotherStarts := slices.ContainsFunc(s[i+1:], func(later row) bool { return later.StartsAt.Equal(r.EndsAt) })
	if !r.EndsAt.Equal(requested.EndsAt) && !endsAsAnotherStarts {
		p.EndedAt = r.EndsAt
	}
	var before timeline
	var replaced plan
	for _, earlier := range s[:i] {
		before.plans = append(before.plans, earlier.plan)
		if earlier.Version == requested.Replaces {
			replaced = earlier.plan
		}
	}
	placed := before.place(p, replaced, r.CreatedAt)
	if !p.EndedAt.IsZero() && !p.cancelled() {
		// Whoever ended it was told that nothing would hold afterwards, so what it replaced must not come back.
		placed.Layer = replaced.Layer
	}
	return placed, nil
}
