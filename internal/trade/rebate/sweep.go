package rebate

import (
	"context"
	"errors"
)

const hasFailed = "id IN (SELECT sub_order_id FROM rebates WHERE status = 'failed')"

// sweep settles the sub-orders whose date has come, retries failed rebates, and releases those that have been paid for.
func (d *Service) sweep(ctx context.Context, actor string) (int, error) {
	retried, retrying := d.revisit(ctx, Sweep, actor, func(b *batch) error {
		for _, l := range b.lines {
			l.overdue = 1
		}
		return nil
	}, hasFailed)
	settled, settling := d.revisit(ctx, Sweep, actor, nil, "state = 'completed' AND settled_at > 0 AND settled_at <= $1", d.DB.Clock().Now())
	released, releasing := d.releasePaid(ctx, actor)
	return retried + settled + released, errors.Join(retrying, settling, releasing)
}

func (d *Service) releasePaid(ctx context.Context, actor string) (int, error) {
	return d.revisit(ctx, Sweep, actor, nil, "withheld AND payout_id > 0 AND earned <= covered")
}
