package rebate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// The penalty list selects by the time of ordering, and does not say when an entry changed. So we read it whole each time.
// Only an entry that differs from the stored one has an effect. One that is no longer listed has none.
const (
	penaltySpan        = network.PenaltyDays * day
	recentPenaltySpans = 3  // are always read
	maxPenaltySpans    = 13 // a little over a year
)

// refreshTimeout leaves a request enough of its time to record the payout when the list does not answer.
const refreshTimeout = 15 * time.Second

// storedPenalty is what the list last said about a row, which may not have arrived yet.
type storedPenalty struct {
	network.PenaltyRow
	Application string
	Network     network.Name
}

// penaltyLister returns a client's penalty list, or nil if it has none that we read.
func (s *Service) penaltyLister(client network.Client) network.PenaltyLister {
	lister, hasList := client.(network.PenaltyLister)
	if !hasList || s.SkipPenalties {
		return nil
	}
	return lister
}

// readPenalties reads the list for the orders of the last 90 days, and further back for those that are frozen or
// that were settled in unpaidMonth, which may be empty. It books what it has read even if an older part fails.
func (s *Service) readPenalties(ctx context.Context, o origin, client network.Client, unpaidMonth string, counts *RowCounts) error {
	lister := s.penaltyLister(client)
	if lister == nil {
		return nil
	}
	oldest, err := s.oldestAtStake(ctx, o, unpaidMonth)
	if err != nil {
		return err
	}
	listed, listErr := listPenalties(ctx, lister, oldest, s.DB.Clock().Now())
	return errors.Join(listErr, s.receivePenalties(ctx, o, listed, counts))
}

// oldestAtStake returns when the oldest sub-order was ordered that is frozen, or is of a month and has not been paid for.
func (s *Service) oldestAtStake(ctx context.Context, o origin, unpaidMonth string) (time.Time, error) {
	oldest, err := db.One[time.Time](ctx, s.DB, `SELECT COALESCE(MIN(ordered_at), $4) FROM (
			SELECT ordered_at FROM sub_orders WHERE penalty = 'frozen' AND network = $2 AND network || application = $1 AND state <> 'void'
			UNION ALL
			SELECT ordered_at FROM sub_orders WHERE month <> '' AND (payout_id = 0 OR earned <> covered)
				AND network = $2 AND network || application = $1 AND month = $3) o
		WHERE ordered_at > 0`, string(o.network)+o.Application, o.network, unpaidMonth, s.DB.Clock().Now())
	if err != nil {
		return time.Time{}, fmt.Errorf("find the oldest order that a penalty could hold: %w", err)
	}
	return oldest, nil
}

// listPenalties reads the list back to an instant, newest orders first, and returns its entries by row id.
// Spans begin at midnight, so it does not matter whether the network counts their days from the start or by the calendar.
func listPenalties(ctx context.Context, lister network.PenaltyLister, oldest, now time.Time) (map[string]network.PenaltyRow, error) {
	listed := map[string]network.PenaltyRow{}
	from := clock.StartOfDay(now).Add(day)
	for span := range maxPenaltySpans {
		isRecent := span < recentPenaltySpans
		if !isRecent && !oldest.Before(from) {
			break
		}
		from = from.Add(-penaltySpan)
		rows, err := lister.Penalties(ctx, from)
		refused := network.RefusalIn(err, network.BadRequest, network.UnlistedCode) != nil
		if refused && !isRecent {
			break // the network does not go back that far
		}
		if err != nil {
			return listed, err
		}
		for _, row := range rows {
			if !listed[row.RowID].Frozen { // of several penalties on one row, a frozen one counts
				listed[row.RowID] = row
			}
		}
	}
	return listed, nil
}

// receivePenalties books the entries that are new or have changed.
func (s *Service) receivePenalties(ctx context.Context, o origin, listed map[string]network.PenaltyRow, total *RowCounts) error {
	for rowIDs := range slices.Chunk(slices.Sorted(maps.Keys(listed)), batchSize) {
		counts, err := s.write(ctx, o, func(b *batch) error { return b.applyPenalties(ctx, rowIDs, listed) })
		if err != nil {
			return err
		}
		total.add(counts)
	}
	return nil
}

// loadPenalties loads the stored entries for some rows, by row id.
func (b *batch) loadPenalties(ctx context.Context, rowIDs []string) (map[string]network.PenaltyRow, error) {
	byRowID := map[string]network.PenaltyRow{}
	err := db.Each(ctx, b.tx, func(p storedPenalty) error {
		byRowID[p.RowID] = p.PenaltyRow
		return nil
	}, db.Select[storedPenalty]("rebate_penalties")+" WHERE row_id = ANY($1) AND network = $2 AND application = $3",
		rowIDs, b.network, b.origin.Application)
	if err != nil {
		return nil, fmt.Errorf("load penalties: %w", err)
	}
	return byRowID, nil
}

func (b *batch) applyPenalties(ctx context.Context, rowIDs []string, listed map[string]network.PenaltyRow) error {
	known, err := b.loadPenalties(ctx, rowIDs)
	if err != nil {
		return err
	}
	var changed []storedPenalty
	var changedIDs []string
	for _, rowID := range rowIDs {
		before, isKnown := known[rowID]
		if isKnown && before.Frozen == listed[rowID].Frozen {
			continue
		}
		changed = append(changed, storedPenalty{PenaltyRow: listed[rowID], Application: b.origin.Application, Network: b.network})
		changedIDs = append(changedIDs, rowID)
		if isKnown {
			b.counts[Updated]++
		} else {
			b.counts[Created]++
		}
	}
	if len(changed) == 0 {
		return nil
	}

	err = db.ExecSet(ctx, b.tx, `
		INSERT INTO rebate_penalties (row_id, network, application, frozen, violation)
		SELECT row_id, network, application, frozen, violation FROM {set} WHERE true
		ON CONFLICT (row_id, network, application) DO UPDATE SET frozen = excluded.frozen, violation = excluded.violation`, changed)
	if err != nil {
		return fmt.Errorf("save penalties: %w", err)
	}
	if err := loadSubOrders(ctx, b, "row_id = ANY($1) AND row_id <> ''", changedIDs); err != nil {
		return err
	}
	for _, sub := range b.subOrders {
		b.applyPenalty(sub, listed[sub.RowID])
	}
	return b.alertOnPenalties(ctx, changed)
}

// applyEarlyPenalties applies the entries that were listed before we knew their sub-orders' row ids.
func (b *batch) applyEarlyPenalties(ctx context.Context) error {
	rowIDs := b.newRowIDs()
	if len(rowIDs) == 0 {
		return nil
	}
	known, err := b.loadPenalties(ctx, rowIDs)
	if err != nil {
		return err
	}
	for _, rowID := range rowIDs {
		if listed, isListed := known[rowID]; isListed {
			b.applyPenalty(b.findByRowID(rowID), listed)
		}
	}
	return nil
}

// alertOnPenalties tells operators of newly frozen commissions, since an appeal has to be made in time.
func (b *batch) alertOnPenalties(ctx context.Context, changed []storedPenalty) error {
	var frozen []storedPenalty
	unmatched := 0
	for _, p := range changed {
		if !p.Frozen {
			continue
		}
		frozen = append(frozen, p)
		if b.findByRowID(p.RowID) == nil {
			unmatched++
		}
	}
	if len(frozen) == 0 {
		return nil
	}
	first := frozen[0]
	violation := fmt.Sprintf("%.40s", first.Violation)
	message := commissionFrozen.With(reason.Term(b.network), reason.Count(len(frozen)), reason.Text(first.RowID), reason.Quoted(violation))
	if unmatched > 0 {
		message = frozenUnmatched.With(message, reason.Count(unmatched))
	}
	return alert.Raise(ctx, b.tx, alert.Alert{
		Application: b.origin.Application,
		Kind:        alert.CommissionFrozen,
		Subject:     string(b.network),
		DedupKey:    fmt.Sprintf("%s %q %s", clock.Date(b.tx.Now()), b.origin.Application, first.RowID),
		Message:     message,
	})
}

// refreshPenalties reads a network's list just before a payout is recorded. Its result is nil if the
// list is now current or is not read at all, and otherwise the refusal for a payout that falls short.
func (s *Service) refreshPenalties(ctx context.Context, caller idempotency.Caller, r NetworkPayoutRequest) error {
	client, err := s.clientOf(ctx, caller.Application, r.Network)
	if err != nil {
		return err
	}
	if s.penaltyLister(client) == nil {
		return nil
	}
	paused, err := s.isPaused(ctx, caller.Application, r.Network, penaltyCalls)
	if err != nil {
		return err
	}
	if paused {
		return penaltiesUnread(callsPaused.With())
	}
	o := origin{Caller: caller, network: r.Network, source: Poll}
	reading, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	failure := s.readPenalties(reading, o, client, r.Month, &RowCounts{})
	if failure == nil {
		return nil
	}
	if err := s.recordRefusal(ctx, o, penaltyCalls, failure); err != nil {
		return err
	}
	return penaltiesUnread(reason.Of(failure))
}

func penaltiesUnread(why reason.Reason) error {
	return fault.New(fault.Unavailable, "network_unavailable", penaltyListUnread.With(why))
}
