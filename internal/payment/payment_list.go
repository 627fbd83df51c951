package payment

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/db"
	"github.com/zhangfang-ledger/zhangfang/internal/directory"
	"github.com/zhangfang-ledger/zhangfang/internal/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/money"
	"github.com/zhangfang-ledger/zhangfang/internal/recovery"
	"github.com/zhangfang-ledger/zhangfang/internal/tabular"
)

// maxListed is the most withdrawals on one list; the rest wait for the next.
const maxListed = 500

// PaymentList is a batch of approved manual withdrawals for a person to pay at the bank.
// A withdrawal is on one list only, so exporting twice cannot pay twice.
type PaymentList struct { //nolint:revive // a bare List would read as a list of payments
	ID          int64     `json:"-"`
	Number      string    `json:"number" example:"PL6T0X3F8KC1M9W4QA7HV2DN5Z"`
	Application string    `json:"-"`
	Reference   string    `json:"reference" example:"bank-20260107"`
	ItemCount   int       `json:"item_count" example:"12"`
	TotalAmount money.Fen `json:"total_amount" doc:"To be paid: after fees." example:"864000"`
	Actor       string    `json:"actor" example:"key:3fk9x2qa"`
	CreatedAt   time.Time `json:"created_at"`
}

// PaymentListRequest asks for a list of the manual withdrawals that are approved and on no list yet.
type PaymentListRequest struct { //nolint:revive // as PaymentList
	Reference string `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for the list, and the idempotency key." example:"bank-20260107"`
}

var selectLists = db.Select[PaymentList]("payment_lists")

func listByID(ctx context.Context, q db.Querier, id int64) (PaymentList, error) {
	return db.One[PaymentList](ctx, q, selectLists+" WHERE id = $1", id)
}

// MakePaymentList puts the oldest waiting withdrawals on a new list, which makes them processing.
func (c *Cashier) MakePaymentList(ctx context.Context, caller directory.Caller, r PaymentListRequest) (none directory.Written[PaymentList], err error) {
	key, err := c.Directory.Key(directory.PaymentLists, caller, r.Reference, r)
	if err != nil {
		return none, err
	}
	return directory.Once(ctx, c.DB, key, listByID, func(tx *db.Tx, id int64) (PaymentList, error) {
		if paused, err := recovery.Paused(ctx, tx); err != nil || paused {
			return PaymentList{}, cmp.Or[error](err, recovery.ErrPaused)
		}
		// The first condition lets the planner use the partial index.
		waiting, err := db.All[string](ctx, tx, `
			SELECT number FROM withdrawals WHERE status IN ('review', 'created') AND status = 'created' AND channel = 'manual' AND application = $1
			ORDER BY id LIMIT $2 FOR UPDATE`, caller.Application, maxListed)
		if err != nil {
			return PaymentList{}, err
		}
		list := PaymentList{ID: id, Number: key.Number, Application: caller.Application, Reference: r.Reference, Actor: caller.Actor, CreatedAt: tx.Now()}
		enlist := func(w *Withdrawal) (err error) {
			if err := c.checkOutgoing(ctx, tx, w); err != nil {
				return fault.Internal(err) // if refused, it waits for a later list
			}
			w.Status, w.PaymentList = Processing, list.Number
			list.ItemCount++
			list.TotalAmount, err = list.TotalAmount.Add(w.net())
			return err
		}
		for _, number := range waiting {
			if _, err := withdrawals.change(ctx, tx, number, enlist); err != nil {
				return list, err
			}
		}
		if list.ItemCount == 0 {
			return list, fault.Refuse("nothing_to_list", "no approved manual withdrawal is waiting")
		}
		return list, db.Insert(ctx, tx, "payment_lists", list)
	})
}

// FindPaymentList loads one of an application's payment lists.
func (c *Cashier) FindPaymentList(ctx context.Context, application, number string) (PaymentList, error) {
	list, err := db.One[PaymentList](ctx, c.DB, selectLists+directory.ByNumber("payment_lists")+" AND application = $2", number, application)
	return list, db.OrMissing(err, fault.Missing("payment list", number))
}

// ListPaymentLists lists an application's payment lists, or the one with a reference.
func (c *Cashier) ListPaymentLists(ctx context.Context, application, reference string, paging db.Paging) (db.Page[PaymentList], error) {
	return db.Listing[PaymentList]{
		Select: selectLists, Time: "created_at", ID: "id",
		Position: func(l PaymentList) (time.Time, int64) { return l.CreatedAt, l.ID },
	}.Page(ctx, c.DB, db.Filter{}.And("application = ?", application).If("reference = ?", reference), paging)
}

// ExportPaymentList writes, as xlsx, those of a list's withdrawals that have no result yet.
func (c *Cashier) ExportPaymentList(ctx context.Context, list PaymentList, to io.Writer) (err error) {
	unpaid, err := db.All[Withdrawal](ctx, c.DB, withdrawals.query+` WHERE r.payment_list = $1 AND r.payment_list <> '' AND r.status = 'processing' ORDER BY r.id`, list.Number)
	if err != nil {
		return err
	}
	book := tabular.NewWorkbook()
	defer func() { err = errors.Join(err, book.Close()) }()
	book.Sheet("付款清单",
		tabular.Heading{Title: "提现单号", Width: 30}, tabular.Heading{Title: "收款户名", Width: 20}, tabular.Heading{Title: "收款账号", Width: 26},
		tabular.Heading{Title: "开户行", Width: 36}, tabular.Heading{Title: "金额（元）", Width: 14}, tabular.Heading{Title: "用途", Width: 30})
	for _, w := range unpaid {
		book.Row(tabular.TextCell(w.Number), tabular.TextCell(w.Payee.Name), tabular.TextCell(w.Payee.Account),
			tabular.TextCell(w.Payee.Bank), tabular.AmountCell(w.net()), tabular.TextCell(w.Remark))
	}
	return book.Save(to)
}
