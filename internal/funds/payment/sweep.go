package payment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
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
	age := now.Sub(h.CreatedAt)
	switch {
	case age > eagerFor:
		h.NextQueryAt = now.Add(min(age/6, longestWait))
	case h.unanswered && h.NextQueryAt.Before(now): // still due, but behind those that have not had their turn
		h.NextQueryAt = now
	}
}

// QueryPending follows up every payment, refund and withdrawal that is due, and
// says how many there were. Trouble with one does not hold up the others.
func (c *Service) QueryPending(ctx context.Context) (int, error) {
	// Payments first: booking one may create a refund.
	paid, paymentErr := sweep(ctx, c, payments, c.followPayment)
	refunded, refundErr := sweep(ctx, c, refunds, c.followRefund)
	withdrawn, withdrawalErr := sweep(ctx, c, withdrawals, c.followWithdrawal)
	return paid + refunded + withdrawn, errors.Join(paymentErr, refundErr, withdrawalErr)
}

// sweep takes first what has been due longest. It may leave a silent channel early, and the next then begins with what was left.
func sweep[T any, P record[T]](ctx context.Context, c *Service, t table[T, P], follow func(context.Context, T, string) (T, error)) (int, error) {
	const due = ` WHERE r.next_query_at > 0 AND r.next_query_at <= $1`
	now := c.DB.Clock().Now()
	ids, err := db.All[int64](ctx, c.DB, `SELECT r.id FROM `+t.name()+` r`+due+` ORDER BY r.next_query_at, r.id`, now)
	if err != nil {
		return 0, fmt.Errorf("find the %s that are due: %w", t.name(), err)
	}
	s := c.newSweeping(sweepActor)
	for page := range slices.Chunk(ids, sweepPage) {
		records, err := db.All[T](ctx, c.DB, t.query+due+` AND r.id = ANY($2) ORDER BY r.next_query_at, r.id`, now, page)
		if err != nil {
			return s.count, errors.Join(fmt.Errorf("load the %s that are due: %w", t.name(), err), s.trouble)
		}
		if err := followAll[T, P](ctx, s, records, follow); err != nil {
			return s.count, err
		}
	}
	return s.count, s.trouble
}

// followAll follows several records at a time. It fails only if ctx ends; s keeps any other trouble.
func followAll[T any, P record[T]](ctx context.Context, s *sweeping, records []T, follow func(context.Context, T, string) (T, error)) error {
	var workers errgroup.Group
	workers.SetLimit(s.workers)
	for _, r := range records {
		workers.Go(func() error {
			h := P(&r).header()
			// follow would not stop for ctx.
			if ctx.Err() == nil && !s.unreachable(h.MerchantAccount) {
				followed, err := follow(ctx, r, s.actor)
				s.note(h, P(&followed).header().unanswered, err)
			}
			return ctx.Err()
		})
	}
	return workers.Wait()
}

// sweeping is the progress of a sweep over one table.
type sweeping struct {
	log     *slog.Logger
	actor   string
	workers int

	sync.Mutex
	count    int
	trouble  error          // the first
	timeouts map[string]int // in a row, by merchant account
}

func (c *Service) newSweeping(actor string) *sweeping {
	s := &sweeping{log: c.Log, actor: actor, workers: sweepWorkers, timeouts: map[string]int{}}
	if c.Serial {
		s.workers = 1
	}
	return s
}

// unreachable reports whether a channel has stopped answering. Waiting for each of its records in turn would starve the others'.
func (s *sweeping) unreachable(merchantAccount string) bool {
	s.Lock()
	defer s.Unlock()
	return s.timeouts[merchantAccount] >= sweepWorkers
}

func (s *sweeping) note(h *Header, unanswered bool, err error) {
	s.Lock()
	defer s.Unlock()
	s.count++
	if unanswered {
		s.timeouts[h.MerchantAccount]++
	} else {
		s.timeouts[h.MerchantAccount] = 0
	}
	if err != nil {
		s.log.Error("cannot follow up", "number", h.Number, "error", err)
		s.trouble = cmp.Or(s.trouble, fmt.Errorf("%s: %w", h.Number, err))
	}
}
