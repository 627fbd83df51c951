package payment

import (
	"cmp"
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

type record[T any] interface {
	*T
	header() *Header
	eventType() event.Type
}

// table stores one kind of record. Its query calls the table r.
type table[T any, P record[T]] struct {
	noun       string
	collection idempotency.Collection
	states     db.Machine[Status]
	query      string
}

func (t table[T, P]) name() string { return t.noun + "s" }

func (t table[T, P]) byID(ctx context.Context, q db.Querier, id int64) (T, error) {
	return db.One[T](ctx, q, t.query+" WHERE r.id = $1", id)
}

func (t table[T, P]) byNumber(ctx context.Context, q db.Querier, number string) (T, error) {
	return db.One[T](ctx, q, t.query+idempotency.ByNumber("r"), number)
}

func (t table[T, P]) find(ctx context.Context, q db.Querier, application, number string) (T, error) {
	r, err := db.One[T](ctx, q, t.query+idempotency.ByNumber("r")+" AND r.application = $2", number, application)
	return r, db.OrMissing(err, fault.Missing(t.noun, number))
}

// lockAll reads those of the records that exist after locking them, so that their sums include what was committed during the wait.
func (t table[T, P]) lockAll(ctx context.Context, tx *db.Tx, numbers ...string) ([]T, error) {
	ids, err := db.All[int64](ctx, tx, "SELECT r.id FROM "+t.name()+" r"+idempotency.ByNumbers("r")+" ORDER BY r.id FOR UPDATE", numbers)
	if err != nil {
		return nil, err
	}
	return db.All[T](ctx, tx, t.query+" WHERE r.id = ANY($1) ORDER BY r.id", ids)
}

func (t table[T, P]) lock(ctx context.Context, tx *db.Tx, number string) (none T, err error) {
	found, err := t.lockAll(ctx, tx, number)
	if len(found) == 0 {
		return none, cmp.Or[error](err, fault.Missing(t.noun, number))
	}
	return found[0], err
}

// insert saves a new record, and returns it with its times.
func (t table[T, P]) insert(ctx context.Context, tx *db.Tx, r T) (T, error) {
	h := P(&r).header()
	h.CreatedAt, h.UpdatedAt = tx.Now(), tx.Now()
	if err := db.Insert(ctx, tx, t.name(), r); err != nil {
		return r, err
	}
	return r, t.emit(ctx, tx, &r)
}

func (t table[T, P]) emit(ctx context.Context, tx *db.Tx, r P) error {
	return event.Emit(ctx, tx, r.header().Application, event.Type(t.noun)+"."+r.eventType(), r)
}

// change locks a record, lets fn alter it, and saves it.
func (t table[T, P]) change(ctx context.Context, tx *db.Tx, number string, fn func(P) error) (after T, err error) {
	before, err := t.lock(ctx, tx, number)
	if err != nil {
		return after, err
	}
	after = before
	if err := fn(&after); err != nil {
		return after, err
	}
	err = t.save(ctx, tx, before, &after)
	return after, err
}

// save is the only way in which a locked record changes: along its table of transitions, with an event if its status is new.
func (t table[T, P]) save(ctx context.Context, tx *db.Tx, before T, after P) error {
	if h := after.header(); h.Status != P(&before).header().Status {
		h.UpdatedAt = tx.Now()
		if err := t.emit(ctx, tx, after); err != nil {
			return err
		}
	}
	return db.Amend(ctx, tx, t.name(), t.states, before, *after)
}

// update is change in a transaction of its own.
func (t table[T, P]) update(ctx context.Context, d *db.DB, number string, fn func(*db.Tx, P) error) (after T, err error) {
	err = d.Write(ctx, func(tx *db.Tx) error {
		after, err = t.change(ctx, tx, number, func(r P) error { return fn(tx, r) })
		return err
	})
	return after, err
}

// Filter narrows a list of payments, refunds or withdrawals.
type Filter struct {
	Reference string       `query:"reference"`
	Status    Status       `query:"status" enum:"review,created,processing,awaits_payee,abnormal,succeeded,failed,closed"`
	Channel   channel.Name `query:"channel" enum:"wechat,alipay,manual"`
}

func (t table[T, P]) list(ctx context.Context, c *Service, application string, f Filter, filter db.Filter, paging db.Paging) (db.Page[T], error) {
	filter = filter.And("r.application = ?", application).If("r.status = ?", f.Status).If("r.channel = ?", f.Channel)
	if f.Reference != "" {
		filter = idempotency.Named(filter, "r", c.Directory.Number(t.collection, application, f.Reference))
	}
	return db.Listing[T]{
		Select: t.query, Time: "r.created_at", ID: "r.id",
		Position: func(r T) (time.Time, int64) { return P(&r).header().CreatedAt, P(&r).header().ID },
	}.Page(ctx, c.DB, filter, paging)
}
