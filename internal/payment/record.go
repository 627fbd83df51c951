package payment

import (
	"cmp"
	"context"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/directory"
	"github.com/zhangfang-ledger/zhangfang/internal/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/event"
	"github.com/zhangfang-ledger/zhangfang/internal/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/money"
	"github.com/zhangfang-ledger/zhangfang/internal/wallet"
)

// Status is where a payment, refund or withdrawal stands. Each has its own table of transitions.
type Status string

// The statuses.
const (
	Review      Status = "review"  // a withdrawal that waits for a person's approval
	Created     Status = "created" // saved; the channel may not have heard of it
	Processing  Status = "processing"
	AwaitsPayee Status = "awaits_payee" // a WeChat transfer that the payee must confirm
	Abnormal    Status = "abnormal"     // a WeChat refund that an operator must see to
	Succeeded   Status = "succeeded"
	Failed      Status = "failed"
	Closed      Status = "closed" // a payment that was not paid, or a withdrawal that was never sent
)

// Header is what payments, refunds and withdrawals have in common.
type Header struct {
	ID          int64     `json:"-"`
	Number      string    `json:"number" doc:"Also what the channel knows it by." example:"PY8D3K6V1NW9Q4XA0H7MT2CB5R"`
	Application string    `json:"-"`
	Reference   string    `json:"reference" example:"top-up-20260105-0001"`
	Status      Status    `json:"status" enum:"review,created,processing,awaits_payee,abnormal,succeeded,failed,closed" doc:"Only a refund can be abnormal, and only a withdrawal review or awaits_payee. A refund is never closed." example:"processing"`
	Amount      money.Fen `json:"amount" example:"10000"`
	ledger.Charge
	Channel         channel.Name `json:"channel" example:"wechat"`
	MerchantAccount string       `json:"merchant_account,omitempty" example:"wechat"`
	ChannelNumber   string       `json:"channel_number,omitempty" doc:"The channel's own number for it."`
	Clearing        string       `json:"-"`
	Posting         string       `json:"transaction,omitempty" doc:"The ledger transaction, once it has succeeded."`
	Reason          string       `json:"reason,omitempty" doc:"Why it failed, was closed or is in review."`
	LastError       string       `json:"last_error,omitempty" doc:"Why the last call to the channel brought no result. It will be tried again."`
	Sends           int          `json:"-"`
	Accepted        bool         `json:"-"` // the channel has said that it has it
	SentAt          time.Time    `json:"-"`
	NextQueryAt     time.Time    `json:"-"`
	Actor           string       `json:"actor" example:"key:3fk9x2qa"`
	CreatedAt       time.Time    `json:"created_at"`
	UpdatedAt       time.Time    `json:"updated_at"`
	SucceededAt     time.Time    `json:"succeeded_at,omitzero" doc:"By the channel's clock, where it says."`

	unanswered bool // the call just made did not get through
}

func (h *Header) header() *Header { return h }

func (h *Header) eventType() event.Type { return event.Type(h.Status) }

// external describes the record's money to the wallets.
func (h *Header) external(actor string) wallet.External {
	return wallet.External{
		Source: h.Number, Caller: directory.Caller{Application: h.Application, Actor: actor},
		Reference: h.Reference, Clearing: h.Clearing, Amount: h.Amount, Channel: h.Channel, Charge: h.Charge,
	}
}

// finish moves the record to a status in which the channel is asked no more.
func (h *Header) finish(status Status, reason string) {
	h.Status, h.Reason, h.LastError, h.NextQueryAt = status, reason, "", time.Time{}
}

type record[T any] interface {
	*T
	header() *Header
	eventType() event.Type
}

// table stores one kind of record. Its query calls the table r.
type table[T any, P record[T]] struct {
	noun       string
	collection directory.Collection
	states     db.Machine[Status]
	query      string
}

func (t table[T, P]) name() string { return t.noun + "s" }

func (t table[T, P]) byID(ctx context.Context, q db.Querier, id int64) (T, error) {
	return db.One[T](ctx, q, t.query+" WHERE r.id = $1", id)
}

func (t table[T, P]) find(ctx context.Context, q db.Querier, application, number string) (T, error) {
	r, err := db.One[T](ctx, q, t.query+directory.ByNumber("r")+" AND r.application = $2", number, application)
	return r, db.OrMissing(err, fault.Missing(t.noun, number))
}

// lockAll reads those of the records that exist after locking them, so that their sums include what was committed during the wait.
func (t table[T, P]) lockAll(ctx context.Context, tx *db.Tx, numbers ...string) ([]T, error) {
	ids, err := db.All[int64](ctx, tx, "SELECT r.id FROM "+t.name()+" r"+directory.ByNumbers("r")+" ORDER BY r.id FOR UPDATE", numbers)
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

func (t table[T, P]) insert(ctx context.Context, tx *db.Tx, r P) error {
	h := r.header()
	h.CreatedAt, h.UpdatedAt = tx.Now(), tx.Now()
	if err := db.Insert(ctx, tx, t.name(), *r); err != nil {
		return err
	}
	return t.emit(ctx, tx, r)
}

func (t table[T, P]) emit(ctx context.Context, tx *db.Tx, r P) error {
	return event.Emit(ctx, tx, r.header().Application, event.Type(t.noun)+"."+r.eventType(), r)
}

// change locks a record, lets fn alter it, and saves it. It reports whether the status is new.
func (t table[T, P]) change(ctx context.Context, tx *db.Tx, number string, fn func(P) error) (after T, moved bool, err error) {
	before, err := t.lock(ctx, tx, number)
	if err != nil {
		return after, false, err
	}
	after = before
	if err := fn(&after); err != nil {
		return after, false, err
	}
	err = t.save(ctx, tx, before, &after)
	return after, P(&after).header().Status != P(&before).header().Status, err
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
		after, _, err = t.change(ctx, tx, number, func(r P) error { return fn(tx, r) })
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

func (t table[T, P]) list(ctx context.Context, c *Cashier, application string, f Filter, filter db.Filter, paging db.Paging) (db.Page[T], error) {
	filter = filter.And("r.application = ?", application).If("r.status = ?", f.Status).If("r.channel = ?", f.Channel)
	if f.Reference != "" {
		filter = directory.Named(filter, "r", c.Directory.Number(t.collection, application, f.Reference))
	}
	return db.Listing[T]{
		Select: t.query, Time: "r.created_at", ID: "r.id",
		Position: func(r T) (time.Time, int64) { return P(&r).header().CreatedAt, P(&r).header().ID },
	}.Page(ctx, c.DB, filter, paging)
}

// disagreement starts a discrepancy about a record, as it stands here.
func (t table[T, P]) disagreement(h Header, kind discrepancy.Kind, theirs *discrepancy.Side, cause discrepancy.Cause) discrepancy.Discrepancy {
	return cause.Explain(discrepancy.Discrepancy{
		Kind: kind, Channel: h.Channel, MerchantAccount: h.MerchantAccount, RecordType: t.noun, Record: h.Number,
		Ours: &discrepancy.Side{Status: string(h.Status), Amount: h.Amount, Number: h.Number}, Theirs: theirs,
	})
}

func side(state channel.State, amount money.Fen, number string) *discrepancy.Side {
	return &discrepancy.Side{Status: string(state), Amount: amount, Number: number}
}

func wrongStatus(h *Header, action string) error {
	return fault.Refuse("wrong_status", "%s is %s, and so cannot be %s", h.Number, h.Status, action).About(h.Number)
}
