package order

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

const (
	payoutActor = "job:payout"
	// payoutWorkers is high because they mostly wait: for a channel, or for the second that WeChat wants between two calls on one order.
	payoutWorkers = 32
)

const selectUnfinishedSettlements = `SELECT leader_id, id FROM sheets WHERE status <> 'completed' AND `

// payoutRun is one run of the payout job. An error with one order holds up no other.
type payoutRun struct {
	service *Service
	workers errgroup.Group
	// waiting has the orders that were already waiting when the settlements' turn came. They are left
	// to followUp, and are true if a settlement has an unpaid commission of theirs.
	waiting map[Key]bool

	mu       sync.Mutex
	count    int
	firstErr error
}

// PayOut checks new settlements and pays their commissions, follows up share orders and refunds,
// and sees to orders near their deadline. It says how many times it looked at an order.
//
// A run can reach its time limit. So buyers' refunds go first, then commissions that have not been
// tried, and last the orders that are waiting, starting with the one that was tried longest ago.
func (s *Service) PayOut(ctx context.Context) (int, error) {
	r := &payoutRun{service: s, waiting: map[Key]bool{}}
	r.workers.SetLimit(payoutWorkers)
	stages := []func(context.Context) error{r.sendQueuedRefunds, r.checkSettlements, r.paySettlements, r.followUp}
	for _, stage := range stages {
		err := stage(ctx)
		r.awaitWorkers()
		if err != nil {
			return r.count, err
		}
	}
	return r.count, r.firstErr
}

func (r *payoutRun) sendQueuedRefunds(ctx context.Context) error {
	keys, err := db.All[Key](ctx, r.service.DB, `SELECT DISTINCT leader_id, order_id AS id FROM order_refunds WHERE status = 'created' ORDER BY 2`)
	if err != nil {
		return fmt.Errorf("find the queued refunds: %w", err)
	}
	for _, key := range keys {
		r.startOrder(ctx, key)
	}
	return nil
}

// checkSettlements checks all the new ones before any is paid, because
// a supplier's commission waits for the helper's, which is on another settlement.
func (r *payoutRun) checkSettlements(ctx context.Context) error {
	return eachInPages(ctx, r.service.DB, Key.id, func(key Key) error {
		err := r.service.checkNewSettlement(ctx, key)
		if db.Unavailable(err) {
			return err
		}
		r.noteError("sheet", key.ID, err)
		return ctx.Err()
	}, selectUnfinishedSettlements+`status = 'pending' AND id > $1 ORDER BY id LIMIT $2`)
}

func (r *payoutRun) paySettlements(ctx context.Context) error {
	err := db.Each(ctx, r.service.DB, func(key Key) error {
		r.waiting[key] = false
		return nil
	}, `SELECT leader_id, id FROM payouts WHERE next_step_at > 0`)
	if err != nil {
		return fmt.Errorf("find the waiting orders: %w", err)
	}
	return eachInPages(ctx, r.service.DB, Key.id, func(key Key) error {
		return r.paySettlement(ctx, key)
	}, selectUnfinishedSettlements+`checked AND id > $1 ORDER BY id LIMIT $2`)
}

func (r *payoutRun) paySettlement(ctx context.Context, settlement Key) error {
	type unpaid struct{ ID, SupplierID, OrderID int64 }
	const query = `SELECT id, supplier_id, order_id` + onSettlement + ` AND ` + lineIsOpen + ` AND id > $3 ORDER BY id LIMIT $4`
	return eachInPages(ctx, r.service.DB, func(c unpaid) int64 { return c.ID }, func(c unpaid) error {
		orderKey := Key{c.SupplierID, c.OrderID}
		_, isWaiting := r.waiting[orderKey]
		switch {
		case c.OrderID == 0:
			r.start(ctx, "adjustment", c.ID, func() error { return r.service.payAdjustment(ctx, Key{settlement.LeaderID, c.ID}) })
		case isWaiting:
			r.waiting[orderKey] = true
		default:
			r.startOrder(ctx, orderKey)
		}
		return nil
	}, query, settlement.LeaderID, settlement.ID)
}

// followUp takes up the waiting orders whose time has come, and the orders that are near their deadline.
func (r *payoutRun) followUp(ctx context.Context) error {
	type waitingOrder struct {
		Key
		Due bool
	}
	now := r.service.DB.Clock().Now()
	orders, err := db.All[waitingOrder](ctx, r.service.DB, `SELECT leader_id, id, next_step_at <= $1 OR held > 0 AND deadline < $2 AS due FROM payouts
		WHERE next_step_at > 0 OR held > 0 AND deadline < $2 ORDER BY next_step_at, id`, now, now.Add(split.DeadlineMargin))
	if err != nil {
		return fmt.Errorf("find the orders to follow up: %w", err)
	}
	for _, o := range orders {
		if o.Due || r.waiting[o.Key] {
			r.startOrder(ctx, o.Key)
		}
	}
	return nil
}

func (r *payoutRun) startOrder(ctx context.Context, key Key) {
	r.start(ctx, "order", key.ID, func() error { return r.service.AdvancePayout(ctx, key, payoutActor) })
}

// start gives a worker one order or adjustment.
func (r *payoutRun) start(ctx context.Context, noun string, id int64, work func() error) {
	r.workers.Go(func() error {
		err := ctx.Err()
		if err == nil {
			err = work()
		}
		r.noteError(noun, id, err)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.count++
		return nil
	})
	if r.service.Serial {
		r.awaitWorkers()
	}
}

func (r *payoutRun) awaitWorkers() {
	_ = r.workers.Wait() // the workers keep their errors in firstErr
}

// noteError keeps the run's first error.
func (r *payoutRun) noteError(noun string, id int64, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil && r.firstErr == nil {
		r.firstErr = fmt.Errorf("%s %d: %w", noun, id, err)
	}
}
