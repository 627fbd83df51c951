package rebate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// batchSize is how many rows one database transaction takes, so that other writers get their turn.
const batchSize = 250

// Source is the way by which a change came.
type Source string

// The sources.
const (
	Poll     Source = "poll"
	Push     Source = "push"
	Import   Source = "import"
	Audit    Source = "audit"
	Operator Source = "operator"
	Sweep    Source = "sweep" // a retry, a release, or a settlement date that has come
)

// origin is where a batch's changes come from.
type origin struct {
	idempotency.Caller
	network network.Name
	source  Source
	record  string    // the import's number
	dueBy   time.Time // of an audit: what changed before this should have been here already
	askedAt time.Time // of an audit: when it began
}

// isLive reports whether the rows are the network's own answer at present, and not a copy of some age.
func (o origin) isLive() bool { return o.source == Poll || o.source == Audit }

// batch is some sub-orders of one application and network, changed in memory and then booked and saved together.
type batch struct {
	*Service
	origin
	tx     *db.Tx
	lines  []*line
	counts map[Outcome]int
}

// line is a sub-order in a batch. A new one has no id until it is saved.
type line struct {
	SubOrder
	stored     SubOrder
	rebates    [2]Rebate // estimated, then settled; zero where there is none
	wereStored [2]Rebate
	steps      []SubOrderStep
	sighted    bool // a row in this batch was about it
	overdue    int  // how many compensations its booking stands for
}

func (l *line) estimated() *Rebate    { return &l.rebates[0] }
func (l *line) settled() *Rebate      { return &l.rebates[1] }
func (l *line) storedSettled() Rebate { return l.wereStored[1] }

// lock makes an application's rebate writes take turns. Nearly all of them post to the
// same few accounts anyway, and an order that is not stored yet has no row to lock.
func lock(ctx context.Context, tx *db.Tx, application string) error {
	return tx.Lock(ctx, "rebates of "+application)
}

// write is the one way in. change loads sub-orders and says what is new about them; what that means for the money follows here.
func (d *Service) write(ctx context.Context, o origin, change func(*batch) error) (counts map[Outcome]int, err error) {
	err = d.DB.Write(ctx, func(tx *db.Tx) error {
		counts = map[Outcome]int{}
		b := &batch{Service: d, origin: o, tx: tx, counts: counts}
		if err := lock(ctx, tx, o.Application); err != nil {
			return err
		}
		if err := change(b); err != nil {
			return err
		}
		for _, step := range []func(context.Context) error{b.attribute, b.price, b.reportDoubtfulClaims, b.post, b.save, b.count} {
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

// load adds the sub-orders that meet a condition with one argument, and their rebates.
func load[A any](ctx context.Context, b *batch, condition string, arg A) error {
	// The two columns are joined so that the planner takes the condition's index, and not one of theirs.
	found, err := db.All[SubOrder](ctx, b.tx, selectSubOrders+" WHERE "+condition+" AND network || application = $2 ORDER BY id", arg, string(b.network)+b.origin.Application)
	if err != nil {
		return err
	}
	added := map[int64]*line{}
	for _, o := range found {
		if !slices.ContainsFunc(b.lines, func(l *line) bool { return l.ID == o.ID }) {
			l := &line{SubOrder: o, stored: o}
			if l.Facts = l.AsOf(b.tx.Now()); l.State != o.State {
				l.noteHighest(l.Facts)
				b.note(l, Changed, figure(l.Facts), "")
			}
			added[o.ID], b.lines = l, append(b.lines, l)
		}
	}
	if len(added) == 0 {
		return nil
	}
	return db.Each(ctx, b.tx, func(r Rebate) error {
		l := added[r.SubOrderID]
		l.rebates[slices.Index([]Type{Estimated, Settled}, r.Type)] = r
		l.wereStored = l.rebates
		return nil
	}, selectRebates+" WHERE sub_order_id = ANY($1)", slices.Collect(maps.Keys(added)))
}

// figure is the commission that a history shows for a row.
func figure(f network.Facts) money.Fen {
	if f.State == network.Settled {
		return f.Commission
	}
	return f.Estimate
}

func (b *batch) note(l *line, kind StepKind, amount money.Fen, record string) {
	l.steps = append(l.steps, SubOrderStep{
		PromoterID: l.PromoterID, Kind: kind, State: l.State, Amount: amount, Record: record, Source: b.source, Actor: b.Actor, CreatedAt: b.tx.Now(),
	})
}

// identify claims the keys of the new sub-orders and rebates.
func (b *batch) identify(ctx context.Context) error {
	var keys []idempotency.Key
	var ids []*int64
	want := func(id *int64, number string) {
		if *id == 0 && number != "" {
			keys, ids = append(keys, idempotency.Key{Number: number}), append(ids, id)
		}
	}
	for _, l := range b.lines {
		want(&l.ID, l.Number)
		want(&l.estimated().ID, l.estimated().Number)
		want(&l.settled().ID, l.settled().Number)
	}
	claims, err := idempotency.Acquire(ctx, b.tx, keys...)
	for i := 0; i < len(keys) && err == nil; i++ {
		var free bool
		if *ids[i], free, err = claims.Check(keys[i]); err == nil && !free {
			err = fmt.Errorf("%s has already been written", keys[i].Number)
		}
	}
	return err
}

func (b *batch) save(ctx context.Context) error {
	if err := b.identify(ctx); err != nil {
		return err
	}
	var fresh []SubOrder
	var steps []SubOrderStep
	for _, l := range b.lines {
		for _, step := range l.steps {
			step.SubOrderID = l.ID
			steps = append(steps, step)
		}
		if reflect.DeepEqual(l.SubOrder, l.stored) {
			continue
		}
		if l.UpdatedAt = b.tx.Now(); l.stored.ID == 0 {
			fresh = append(fresh, l.SubOrder)
		} else if err := db.Update(ctx, b.tx, "sub_orders", l.SubOrder, "id"); err != nil {
			return err
		}
	}
	if err := db.Insert(ctx, b.tx, "sub_orders", fresh...); err != nil {
		return err
	}
	if err := db.Insert(ctx, b.tx, "sub_order_steps", steps...); err != nil {
		return err
	}
	return b.saveRebates(ctx)
}

func (b *batch) saveRebates(ctx context.Context) error {
	var fresh, news []Rebate
	for _, l := range b.lines {
		for i, r := range l.rebates {
			stored := l.wereStored[i]
			if r == stored {
				continue
			}
			if r.SubOrderID, r.UpdatedAt = l.ID, b.tx.Now(); stored.ID == 0 {
				fresh = append(fresh, r)
			} else if err := db.Advance(ctx, b.tx, "rebates", states, stored.Status, r); err != nil {
				return err
			}
			if r.Status != Pending {
				news = append(news, r)
			}
		}
		if err := b.closeFailed(ctx, l); err != nil {
			return err
		}
	}
	if err := db.Insert(ctx, b.tx, "rebates", fresh...); err != nil {
		return err
	}
	return event.EmitAll(ctx, b.tx, news, func(r Rebate) (string, event.Type) { return r.Application, "rebate." + event.Type(r.Status) })
}

// revisit takes the stored sub-orders that meet a condition through write again. It says how many it took.
// One that cannot be written holds up no other; the first such error is returned at the end.
func (d *Service) revisit(ctx context.Context, source Source, actor string, change func(*batch) error, condition string, args ...any) (int, error) {
	type found struct {
		ID          int64
		Application string
		Network     network.Name
	}
	groups, total := map[origin][]int64{}, 0
	err := db.Each(ctx, d.DB, func(f found) error {
		o := origin{Caller: idempotency.Caller{Application: f.Application, Actor: actor}, network: f.Network, source: source}
		groups[o] = append(groups[o], f.ID)
		return nil
	}, "SELECT id, application, network FROM sub_orders WHERE "+condition, args...)
	if err != nil {
		return 0, err
	}
	var failure error
	for o, all := range groups {
		slices.Sort(all)
		for ids := range slices.Chunk(all, batchSize) {
			written, err := d.rewrite(ctx, o, ids, change)
			total += written
			if isOutage(ctx, err) {
				return total, err
			}
			failure = cmp.Or(failure, err)
		}
	}
	return total, failure
}

// rewrite takes some sub-orders through write together, or if that fails, one by one.
func (d *Service) rewrite(ctx context.Context, o origin, ids []int64, change func(*batch) error) (written int, err error) {
	_, err = d.write(ctx, o, func(b *batch) error {
		if err := load(ctx, b, "id = ANY($1)", ids); err != nil {
			return err
		}
		if change == nil {
			return nil
		}
		return change(b)
	})
	if err == nil {
		return len(ids), nil
	}
	if len(ids) == 1 || isOutage(ctx, err) {
		return 0, err
	}
	var failure error
	for single := range slices.Chunk(ids, 1) {
		n, err := d.rewrite(ctx, o, single, change)
		written += n
		if isOutage(ctx, err) {
			return written, err
		}
		failure = cmp.Or(failure, err)
	}
	return written, failure
}

// isOutage reports whether an error would meet any other sub-order too.
func isOutage(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || db.Unavailable(err))
}
