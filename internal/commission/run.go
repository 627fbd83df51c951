package commission

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/db"
)

const (
	payoutActor = "job:payout"
	// payoutWorkers mostly wait: for a channel, or for the second that WeChat wants between two calls on one order.
	payoutWorkers = 32
	runPage       = 500
)

// run is one pass of the payout job. Trouble with one order holds up no other.
type run struct {
	*Paymaster
	workers errgroup.Group

	mu      sync.Mutex
	count   int
	trouble error // the first
}

func (r *run) do(ctx context.Context, what string, id int64, fn func() error) {
	r.workers.Go(func() error {
		err := ctx.Err()
		if err == nil {
			err = fn()
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.count++; err != nil {
			r.trouble = cmp.Or(r.trouble, fmt.Errorf("%s %d: %w", what, id, err))
		}
		return nil
	})
	if r.Serial {
		_ = r.workers.Wait() // they keep their errors in r
	}
}

func (r *run) drive(ctx context.Context, order Key) {
	r.do(ctx, "order", order.ID, func() error { return r.Drive(ctx, order, payoutActor) })
}

// pages calls fn with each row of a query that takes the last id seen and a limit as its last two parameters.
func pages[T any](ctx context.Context, q db.Querier, id func(T) int64, fn func(T) error, query string, args ...any) error {
	for after := int64(0); ; {
		rows, err := db.All[T](ctx, q, query, append(slices.Clip(args), after, runPage)...)
		for i := 0; i < len(rows) && err == nil; i++ {
			after, err = id(rows[i]), fn(rows[i])
		}
		if err != nil || len(rows) < runPage {
			return err
		}
	}
}

func keyID(k Key) int64 { return k.ID }

// PayOut checks new sheets and pays their lines, follows up instructions and refunds, and
// sees to orders near their deadline. It says how many times it looked at an order.
func (m *Paymaster) PayOut(ctx context.Context) (int, error) {
	r := &run{Paymaster: m}
	r.workers.SetLimit(payoutWorkers)
	// Every sheet is checked first, since a supplier's line waits for the helper's, which is on another.
	const unfinished = `SELECT leader_id, id FROM sheets WHERE status <> 'completed' AND `
	err := pages(ctx, m.DB, keyID, func(sheet Key) error { return m.startSheet(ctx, sheet) }, unfinished+`status = 'pending' AND id > $1 ORDER BY id LIMIT $2`)
	if err == nil {
		err = pages(ctx, m.DB, keyID, func(sheet Key) error { return r.paySheet(ctx, sheet) }, unfinished+`checked AND id > $1 ORDER BY id LIMIT $2`)
	}
	if now := m.DB.Clock().Now(); err == nil {
		_ = r.workers.Wait() // they keep their errors in r
		err = pages(ctx, m.DB, keyID, func(order Key) error { r.drive(ctx, order); return nil }, `SELECT leader_id, id FROM payouts
			WHERE (next_step_at > 0 AND next_step_at <= $1 OR held > 0 AND deadline < $2) AND id > $3 ORDER BY id LIMIT $4`, now, now.Add(deadlineMargin))
	}
	_ = r.workers.Wait()
	return r.count, cmp.Or(err, r.trouble)
}

func (m *Paymaster) startSheet(ctx context.Context, sheet Key) error {
	return m.DB.Write(ctx, func(tx *db.Tx) error {
		_, err := changeSheet(ctx, tx, sheet, func(s *Sheet) error {
			if s.Status != SheetPending || s.Filling {
				return nil
			}
			return s.check(ctx, tx)
		})
		return err
	})
}

func (r *run) paySheet(ctx context.Context, sheet Key) error {
	type unpaid struct{ ID, SupplierID, OrderID int64 }
	return pages(ctx, r.DB, func(l unpaid) int64 { return l.ID }, func(l unpaid) error {
		if l.OrderID == 0 {
			r.do(ctx, "adjustment", l.ID, func() error { return r.payAdjustment(ctx, Key{sheet.LeaderID, l.ID}) })
		} else {
			r.drive(ctx, Key{l.SupplierID, l.OrderID})
		}
		return nil
	}, `SELECT id, supplier_id, order_id`+onSheet+` AND line_status <> 'paid' AND id > $3 ORDER BY id LIMIT $4`, sheet.LeaderID, sheet.ID)
}
