package rebate

import (
	"context"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// dayPull reads all that a network has for a day: what changed on it, and what was ordered on it.
type dayPull struct {
	*Service
	client network.Client
	origin origin
	start  time.Time
	intake Intake
	rows   map[string]time.Time // each row's last change
	claims map[network.ClaimRow]bool
}

func (p *dayPull) run(ctx context.Context) error {
	for _, by := range []network.Basis{network.ByUpdate, network.ByCreation} {
		for from, to := range windows(p.start, p.origin.dueBy, p.client.Window()) {
			if err := p.orders(ctx, by, from, to); err != nil {
				return err
			}
		}
	}
	for from, to := range windows(p.start, p.origin.dueBy, p.client.Window()) {
		claims, err := p.client.Claims(ctx, from, to)
		if err != nil {
			return err
		}
		for _, claim := range claims {
			p.claims[claim] = true
		}
		if err := p.receive(ctx, p.origin, &p.intake, nil, claims); err != nil {
			return err
		}
	}
	return p.findUnlisted(ctx)
}

func (p *dayPull) orders(ctx context.Context, by network.Basis, from, to time.Time) error {
	rows, err := p.client.Orders(ctx, by, from, to)
	if err != nil {
		return err
	}
	rows = slices.DeleteFunc(rows, func(row network.OrderRow) bool {
		last, seen := p.rows[row.RowID]
		p.rows[row.RowID] = row.ModifiedAt
		return seen && last.Equal(row.ModifiedAt)
	})
	return p.receive(ctx, p.origin, &p.intake, rows, nil)
}

func (p *dayPull) findUnlisted(ctx context.Context) error {
	var unlisted []int64
	err := db.Each(ctx, p.DB, func(o SubOrder) error {
		if _, listed := p.rows[o.RowID]; !listed {
			unlisted = append(unlisted, o.ID)
		}
		return nil
	}, `SELECT id, row_id FROM sub_orders WHERE ordered_at >= $1 AND ordered_at < $2 AND network || application = $3 AND NOT from_export AND state <> 'void'`,
		p.start, p.origin.dueBy, string(p.origin.network)+p.origin.Application)
	if err != nil || len(unlisted) == 0 {
		return err
	}
	_, err = p.revisit(ctx, Audit, p.origin.Actor, func(b *batch) error { return b.reportUnlisted(ctx) }, "id = ANY($1)", unlisted)
	return err
}
