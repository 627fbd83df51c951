package discrepancy

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
)

const systemActor = "system"

// Queue holds the discrepancies.
type Queue struct {
	db        *db.DB
	directory *idempotency.Directory
}

// New returns an installation's queue.
func New(d *db.DB, dir *idempotency.Directory) *Queue { return &Queue{d, dir} }

var selectAll = db.Select[Discrepancy]("discrepancies")

// Raise queues a discrepancy, unless its record has one of that kind and occasion that has not been repaired.
func (q *Queue) Raise(ctx context.Context, tx *db.Tx, d Discrepancy) error {
	_, err := q.Ensure(ctx, tx, d)
	return err
}

// Ensure is Raise, and returns the number of the new discrepancy or of the earlier one.
func (q *Queue) Ensure(ctx context.Context, tx *db.Tx, d Discrepancy) (string, error) {
	repaired, err := db.One[int](ctx, tx, `SELECT COUNT(*) FROM discrepancies WHERE record = $1 AND kind = $2 AND occasion = $3 AND merchant_account = $4 AND status = $5`,
		d.Record, d.Kind, d.DedupKey, d.MerchantAccount, Repaired)
	if err != nil {
		return "", err
	}
	identity, first, err := q.directory.First(ctx, tx, idempotency.Discrepancies, fmt.Sprintf("%s %s %q %q %d", d.MerchantAccount, d.Kind, d.Record, d.DedupKey, repaired))
	if err != nil {
		return "", err
	}
	d.ID, d.Number, d.Status, d.CreatedAt, d.UpdatedAt = identity.ID, identity.Number, Open, tx.Now(), tx.Now()
	if !first {
		return d.Number, adopt(ctx, tx, d)
	}
	if err := db.Insert(ctx, tx, "discrepancies", d); err != nil {
		return "", err
	}
	return d.Number, d.note(ctx, tx, HistoryStep{Action: "raised", Actor: systemActor})
}

// Repair closes a record's discrepancies of some kinds and no occasion, because what they were about has been put right.
func (q *Queue) Repair(ctx context.Context, tx *db.Tx, record, resolution string, kinds ...Kind) error {
	return q.RepairAll(ctx, tx, []string{record}, resolution, kinds...)
}

// RepairAll is Repair for several records.
func (q *Queue) RepairAll(ctx context.Context, tx *db.Tx, records []string, resolution string, kinds ...Kind) error {
	open, err := db.All[Discrepancy](ctx, tx, selectAll+" WHERE record = ANY($1) AND occasion = '' AND "+Unresolved+" AND kind = ANY($2) ORDER BY record, id FOR UPDATE", records, kinds)
	for i := 0; i < len(open) && err == nil; i++ {
		err = open[i].MarkRepaired(ctx, tx, resolution, systemActor)
	}
	return err
}

// RefuseIfBooked refuses to make a record whose money a person has already booked, as when a caller repeats a lost request late.
func RefuseIfBooked(ctx context.Context, q db.Querier, record string) error {
	number, err := db.One[string](ctx, q, `SELECT number FROM discrepancies d WHERE record = $1 AND kind = $2
		AND EXISTS (SELECT 1 FROM corrections c WHERE c.discrepancy = d.number AND c.status = 'applied' AND c.action <> 'dismiss') LIMIT 1`, record, ChannelOnly)
	if err != nil {
		return db.OrMissing(err, nil)
	}
	return fault.Refuse("already_booked", "the channel has already moved this money, and it was booked by hand under discrepancy %s", number).On("reference").About(number)
}

func find(ctx context.Context, q db.Querier, number, lock string) (Discrepancy, error) {
	d, err := db.One[Discrepancy](ctx, q, selectAll+idempotency.ByNumber("discrepancies")+lock, number)
	if err != nil {
		return d, db.OrMissing(err, fault.Missing("discrepancy", number))
	}
	d.History, err = db.All[HistoryStep](ctx, q, db.Select[HistoryStep]("discrepancy_steps")+" WHERE discrepancy_id = $1 ORDER BY id", d.ID)
	return d, err
}

// Find loads a discrepancy, with its history.
func (q *Queue) Find(ctx context.Context, number string) (Discrepancy, error) {
	return find(ctx, q.db, number, "")
}

// Lock is Find under the discrepancy's lock, which comes after its record's and before any account's.
func Lock(ctx context.Context, tx *db.Tx, number string) (Discrepancy, error) {
	return find(ctx, tx, number, " FOR UPDATE")
}

// Change runs fn on a locked discrepancy, in a transaction of its own.
func (q *Queue) Change(ctx context.Context, number string, fn func(*db.Tx, *Discrepancy) error) (d Discrepancy, err error) {
	err = q.db.Write(ctx, func(tx *db.Tx) error {
		if d, err = Lock(ctx, tx, number); err != nil {
			return err
		}
		return fn(tx, &d)
	})
	return d, err
}

// Dismiss closes a discrepancy with no entry, on the caller's word. Dismissing it again changes nothing.
func (q *Queue) Dismiss(ctx context.Context, caller idempotency.Caller, number, reason string) (Discrepancy, error) {
	if err := fault.CheckReason("reason", reason); err != nil {
		return Discrepancy{}, err
	}
	return q.Change(ctx, number, func(tx *db.Tx, d *Discrepancy) error {
		if d.Status == Dismissed {
			return nil
		}
		if err := d.RequireOpen(); err != nil {
			return err
		}
		return d.MarkDismissed(ctx, tx, caller.Actor, reason)
	})
}

// MarkDismissed closes a locked discrepancy with no entry, and puts that in the audit log.
func (d *Discrepancy) MarkDismissed(ctx context.Context, tx *db.Tx, actor, reason string) error {
	before := d.Status
	if err := d.Move(ctx, tx, Dismissed, HistoryStep{Action: "dismissed", Note: reason, Actor: actor}); err != nil {
		return err
	}
	return audit.Write(ctx, tx, audit.Change{Actor: actor, Action: "discrepancy.dismissed", Subject: d.Number, Reason: reason}, &before, &d.Status)
}

// DismissIfEven closes some discrepancies together if their gaps add up to nothing, and nobody has taken one of them up.
func (q *Queue) DismissIfEven(ctx context.Context, actor string, numbers []string) error {
	return q.db.Write(ctx, func(tx *db.Tx) (err error) {
		all, sum := make([]Discrepancy, len(numbers)), money.Fen(0)
		for i, number := range numbers {
			if all[i], err = Lock(ctx, tx, number); err != nil || all[i].Status != Open {
				return err
			}
			sum += all[i].Gap
		}
		step := HistoryStep{Action: "dismissed", Note: strings.Join(numbers, ", ") + " add up to nothing.", Actor: actor}
		for i := 0; i < len(all) && sum == 0 && err == nil; i++ {
			err = all[i].Move(ctx, tx, Dismissed, step)
		}
		return err
	})
}

// Filter narrows a list of discrepancies.
type Filter struct {
	Status          Status       `query:"status" enum:"open,review,repaired,corrected,dismissed"`
	Kind            Kind         `query:"kind" enum:"channel_only,local_only,amount_mismatch,status_mismatch,direction_mismatch,fee_mismatch,duplicate"`
	Channel         channel.Name `query:"channel" enum:"wechat,alipay,taobao,jd"`
	MerchantAccount string       `query:"merchant_account"`
	RecordType      RecordType   `query:"record_type" enum:"payment,refund,withdrawal,share,return,rebate,balance,other"`
	Record          string       `query:"record"`
	Reconciliation  string       `query:"reconciliation"`
}

// List lists discrepancies.
func List(ctx context.Context, q db.Querier, f Filter, paging db.Paging) (db.Page[Discrepancy], error) {
	filter := db.Filter{}.If("status = ?", f.Status).If("kind = ?", f.Kind).If("channel = ?", f.Channel).If("merchant_account = ?", f.MerchantAccount).
		If("record_type = ?", f.RecordType).If("record = ?", f.Record).If("reconciliation <> '' AND reconciliation = ?", f.Reconciliation)
	return db.Listing[Discrepancy]{
		Select: selectAll, Time: "created_at", ID: "id",
		Position: func(d Discrepancy) (time.Time, int64) { return d.CreatedAt, d.ID },
	}.Page(ctx, q, filter, paging)
}
