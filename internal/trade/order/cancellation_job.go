package order

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
)

const (
	// closingsPerRound is how many orders have their payments closed before other cancellations get a round.
	closingsPerRound = 200
	// callSenders is how many refunds a call sends at once.
	callSenders = 8
)

// canceller works on one cancellation. Any number may do so at once, since each order is dealt with under its lock.
type canceller struct {
	service *Service
	Cancellation
	inCall bool // it works for a caller, who then sends the refunds; otherwise the payout queue does
}

// cancellationIsDue selects the cancellations that have something to do at the time $1.
const cancellationIsDue = ` WHERE status <> 'completed' AND (NOT listed OR check_at > 0 AND check_at <= $1 OR status <> ` + statusByOrders + `
	OR EXISTS (SELECT 1 FROM cancelled_orders r
		WHERE r.cancellation_id = cancellations.id AND r.status IN ('waiting', 'closing') AND r.next_step_at <= $1))`

// HasDueCancellations reports whether AdvanceCancellations has anything to do.
func (s *Service) HasDueCancellations(ctx context.Context) (bool, error) {
	exists, err := db.One[bool](ctx, s.DB, `SELECT EXISTS (SELECT 1 FROM cancellations`+cancellationIsDue+`)`, s.DB.Clock().Now())
	if err != nil {
		return false, fmt.Errorf("look for cancellations that are due: %w", err)
	}
	return exists, nil
}

// AdvanceCancellations ends or refunds the orders of every cancellation, and says how many turns that took.
// The payout queue sends the refunds. Cancellations take rounds in turn, so neither a large one nor an error holds up another.
func (s *Service) AdvanceCancellations(ctx context.Context) (turns int, err error) {
	broken := map[int64]error{}
	for worked := true; worked; {
		due, err := db.All[Cancellation](ctx, s.DB, selectCancellations+cancellationIsDue+" ORDER BY id", s.DB.Clock().Now())
		if err != nil {
			return turns, fmt.Errorf("find the cancellations that are due: %w", err)
		}
		worked = false
		for _, c := range due {
			if broken[c.ID] != nil {
				continue
			}
			count, err := (&canceller{service: s, Cancellation: c}).advance(ctx)
			broken[c.ID] = err
			turns += count
			worked = worked || count > 0
		}
	}
	for _, failure := range broken {
		err = errors.Join(err, failure)
	}
	return turns, err
}

// HurryCancellations is [Service.AdvanceCancellations] for someone who asks by hand. It also takes up the orders that were to wait.
func (s *Service) HurryCancellations(ctx context.Context) (int, error) {
	err := s.DB.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE cancelled_orders SET next_step_at = $1 WHERE status IN ('waiting', 'closing') AND next_step_at > $1
			AND cancellation_id IN (SELECT id FROM cancellations WHERE status <> 'completed')`, tx.Now())
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("make the cancelled orders due: %w", err)
	}
	return s.AdvanceCancellations(ctx)
}

// advance is the job's round of one cancellation.
func (w *canceller) advance(ctx context.Context) (turns int, err error) {
	if err := w.listOrders(ctx); err != nil {
		return 0, err
	}
	turns, err = w.takeRound(ctx)
	if err != nil {
		return turns, fmt.Errorf("cancellation %s: %w", w.Number, err)
	}
	return turns, w.updateStatus(ctx)
}

// takeRound gives a page of orders their turn. Payments are closed only when no order waits for
// its first turn, so that a channel which does not answer holds up no refund.
func (w *canceller) takeRound(ctx context.Context) (turns int, err error) {
	waiting, err := w.dueOrders(ctx, CancelWaiting, pageSize)
	if err != nil {
		return 0, err
	}
	if err := w.takeTurns(ctx, keysOfRows(waiting)); err != nil {
		return 0, err
	}
	if len(waiting) == pageSize {
		return len(waiting), nil
	}
	closing, err := w.dueOrders(ctx, CancelClosing, closingsPerRound)
	if err != nil {
		return 0, err
	}
	if err := w.closePayments(ctx, closing); err != nil {
		return 0, err
	}
	return len(waiting) + len(closing), w.takeTurns(ctx, keysOfRows(closing))
}

// dueOrders returns the first orders of a status whose time has come. Only those that await a turn have a time.
func (w *canceller) dueOrders(ctx context.Context, status CancelledStatus, limit int) ([]CancelledOrder, error) {
	rows, err := db.All[CancelledOrder](ctx, w.service.DB, selectCancelledOrders+
		` WHERE r.cancellation_id = $1 AND r.status = $2 AND r.next_step_at <= $3 ORDER BY r.next_step_at, r.order_id LIMIT $4`,
		w.ID, status, w.service.DB.Clock().Now(), limit)
	if err != nil {
		return nil, fmt.Errorf("find the orders that are %s: %w", status, err)
	}
	return rows, nil
}

func keysOfRows(rows []CancelledOrder) []Key {
	keys := make([]Key, len(rows))
	for i, row := range rows {
		keys[i] = Key{row.LeaderID, row.OrderID}
	}
	return keys
}

// closePayments asks the channels about the orders' open payments. Each is closed, since its order no longer wants it, or else booked.
func (w *canceller) closePayments(ctx context.Context, rows []CancelledOrder) error {
	s := w.service
	var open []string
	for _, row := range rows {
		numbers, err := payment.OpenForOrder(ctx, s.DB, row.OrderNumber)
		if err != nil {
			return err
		}
		open = append(open, numbers...)
	}
	// An error with a payment has been logged, and its order goes on waiting.
	_ = s.Payments.FollowPayments(ctx, open, w.Actor)
	return ctx.Err()
}

// finishIfSmall takes a small cancellation as far as it can go now.
func (w *canceller) finishIfSmall(ctx context.Context) error {
	if w.Status == CancellationCompleted {
		return nil
	}
	if err := w.loadProgress(ctx, w.service.DB); err != nil {
		return err
	}
	if w.Counts.Waiting+w.Counts.Refunding > smallCancellation {
		return w.updateStatus(ctx)
	}
	turns, err := w.takeRound(ctx)
	if err != nil {
		return err
	}
	// A replay that has started no refund leaves the open ones to the queue, so that polling calls no channel.
	var sendErr error
	if turns > 0 {
		sendErr = w.sendRefunds(ctx)
	}
	return errors.Join(sendErr, w.updateStatus(ctx))
}

func (w *canceller) sendRefunds(ctx context.Context) error {
	refunding, err := w.dueOrders(ctx, CancelRefunding, smallCancellation)
	if err != nil {
		return err
	}
	var senders errgroup.Group
	senders.SetLimit(callSenders)
	if w.service.Serial {
		senders.SetLimit(1)
	}
	for _, key := range keysOfRows(refunding) {
		senders.Go(func() error { return w.service.AdvancePayout(ctx, key, w.Actor) })
	}
	return senders.Wait()
}
