package order

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
)

const (
	// lease is how long a pass has an order to itself after each step. If it dies, the queue takes the order up
	// again. If it is only slow, a second pass does no harm, since each step is decided under the order's lock.
	lease = 5 * time.Second

	// An order that waits for its channel is looked at again after a tenth of the time that it has waited, within these bounds.
	shortestPoll = time.Minute
	longestPoll  = 15 * time.Minute
	// A call that keeps a buyer's refund waiting is asked about this often, until the refund is hurryFor old.
	hurriedPoll = 7 * time.Second
	hurryFor    = 10 * time.Minute
)

// walletLane is the lane of the orders that were paid from a wallet.
const walletLane = ""

// urgency says which of a lane's due orders go first. It is stored, so a new one is added at the end.
type urgency int

const (
	routine         urgency = iota // a settlement's commission, or a follow-up
	forDeadline                    // the channel will soon release the order's money
	forRefund                      // a buyer is waiting
	forCancellation                // its refund is one of a cancellation's, which may be thousands
)

// isRefund reports whether the order's turn is for a refund, of either kind.
func (u urgency) isRefund() bool { return u == forRefund || u == forCancellation }

// QueuePlace is an order's place in the payout queue. The queue is these columns of the table payouts.
type QueuePlace struct {
	Lane       string    // the merchant account that collected the order; empty if a wallet paid
	NextStepAt time.Time // when its next step is due; zero if it is not in the queue
	QueuedAt   time.Time // its turn among the lane's orders of the same urgency
	Urgency    urgency
}

// schedule sets when the order's next step is due, or takes it out of the queue if that is the zero time.
// It keeps its turn through a short wait, such as the gap between two calls. After a long one it goes to the back.
func (q *QueuePlace) schedule(now, due time.Time) {
	hasTurn := !q.NextStepAt.IsZero() && !q.QueuedAt.After(now)
	switch {
	case due.IsZero(), due.Sub(now) > lease:
		q.QueuedAt = due
	case !hasTurn:
		q.QueuedAt = now
	}
	q.NextStepAt = due
}

// pollAfter is how soon to ask again about something for which the channel has had no result for some time.
func pollAfter(waited time.Duration) time.Duration {
	return min(max(waited/10, shortestPoll), longestPoll)
}

// urgency says how soon the order should have its turn.
func (f *orderFunds) urgency(now time.Time) urgency {
	askedForByBuyer := func(r OrderRefund) bool { return r.Cancellation == "" && !progressStates.Final(r.Status) }
	switch {
	case slices.ContainsFunc(f.refunds, askedForByBuyer):
		return forRefund
	case nextRefund(f.refunds, f.shareOrders) != nil:
		return forCancellation
	case f.snapshot(now).NearDeadline():
		return forDeadline
	default:
		return routine
	}
}

// enqueue makes orders due now. One that is in the queue with as much urgency keeps its place,
// unless it waits for longer than a poll, as for the retry of another party's share.
func (s *Service) enqueue(ctx context.Context, keys []Key, u urgency) error {
	type entry struct {
		Key
		Due     time.Time
		Urgency urgency
		Horizon time.Time
	}
	err := s.DB.Write(ctx, func(tx *db.Tx) error {
		entries := make([]entry, len(keys))
		for i, key := range keys {
			entries[i] = entry{Key: key, Due: tx.Now(), Urgency: u, Horizon: tx.Now().Add(longestPoll)}
		}
		return db.ExecSet(ctx, tx, `UPDATE payouts SET next_step_at = given.due, queued_at = given.due, urgency = given.urgency FROM {set}
			WHERE payouts.leader_id = given.leader_id AND payouts.id = given.id
				AND (payouts.next_step_at = 0 OR payouts.next_step_at > given.horizon OR payouts.urgency < given.urgency)`, entries)
	})
	if err != nil {
		return fmt.Errorf("put %d orders in the payout queue: %w", len(keys), err)
	}
	return nil
}

// hurryAll makes every order in the queue due now. Those that were to wait go to the back.
func (s *Service) hurryAll(ctx context.Context) error {
	err := s.DB.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE payouts SET next_step_at = $1, queued_at = CASE WHEN queued_at < $1 THEN queued_at ELSE $1 END
			WHERE next_step_at > 0 AND next_step_at > $1`, tx.Now())
		return err
	})
	if err != nil {
		return fmt.Errorf("make the waiting orders due: %w", err)
	}
	return nil
}

// postpone sends an order to the back of the queue, after a pass that could not say when its next step is due.
func (s *Service) postpone(ctx context.Context, key Key) error {
	err := s.DB.Write(ctx, func(tx *db.Tx) error {
		_, err := tx.Exec(ctx, `UPDATE payouts SET next_step_at = $3, queued_at = $3`+byKey+` AND next_step_at > 0`,
			key.LeaderID, key.ID, tx.Now().Add(shortestPoll))
		return err
	})
	if err != nil {
		return fmt.Errorf("postpone order %d: %w", key.ID, err)
	}
	return nil
}

// queuedLanes returns the wallets' lane, and every other that has an order in the queue.
// It hops through the index from one lane to the next, since the queue can hold a week's orders.
func (s *Service) queuedLanes(ctx context.Context) ([]string, error) {
	lanes := []string{walletLane}
	for {
		next, err := db.All[string](ctx, s.DB, `SELECT lane FROM payouts WHERE next_step_at > 0 AND lane > $1 ORDER BY lane LIMIT 1`, lanes[len(lanes)-1])
		if err != nil {
			return nil, fmt.Errorf("find the lanes of the payout queue: %w", err)
		}
		if len(next) == 0 {
			return lanes, nil
		}
		lanes = append(lanes, next...)
	}
}

// inLane selects the queued orders of lane $1 and urgency $2 whose turn had come by $3.
const inLane = ` FROM payouts WHERE next_step_at > 0 AND lane = $1 AND urgency = $2 AND queued_at <= $3`

// dueInLane returns the first orders of a lane that are due now, among those whose turn had come by a time.
func (s *Service) dueInLane(ctx context.Context, lane string, u urgency, queuedBy time.Time, limit int) ([]Key, error) {
	keys, err := db.All[Key](ctx, s.DB, `SELECT leader_id, id`+inLane+` AND next_step_at <= $4 ORDER BY queued_at, id LIMIT $5`,
		lane, u, queuedBy, s.DB.Clock().Now(), limit)
	if err != nil {
		return nil, fmt.Errorf("find the due orders of lane %q: %w", lane, err)
	}
	return keys, nil
}
