package payment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/db"
)

const (
	sweepPage    = 200
	sweepWorkers = 8
	sweepActor   = "job:query-pending"

	eagerFor    = time.Hour // until this age, a record is queried by every sweep
	longestWait = 6 * time.Hour
)

// waitOn plans the next query of a record that has not ended: the older it is, the longer the wait.
func (h *Header) waitOn(now time.Time, failure error) {
	_, h.unanswered = errors.AsType[net.Error](failure)
	h.LastError = ""
	if failure != nil {
		h.LastError = failure.Error()
	}
	if age := now.Sub(h.CreatedAt); age > eagerFor {
		h.NextQueryAt = now.Add(min(age/6, longestWait))
	}
}

// QueryPending follows up every payment, refund and withdrawal that is due, and
// says how many there were. Trouble with one does not hold up the others.
func (c *Cashier) QueryPending(ctx context.Context) (int, error) {
	// Payments first: booking one may create a refund.
	paid, paymentErr := sweep(ctx, c, payments, c.followPayment)
	refunded, refundErr := sweep(ctx, c, refunds, c.followRefund)
	withdrawn, withdrawalErr := sweep(ctx, c, withdrawals, c.followWithdrawal)
	return paid + refunded + withdrawn, errors.Join(paymentErr, refundErr, withdrawalErr)
}

func sweep[T any, P record[T]](ctx context.Context, c *Cashier, t table[T, P], follow func(context.Context, T, string) (T, error)) (int, error) {
	s := sweeping{timeouts: map[string]int{}}
	now := c.DB.Clock().Now()
	for after := int64(0); ; {
		due, err := db.All[T](ctx, c.DB, t.query+` WHERE r.next_query_at > 0 AND r.next_query_at <= $1 AND r.id > $2 ORDER BY r.id LIMIT $3`, now, after, sweepPage)
		if err != nil || len(due) == 0 {
			return s.count, errors.Join(err, s.trouble)
		}
		var workers errgroup.Group
		workers.SetLimit(sweepWorkers)
		if c.Serial {
			workers.SetLimit(1)
		}
		for _, r := range due {
			workers.Go(func() error {
				// follow would not stop for ctx.
				if h := P(&r).header(); ctx.Err() == nil && !s.unreachable(h.MerchantAccount) {
					followed, err := follow(ctx, r, sweepActor)
					s.note(c, h, P(&followed).header().unanswered, err)
				}
				return ctx.Err()
			})
		}
		if err := workers.Wait(); err != nil {
			return s.count, err
		}
		after = P(&due[len(due)-1]).header().ID
	}
}

// sweeping is the progress of a sweep over one table.
type sweeping struct {
	sync.Mutex
	count    int
	trouble  error          // the first
	timeouts map[string]int // in a row, by merchant account
}

// unreachable reports whether a channel has stopped answering. Waiting for each of its records in turn would starve the others'.
func (s *sweeping) unreachable(merchantAccount string) bool {
	s.Lock()
	defer s.Unlock()
	return s.timeouts[merchantAccount] >= sweepWorkers
}

func (s *sweeping) note(c *Cashier, h *Header, unanswered bool, err error) {
	s.Lock()
	defer s.Unlock()
	s.count++
	if unanswered {
		s.timeouts[h.MerchantAccount]++
	} else {
		s.timeouts[h.MerchantAccount] = 0
	}
	if err != nil {
		c.Log.Error("cannot follow up", "number", h.Number, "error", err)
		s.trouble = cmp.Or(s.trouble, fmt.Errorf("%s: %w", h.Number, err))
	}
}
