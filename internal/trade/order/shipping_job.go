package order

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
)

const (
	// shippingWorkers is how many orders WeChat is called about at once.
	shippingWorkers = 8
	// After so many calls in a row have failed for a cause that is not one order's, a run leaves that mini-program alone.
	shippingFailureLimit = 16
)

const fromDueReports = ` FROM orders WHERE report_due_at > 0 AND report_due_at <= $1`

// HasDueShipments reports whether FollowShipments has anything to do.
func (s *Service) HasDueShipments(ctx context.Context) (bool, error) {
	exists, err := db.One[bool](ctx, s.DB, `SELECT EXISTS (SELECT 1`+fromDueReports+`)`, s.DB.Clock().Now())
	if err != nil {
		return false, fmt.Errorf("look for shipments to follow: %w", err)
	}
	return exists, nil
}

// FollowShipments makes the calls to WeChat's shipping service that are due. It declares pre-sales, reports
// shipments, and asks about their receipt. It says how many orders it dealt with. An error with one holds up no other.
func (s *Service) FollowShipments(ctx context.Context) (int, error) {
	return s.followShipmentsDueBy(ctx, s.DB.Clock().Now())
}

// FollowAllShipments is [Service.FollowShipments] for someone who asks by hand. It also takes up the orders that were to wait.
func (s *Service) FollowAllShipments(ctx context.Context) (int, error) {
	return s.followShipmentsDueBy(ctx, s.DB.Clock().Now().Add(longestReceiptPoll))
}

func (s *Service) followShipmentsDueBy(ctx context.Context, due time.Time) (int, error) {
	// All the keys are read first, since an order that has been dealt with may still be due by that time.
	keys, err := db.All[Key](ctx, s.DB, `SELECT leader_id, id`+fromDueReports+` ORDER BY report_due_at`, due)
	if err != nil {
		return 0, fmt.Errorf("find the shipments to follow: %w", err)
	}
	run := shippingRun{failures: map[string]int{}}
	var workers errgroup.Group
	workers.SetLimit(shippingWorkers)
	if s.Serial {
		workers.SetLimit(1)
	}
	for _, key := range keys {
		if ctx.Err() != nil {
			break
		}
		workers.Go(func() error {
			o, err := orderByKey(ctx, s.DB, key)
			if err != nil {
				return err
			}
			if o.ReportDueAt.IsZero() || !run.admit(o.Funding.MiniProgram) {
				return nil
			}
			call := shippingCall{service: s, order: o}
			if err := call.run(ctx); err != nil {
				return fmt.Errorf("follow the shipment of order %s: %w", o.Number, err)
			}
			run.note(o.Funding.MiniProgram, call.failure)
			return nil
		})
	}
	err = workers.Wait()
	return run.orders, err
}

// shippingRun is what one run has met so far.
type shippingRun struct {
	mu       sync.Mutex
	orders   int
	failures map[string]int // in a row, by mini-program
}

func (r *shippingRun) admit(app string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failures[app] >= shippingFailureLimit {
		return false
	}
	r.orders++
	return true
}

func (r *shippingRun) note(app string, failure error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	outcome := channel.OutcomeOf(failure)
	if failure == nil || outcome == channel.Rejected || outcome == channel.NotFound {
		r.failures[app] = 0
		return
	}
	r.failures[app]++
}
