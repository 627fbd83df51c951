package rule

import (
	"context"
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// End ends a version now, or cancels it if it has not started. If it was cancelled or
// temporary, the version that it replaced goes on. Ending it again changes nothing.
func End[T any, P Rule[T]](ctx context.Context, d *db.DB, caller idempotency.Caller, version int64, reason string) (T, error) {
	var ended T
	err := d.Write(ctx, func(tx *db.Tx) (err error) {
		ended, err = end[T, P](ctx, tx, caller, version, reason)
		return err
	})
	return ended, err
}

func end[T any, P Rule[T]](ctx context.Context, tx *db.Tx, caller idempotency.Caller, version int64, why string) (T, error) {
	var zero T
	ruleType := typeOf[T, P]()
	revision, err := lockRules(ctx, tx, caller.Application)
	if err != nil {
		return zero, err
	}
	before, err := Find[T, P](ctx, tx, caller.Application, version)
	if err != nil {
		return zero, err
	}
	versions, err := loadSlot(ctx, tx, caller.Application, ruleType, P(&before).Slot())
	if err != nil {
		return zero, err
	}
	lifetime := versions.timeline().lifetimes[version]
	if !lifetime.end.After(tx.Now()) {
		return before, nil // it has ended already
	}

	i := slices.IndexFunc(versions, func(r row) bool { return r.Version == version })
	versions[i].EndedAt = tx.Now()
	if err := versions[i].save(ctx, tx); err != nil {
		return zero, err
	}
	if err := versions.reschedule(ctx, tx, revision); err != nil {
		return zero, err
	}
	after, err := decode[T, P](versions[i])
	if err != nil {
		return zero, err
	}
	change := audit.Change{Actor: caller.Actor, Action: "rule.ended", Subject: ruleType.Name(version), Reason: reason.Text(why)}
	if err := audit.Write(ctx, tx, change, &before, &after); err != nil {
		return zero, fmt.Errorf("audit %s: %w", change.Subject, err)
	}
	return after, nil
}
