package rebate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// batchSize is how many rows one database transaction takes, so that other writers get their turn.
const batchSize = 250

// Source is the way by which a change reached us.
type Source string

// The sources of a change.
const (
	Poll     Source = "poll"
	Push     Source = "push"
	Import   Source = "import"
	Audit    Source = "audit"
	Operator Source = "operator"
	Sweep    Source = "sweep" // a retry, a release, or a settlement date that has come
)

// origin says where a batch's changes come from.
type origin struct {
	idempotency.Caller
	network network.Name
	source  Source

	importNumber string // set for an import

	// These two are set for an audit.
	dayEnd    time.Time // a change before this should have reached us already
	startedAt time.Time
}

// isLive reports whether we have just asked the network for the rows. A push or an export may be old.
func (o origin) isLive() bool { return o.source == Poll || o.source == Audit }

// batch holds some sub-orders of one application and one network. They are changed in memory, and then booked and saved together.
type batch struct {
	*Service
	origin
	tx        *db.Tx
	subOrders []*workingOrder
	counts    map[Outcome]int
}

// workingOrder is a batch's working copy of a sub-order and its rebates. A new one has no id until it is saved.
// A rebate that does not exist is the zero Rebate.
type workingOrder struct {
	SubOrder
	estimated Rebate
	settled   Rebate

	// These are the rows as they were loaded.
	stored          SubOrder
	storedEstimated Rebate
	storedSettled   Rebate

	steps         []SubOrderStep // added to its history by this batch
	reported      bool           // a row in this batch was about it
	compensations int            // how many missed updates or retries its booking makes good
}

// lockRebates makes an application's rebate writes take turns. Nearly all of them post to the
// same few accounts anyway, and an order that is not stored yet has no row to lock.
func lockRebates(ctx context.Context, tx *db.Tx, application string) error {
	if err := tx.Lock(ctx, "rebates of "+application); err != nil {
		return fmt.Errorf("lock the rebates of %s: %w", application, err)
	}
	return nil
}

// write runs one batch in a database transaction. The function change loads sub-orders and updates
// what is known of them. Then write works out what that means for the money, posts it and saves it.
func (s *Service) write(ctx context.Context, o origin, change func(*batch) error) (map[Outcome]int, error) {
	var counts map[Outcome]int
	err := s.DB.Write(ctx, func(tx *db.Tx) error {
		counts = map[Outcome]int{}
		if err := lockRebates(ctx, tx, o.Application); err != nil {
			return err
		}
		b := &batch{Service: s, origin: o, tx: tx, counts: counts}
		if err := change(b); err != nil {
			return err
		}
		steps := []func(context.Context) error{
			b.attribute,
			b.price,
			b.reportDoubtfulClaims,
			b.updatePayouts,
			b.post,
			b.save,
			b.saveCounts,
		}
		for _, step := range steps {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return counts, nil
}

// loadSubOrders adds to a batch the sub-orders that meet a condition with one argument, together with their rebates.
func loadSubOrders[A any](ctx context.Context, b *batch, condition string, arg A) error {
	// Network and application are concatenated so that the planner uses the condition's index, and not an index on them.
	query := selectSubOrders + " WHERE " + condition + " AND network || application = $2 ORDER BY id"
	found, err := db.All[SubOrder](ctx, b.tx, query, arg, string(b.network)+b.origin.Application)
	if err != nil {
		return fmt.Errorf("load sub-orders: %w", err)
	}
	added := map[int64]*workingOrder{}
	for _, stored := range found {
		loaded := slices.ContainsFunc(b.subOrders, func(sub *workingOrder) bool { return sub.ID == stored.ID })
		if !loaded {
			added[stored.ID] = b.addStored(stored)
		}
	}
	if len(added) == 0 {
		return nil
	}
	return b.loadRebates(ctx, added)
}

// addStored adds a stored sub-order to the batch, and settles it if its settlement date has come.
func (b *batch) addStored(stored SubOrder) *workingOrder {
	sub := &workingOrder{SubOrder: stored, stored: stored}
	sub.Facts = sub.AsOf(b.tx.Now())
	if sub.State != stored.State {
		sub.trackHighest(sub.Facts)
		b.addStep(sub, Changed, shownCommission(sub.Facts), "")
	}
	b.subOrders = append(b.subOrders, sub)
	return sub
}

func (b *batch) loadRebates(ctx context.Context, byID map[int64]*workingOrder) error {
	rebates, err := db.All[Rebate](ctx, b.tx, selectRebates+" WHERE sub_order_id = ANY($1)", slices.Collect(maps.Keys(byID)))
	if err != nil {
		return fmt.Errorf("load rebates: %w", err)
	}
	for _, r := range rebates {
		sub := byID[r.SubOrderID]
		switch r.Type {
		case Estimated:
			sub.estimated = r
			sub.storedEstimated = r
		case Settled:
			sub.settled = r
			sub.storedSettled = r
		}
	}
	return nil
}

// findByRowID returns the batch's sub-order that has a network's row id, or nil.
func (b *batch) findByRowID(rowID string) *workingOrder {
	if rowID == "" {
		return nil
	}
	for _, sub := range b.subOrders {
		if sub.RowID == rowID {
			return sub
		}
	}
	return nil
}

// shownCommission returns the commission that a sub-order's history shows for a report.
func shownCommission(f network.Facts) money.Fen {
	if f.State == network.Settled {
		return f.Commission
	}
	return f.Estimate
}

// addStep adds a step to a sub-order's history.
func (b *batch) addStep(sub *workingOrder, kind StepKind, amount money.Fen, record string) {
	sub.steps = append(sub.steps, SubOrderStep{
		PromoterID: sub.PromoterID,
		Kind:       kind,
		State:      sub.State,
		Amount:     amount,
		Record:     record,
		Source:     b.source,
		Actor:      b.Actor,
		CreatedAt:  b.tx.Now(),
	})
}
