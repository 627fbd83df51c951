package payment

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

// abandon fails a record that the channel will not take, because a person asks for that.
// It refuses unless the channel says, at this moment, that it has no such record.
func (o outflow[T, P, R]) abandon(ctx context.Context, r T, actor, why string) (T, error) {
	if err := fault.CheckReason("reason", why); err != nil {
		return r, err
	}
	seen := *P(&r).header()
	if seen.Status == Failed {
		return r, nil
	}
	if seen.Status != Processing {
		return r, seen.wrongStatus()
	}
	if o.DB.Clock().Now().Sub(seen.SentAt) < ResendGap {
		return r, mayBePaid(seen.Number)
	}
	// Once the channel has accepted a record, "not found" proves nothing:
	// Alipay's query gives that answer for a refund that it is still working on.
	if seen.Accepted {
		return r, mayBePaid(seen.Number)
	}
	_, callErr := o.query(ctx)
	if channel.OutcomeOf(callErr) != channel.NotFound {
		return r, mayBePaid(seen.Number)
	}
	return o.table.update(ctx, o.DB, seen.Number, func(tx *db.Tx, r P) error {
		if !r.header().idleSince(seen, tx.Now()) {
			return mayBePaid(seen.Number)
		}
		if err := o.apply(ctx, tx, r, o.failed(abandonedBecause.With(reason.Text(why)))); err != nil {
			return err
		}
		entry := audit.Change{Actor: actor, Action: o.table.noun + ".abandoned", Subject: seen.Number, Reason: reason.Text(why)}
		if err := audit.Write(ctx, tx, entry, &seen, r.header()); err != nil {
			return fmt.Errorf("audit %s: %w", entry.Action, err)
		}
		return nil
	})
}

func mayBePaid(number string) error {
	return fault.Refuse("may_be_paid", cannotAbandon.With(reason.Record(number))).About(number)
}
