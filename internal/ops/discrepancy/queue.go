package discrepancy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

const systemActor = "system"

// LapseCorrection ends the correction that waits for approval on a discrepancy, if there is one. The queue calls it in
// its own transaction, with the discrepancy locked. Package correction owns corrections and supplies the function.
type LapseCorrection func(ctx context.Context, tx *db.Tx, discrepancy string) error

// Queue holds the discrepancies.
type Queue struct {
	db              *db.DB
	directory       *idempotency.Directory
	lapseCorrection LapseCorrection
}

// New returns an installation's queue.
func New(d *db.DB, directory *idempotency.Directory, lapseCorrection LapseCorrection) *Queue {
	return &Queue{db: d, directory: directory, lapseCorrection: lapseCorrection}
}

var selectAll = db.Select[Discrepancy]("discrepancies")

// Raise queues a discrepancy, unless its record has one of that kind and DedupKey that has not been repaired.
func (q *Queue) Raise(ctx context.Context, tx *db.Tx, d Discrepancy) error {
	_, err := q.Ensure(ctx, tx, d)
	return err
}

// Ensure is Raise, and returns the number of the new discrepancy or of the earlier one.
func (q *Queue) Ensure(ctx context.Context, tx *db.Tx, d Discrepancy) (string, error) {
	repaired, err := db.One[int](ctx, tx,
		`SELECT COUNT(*) FROM discrepancies WHERE record = $1 AND kind = $2 AND occasion = $3 AND merchant_account = $4 AND status = $5`,
		d.Record, d.Kind, d.DedupKey, d.MerchantAccount, Repaired)
	if err != nil {
		return "", fmt.Errorf("count the repaired discrepancies of %s: %w", d.Record, err)
	}
	// The count is part of the key, so a disagreement that returns after its repair gets a new number.
	key := fmt.Sprintf("%s %s %q %q %d", d.MerchantAccount, d.Kind, d.Record, d.DedupKey, repaired)
	identity, first, err := q.directory.First(ctx, tx, idempotency.Discrepancies, key)
	if err != nil {
		return "", fmt.Errorf("number a discrepancy of %s: %w", d.Record, err)
	}
	d.ID = identity.ID
	d.Number = identity.Number
	d.Status = Open
	d.CauseZh = d.Cause.In(reason.Chinese)
	d.CreatedAt = tx.Now()
	d.UpdatedAt = tx.Now()
	if !first {
		return d.Number, q.updateGap(ctx, tx, d)
	}
	if err := db.Insert(ctx, tx, "discrepancies", d); err != nil {
		return "", fmt.Errorf("save discrepancy %s: %w", d.Number, err)
	}
	return d.Number, d.addStep(ctx, tx, HistoryStep{Action: "raised", Actor: systemActor})
}

// Repair closes a record's discrepancies of some kinds that have no DedupKey, because what they were about has been put right.
func (q *Queue) Repair(ctx context.Context, tx *db.Tx, record string, resolution reason.Reason, kinds ...Kind) error {
	return q.RepairAll(ctx, tx, []string{record}, resolution, kinds...)
}

// RepairAll is Repair for several records.
func (q *Queue) RepairAll(ctx context.Context, tx *db.Tx, records []string, resolution reason.Reason, kinds ...Kind) error {
	open, err := db.All[Discrepancy](ctx, tx,
		selectAll+" WHERE record = ANY($1) AND occasion = '' AND "+Unresolved+" AND kind = ANY($2) ORDER BY record, id FOR UPDATE",
		records, kinds)
	if err != nil {
		return fmt.Errorf("lock the discrepancies to repair: %w", err)
	}
	for i := range open {
		if err := q.MarkRepaired(ctx, tx, &open[i], resolution, systemActor); err != nil {
			return err
		}
	}
	return nil
}

// RefuseIfBooked refuses to make a record whose money a person has already booked, as when a caller repeats a lost request late.
func RefuseIfBooked(ctx context.Context, q db.Querier, record string) error {
	number, err := db.One[string](ctx, q, `SELECT number FROM discrepancies d WHERE record = $1 AND kind = $2
		AND EXISTS (SELECT 1 FROM corrections c WHERE c.discrepancy = d.number AND c.status = 'applied' AND c.action <> 'dismiss') LIMIT 1`,
		record, ChannelOnly)
	if errors.Is(err, db.ErrNoRows) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("look for a correction of %s: %w", record, err)
	}
	return fault.Refuse("already_booked", bookedByHand.With(reason.Record(number))).On("reference").About(number)
}

func find(ctx context.Context, q db.Querier, number, lockClause string) (Discrepancy, error) {
	d, err := db.One[Discrepancy](ctx, q, selectAll+idempotency.ByNumber("discrepancies")+lockClause, number)
	if errors.Is(err, db.ErrNoRows) {
		return d, fault.Missing("discrepancy", number)
	}
	if err != nil {
		return d, fmt.Errorf("load discrepancy %s: %w", number, err)
	}
	d.History, err = db.All[HistoryStep](ctx, q, db.Select[HistoryStep]("discrepancy_steps")+" WHERE discrepancy_id = $1 ORDER BY id", d.ID)
	if err != nil {
		return d, fmt.Errorf("load the history of discrepancy %s: %w", number, err)
	}
	return d, nil
}

// Find loads a discrepancy, with its history.
func (q *Queue) Find(ctx context.Context, number string) (Discrepancy, error) {
	return find(ctx, q.db, number, "")
}

// Lock locks and loads a discrepancy. In the order of locks it comes after its record, and before any account.
func Lock(ctx context.Context, tx *db.Tx, number string) (Discrepancy, error) {
	return find(ctx, tx, number, " FOR UPDATE")
}

// Change runs fn on a locked discrepancy, in a transaction of its own.
func (q *Queue) Change(ctx context.Context, number string, fn func(*db.Tx, *Discrepancy) error) (d Discrepancy, err error) {
	err = q.db.Write(ctx, func(tx *db.Tx) error {
		d, err = Lock(ctx, tx, number)
		if err != nil {
			return err
		}
		return fn(tx, &d)
	})
	return d, err
}

// Filter narrows a list of discrepancies.
type Filter struct {
	Status          Status       `query:"status" enum:"open,review,repaired,corrected,dismissed"`
	Kind            Kind         `query:"kind" enum:"channel_only,local_only,amount_mismatch,status_mismatch,direction_mismatch,fee_mismatch,duplicate"`
	Channel         channel.Name `query:"channel" enum:"wechat,alipay,taobao,jd"`
	MerchantAccount string       `query:"merchant_account"`
	RecordType      RecordType   `query:"record_type" enum:"payment,refund,withdrawal,share,return,subsidy,subsidy_return,advance,advance_recovery,supplier_withdrawal,rebate,balance,other"`
	Record          string       `query:"record"`
	Reconciliation  string       `query:"reconciliation"`
	Leader          string       `query:"leader"`
	ByBillDay       bool         // the paging's stretch of time is about the bill's day, and not about when they were found
}

// billDay is when the day of a discrepancy's bill began. One that no bill raised goes by when it was found.
const billDay = `COALESCE((SELECT starts_at FROM reconciliations
	WHERE id = (SELECT id FROM directory WHERE number = discrepancies.reconciliation)), created_at)`

// List returns a page of discrepancies, without their histories.
func List(ctx context.Context, q db.Querier, f Filter, paging db.Paging) (db.Page[Discrepancy], error) {
	filter := db.Filter{}.
		If("status = ?", f.Status).
		If("kind = ?", f.Kind).
		If("channel = ?", f.Channel).
		If("merchant_account = ?", f.MerchantAccount).
		If("record_type = ?", f.RecordType).
		If("record = ?", f.Record).
		If("leader <> '' AND leader = ?", f.Leader).
		If("reconciliation <> '' AND reconciliation = ?", f.Reconciliation)
	if f.ByBillDay {
		filter = filter.If(billDay+" >= ?", paging.Since.UTC()).If(billDay+" < ?", paging.Until.UTC())
		paging.Since, paging.Until = time.Time{}, time.Time{}
	}
	listing := db.Listing[Discrepancy]{
		Select:   selectAll,
		Time:     "created_at",
		ID:       "id",
		Position: func(d Discrepancy) (time.Time, int64) { return d.CreatedAt, d.ID },
	}
	page, err := listing.Page(ctx, q, filter, paging)
	if err != nil {
		return page, fmt.Errorf("list discrepancies: %w", err)
	}
	return page, nil
}
