package order

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

const (
	payoutActor = "job:payout"
	// payoutWorkers mostly wait: for a channel, or for the second that WeChat wants between two calls on one order.
	payoutWorkers = 32
	runPage       = 500
)

// run is one pass of the payout job. Trouble with one order holds up no other.
type run struct {
	*Service
	workers errgroup.Group
	// hasDueLine has the orders that were waiting when the sheets' turn came, and says which of them a sheet has left to followUp.
	hasDueLine map[Key]bool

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
		r.note(what, id, err)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.count++
		return nil
	})
	if r.Serial {
		_ = r.workers.Wait() // they keep their errors in r
	}
}

// note keeps the run's first error.
func (r *run) note(what string, id int64, err error) {
	if err == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trouble = cmp.Or(r.trouble, fmt.Errorf("%s %d: %w", what, id, err))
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
//
// A run can reach its time limit. So buyers' refunds go first, then lines that have not been
// tried, and last the orders that are waiting, starting with the one that was tried longest ago.
func (m *Service) PayOut(ctx context.Context) (int, error) {
	r := &run{Service: m}
	r.workers.SetLimit(payoutWorkers)
	for _, stage := range []func(context.Context) error{r.sendQueuedRefunds, r.checkSheets, r.paySheets, r.followUp} {
		err := stage(ctx)
		_ = r.workers.Wait() // they keep their errors in r
		if err != nil {
			return r.count, err
		}
	}
	return r.count, r.trouble
}

func (r *run) sendQueuedRefunds(ctx context.Context) error {
	orders, err := db.All[Key](ctx, r.DB, `SELECT DISTINCT leader_id, order_id AS id FROM order_refunds WHERE status = 'created' ORDER BY 2`)
	for _, order := range orders {
		r.drive(ctx, order)
	}
	return err
}

const unfinishedSheets = `SELECT leader_id, id FROM sheets WHERE status <> 'completed' AND `

// checkSheets comes before any is paid, since a supplier's line waits for the helper's, which is on another.
func (r *run) checkSheets(ctx context.Context) error {
	return pages(ctx, r.DB, keyID, func(sheet Key) error {
		err := r.startSheet(ctx, sheet)
		if db.Unavailable(err) {
			return err
		}
		r.note("sheet", sheet.ID, err)
		return ctx.Err()
	}, unfinishedSheets+`status = 'pending' AND id > $1 ORDER BY id LIMIT $2`)
}

func (r *run) paySheets(ctx context.Context) error {
	r.hasDueLine = map[Key]bool{}
	err := db.Each(ctx, r.DB, func(order Key) error {
		r.hasDueLine[order] = false
		return nil
	}, `SELECT leader_id, id FROM payouts WHERE next_step_at > 0`)
	if err != nil {
		return err
	}
	return pages(ctx, r.DB, keyID, func(sheet Key) error { return r.paySheet(ctx, sheet) }, unfinishedSheets+`checked AND id > $1 ORDER BY id LIMIT $2`)
}

func (r *run) followUp(ctx context.Context) error {
	type waiting struct {
		Key
		Due bool
	}
	now := r.DB.Clock().Now()
	orders, err := db.All[waiting](ctx, r.DB, `SELECT leader_id, id, next_step_at <= $1 OR held > 0 AND deadline < $2 AS due FROM payouts
		WHERE next_step_at > 0 OR held > 0 AND deadline < $2 ORDER BY next_step_at, id`, now, now.Add(deadlineMargin))
	for _, order := range orders {
		if order.Due || r.hasDueLine[order.Key] {
			r.drive(ctx, order.Key)
		}
	}
	return err
}

func (m *Service) startSheet(ctx context.Context, sheet Key) error {
	return m.DB.Write(ctx, func(tx *db.Tx) error {
		_, err := changeSheet(ctx, tx, sheet, func(s *Settlement) error {
			if s.Status != SettlementPending || s.Filling {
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
		order := Key{l.SupplierID, l.OrderID}
		_, waiting := r.hasDueLine[order]
		switch {
		case l.OrderID == 0:
			r.do(ctx, "adjustment", l.ID, func() error { return r.payAdjustment(ctx, Key{sheet.LeaderID, l.ID}) })
		case waiting:
			r.hasDueLine[order] = true
		default:
			r.drive(ctx, order)
		}
		return nil
	}, `SELECT id, supplier_id, order_id`+onSheet+` AND `+lineIsOpen+` AND id > $3 ORDER BY id LIMIT $4`, sheet.LeaderID, sheet.ID)
}
