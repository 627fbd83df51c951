package payment

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// record is a pointer to a Payment, a Refund or a Withdrawal.
type record[T any] interface {
	*T
	header() *Header
	eventType() event.Type
	checkoutNumber() string // records that have the same one are followed up by one call
}

// table loads and saves one kind of record.
type table[T any, P record[T]] struct {
	noun       string // "payment", "refund" or "withdrawal"
	collection idempotency.Collection
	states     db.Machine[Status]
	query      string // selects whole records, and gives the SQL table the alias r
}

func (t table[T, P]) name() string { return t.noun + "s" }

func (t table[T, P]) byID(ctx context.Context, q db.Querier, id int64) (T, error) {
	r, err := db.One[T](ctx, q, t.query+" WHERE r.id = $1", id)
	if err != nil {
		return r, fmt.Errorf("load the %s with id %d: %w", t.noun, id, err)
	}
	return r, nil
}

// byNumber loads a record of any application.
func (t table[T, P]) byNumber(ctx context.Context, q db.Querier, number string) (T, error) {
	r, err := db.One[T](ctx, q, t.query+idempotency.ByNumber("r"), number)
	if err != nil {
		return r, fmt.Errorf("load %s %s: %w", t.noun, number, err)
	}
	return r, nil
}

// find loads a record for a caller, to whom another application's record does not exist.
func (t table[T, P]) find(ctx context.Context, q db.Querier, application, number string) (T, error) {
	r, err := db.One[T](ctx, q, t.query+idempotency.ByNumber("r")+" AND r.application = $2", number, application)
	if errors.Is(err, db.ErrNoRows) {
		return r, fault.Missing(t.noun, number)
	}
	if err != nil {
		return r, fmt.Errorf("load %s %s: %w", t.noun, number, err)
	}
	return r, nil
}

// lockAll locks and returns those of the records that exist. It reads them in a second statement,
// so that a payment's sums of refunds include what was committed during the wait for the lock.
func (t table[T, P]) lockAll(ctx context.Context, tx *db.Tx, numbers ...string) ([]T, error) {
	ids, err := db.All[int64](ctx, tx, "SELECT r.id FROM "+t.name()+" r"+idempotency.ByNumbers("r")+" ORDER BY r.id FOR UPDATE", numbers)
	if err != nil {
		return nil, fmt.Errorf("lock %s %v: %w", t.name(), numbers, err)
	}
	records, err := db.All[T](ctx, tx, t.query+" WHERE r.id = ANY($1) ORDER BY r.id", ids)
	if err != nil {
		return nil, fmt.Errorf("load %s %v: %w", t.name(), numbers, err)
	}
	return records, nil
}

func (t table[T, P]) lock(ctx context.Context, tx *db.Tx, number string) (T, error) {
	var zero T
	found, err := t.lockAll(ctx, tx, number)
	if err != nil {
		return zero, err
	}
	if len(found) == 0 {
		return zero, fault.Missing(t.noun, number)
	}
	return found[0], nil
}

// insert saves a new record with its first event, and returns it with its times set.
func (t table[T, P]) insert(ctx context.Context, tx *db.Tx, r T) (T, error) {
	h := P(&r).header()
	h.CreatedAt = tx.Now()
	h.UpdatedAt = tx.Now()
	if err := db.Insert(ctx, tx, t.name(), r); err != nil {
		return r, fmt.Errorf("insert %s %s: %w", t.noun, h.Number, err)
	}
	err := t.emit(ctx, tx, &r)
	return r, err
}

func (t table[T, P]) emit(ctx context.Context, tx *db.Tx, r P) error {
	h := r.header()
	eventType := event.Type(t.noun) + "." + r.eventType()
	if err := event.Emit(ctx, tx, h.Application, eventType, r); err != nil {
		return fmt.Errorf("emit %s for %s: %w", eventType, h.Number, err)
	}
	return nil
}

// save is the only way in which a locked record changes. It holds the record to
// its table of transitions, and emits an event if the status is new.
func (t table[T, P]) save(ctx context.Context, tx *db.Tx, before T, after P) error {
	h := after.header()
	if h.Status != P(&before).header().Status {
		h.UpdatedAt = tx.Now()
		if err := t.emit(ctx, tx, after); err != nil {
			return err
		}
	}
	if err := db.Amend(ctx, tx, t.name(), t.states, before, *after); err != nil {
		return fmt.Errorf("save %s %s: %w", t.noun, h.Number, err)
	}
	return nil
}

// update locks a record, lets change alter it, and saves it, all in a transaction of its own.
func (t table[T, P]) update(ctx context.Context, d *db.DB, number string, change func(*db.Tx, P) error) (T, error) {
	var after T
	err := d.Write(ctx, func(tx *db.Tx) error {
		before, err := t.lock(ctx, tx, number)
		after = before
		if err != nil {
			return err
		}
		if err := change(tx, &after); err != nil {
			return err
		}
		return t.save(ctx, tx, before, &after)
	})
	if fault.Internal(err) != nil {
		return after, fmt.Errorf("update %s %s: %w", t.noun, number, err)
	}
	return after, err
}

// Filter narrows a list of payments, refunds or withdrawals.
type Filter struct {
	Reference string       `query:"reference"`
	Status    Status       `query:"status" enum:"review,created,processing,awaits_payee,abnormal,succeeded,failed,closed"`
	Channel   channel.Name `query:"channel" enum:"wechat,alipay,manual"`
}

// list returns a page of an application's records that match both the common filter f and the table's own conditions.
func (t table[T, P]) list(ctx context.Context, s *Service, application string, f Filter, where db.Filter, paging db.Paging) (db.Page[T], error) {
	where = where.
		And("r.application = ?", application).
		If("r.status = ?", f.Status).
		If("r.channel = ?", f.Channel)
	if f.Reference != "" {
		where = idempotency.WithNumbers(where, "r", s.Directory.Number(t.collection, application, f.Reference))
	}
	listing := db.Listing[T]{
		Select: t.query,
		Time:   "r.created_at",
		ID:     "r.id",
		Position: func(r T) (time.Time, int64) {
			h := P(&r).header()
			return h.CreatedAt, h.ID
		},
	}
	page, err := listing.Page(ctx, s.DB, where, paging)
	if err != nil {
		return page, fmt.Errorf("list %s: %w", t.name(), err)
	}
	return page, nil
}
