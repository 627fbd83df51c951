package payment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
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

	Withheld []Withheld `json:"withheld,omitempty" db:"-" doc:"Those that the file leaves out at present. Given when one list is read."`
}

// Withheld (暂缓付款) is a listed withdrawal that must not be paid, because its account has since been suspended or blocked.
type Withheld struct {
	Withdrawal string    `json:"withdrawal"`
	Amount     money.Fen `json:"amount" doc:"After fees."`
	Code       string    `json:"code" doc:"As a refusal's." example:"account_suspended"`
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
func (c *Service) MakePaymentList(ctx context.Context, caller idempotency.Caller, r PaymentListRequest) (none idempotency.Written[PaymentList], err error) {
	key, err := c.Directory.Key(idempotency.PaymentLists, caller, r.Reference, r)
	if err != nil {
		return none, err
	}
	return idempotency.Once(ctx, c.DB, key, listByID, func(tx *db.Tx, id int64) (PaymentList, error) {
		if paused, err := recovery.Paused(ctx, tx); err != nil || paused {
			return PaymentList{}, cmp.Or[error](err, recovery.ErrPaused)
		}
		list := PaymentList{ID: id, Number: key.Number, Application: caller.Application, Reference: r.Reference, Actor: caller.Actor, CreatedAt: tx.Now()}
		if err := c.fillList(ctx, tx, &list); err != nil {
			return list, err
		}
		if list.ItemCount == 0 {
			return list, fault.Refuse("nothing_to_list", "no approved manual withdrawal is waiting")
		}
		return list, db.Insert(ctx, tx, "payment_lists", list)
	})
}

// fillList passes over withdrawals whose accounts are stopped, however many they are. Those wait for a later list.
func (c *Service) fillList(ctx context.Context, tx *db.Tx, list *PaymentList) error {
	for after := int64(0); list.ItemCount < maxListed; {
		// The first condition lets the planner use the partial index.
		waiting, err := db.All[Withdrawal](ctx, tx, withdrawals.query+`
			WHERE r.status IN ('review', 'created') AND r.status = 'created' AND r.channel = 'manual' AND r.application = $1 AND r.id > $2
			ORDER BY r.id LIMIT $3 FOR UPDATE`, list.Application, after, maxListed)
		if err != nil {
			return fmt.Errorf("find the waiting withdrawals: %w", err)
		}
		if len(waiting) == 0 {
			return nil
		}
		after = waiting[len(waiting)-1].ID
		payable, _, err := c.sortOut(ctx, tx, waiting)
		if err != nil {
			return err
		}
		for _, w := range payable[:min(len(payable), maxListed-list.ItemCount)] {
			listed := w
			listed.Status, listed.PaymentList = Processing, list.Number
			if err := withdrawals.save(ctx, tx, w, &listed); err != nil {
				return err
			}
			list.ItemCount++
			if list.TotalAmount, err = list.TotalAmount.Add(w.net()); err != nil {
				return err
			}
		}
	}
	return nil
}

// sortOut separates the withdrawals that may be paid now from those whose accounts are suspended or blocked.
func (c *Service) sortOut(ctx context.Context, tx *db.Tx, all []Withdrawal) (payable []Withdrawal, withheld []Withheld, err error) {
	outgoing := make([]wallet.External, len(all))
	for i, w := range all {
		outgoing[i] = w.outgoing(w.Actor)
	}
	refusals, err := c.Wallets.CheckAllOutgoing(ctx, tx, outgoing...)
	if err != nil {
		return nil, nil, fmt.Errorf("check the withdrawals' accounts: %w", err)
	}
	for i, w := range all {
		if refusals[i] == nil {
			payable = append(payable, w)
		} else {
			withheld = append(withheld, Withheld{Withdrawal: w.Number, Amount: w.net(), Code: fault.Code(refusals[i])})
		}
	}
	return payable, withheld, nil
}

// unpaidOn sorts out those of a list's withdrawals that have no result yet.
func (c *Service) unpaidOn(ctx context.Context, list PaymentList) (payable []Withdrawal, withheld []Withheld, err error) {
	unpaid, err := db.All[Withdrawal](ctx, c.DB, withdrawals.query+` WHERE r.payment_list = $1 AND r.payment_list <> '' AND r.status = 'processing' ORDER BY r.id`, list.Number)
	if err != nil {
		return nil, nil, fmt.Errorf("load the withdrawals of %s: %w", list.Number, err)
	}
	if len(unpaid) == 0 {
		return nil, nil, nil
	}
	err = c.DB.Write(ctx, func(tx *db.Tx) (err error) {
		payable, withheld, err = c.sortOut(ctx, tx, unpaid)
		return err
	})
	return payable, withheld, err
}

// FindPaymentList loads one of an application's payment lists, with what is withheld from it.
func (c *Service) FindPaymentList(ctx context.Context, application, number string) (PaymentList, error) {
	list, err := db.One[PaymentList](ctx, c.DB, selectLists+idempotency.ByNumber("payment_lists")+" AND application = $2", number, application)
	if err != nil {
		return list, db.OrMissing(err, fault.Missing("payment list", number))
	}
	_, list.Withheld, err = c.unpaidOn(ctx, list)
	return list, err
}

// ListPaymentLists lists an application's payment lists, or the one with a reference.
func (c *Service) ListPaymentLists(ctx context.Context, application, reference string, paging db.Paging) (db.Page[PaymentList], error) {
	return db.Listing[PaymentList]{
		Select: selectLists, Time: "created_at", ID: "id",
		Position: func(l PaymentList) (time.Time, int64) { return l.CreatedAt, l.ID },
	}.Page(ctx, c.DB, db.Filter{}.And("application = ?", application).If("reference = ?", reference), paging)
}

// BankFile is the withdrawals that a person is to pay at the bank.
type BankFile []Withdrawal

// BankFileOf returns those of a list's withdrawals that have no result yet, and are not withheld.
func (c *Service) BankFileOf(ctx context.Context, list PaymentList) (BankFile, error) {
	paused, err := recovery.Paused(ctx, c.DB)
	if err != nil {
		return nil, err
	}
	if paused { // results may have been lost with the restore, and the file would pay those again
		return nil, recovery.ErrPaused
	}
	payable, _, err := c.unpaidOn(ctx, list)
	return payable, err
}

// Save writes the file as xlsx.
func (f BankFile) Save(to io.Writer) (err error) {
	book := tabular.NewWorkbook()
	defer func() { err = errors.Join(err, book.Close()) }()
	book.Sheet("付款清单",
		tabular.Heading{Title: "提现单号", Width: 30}, tabular.Heading{Title: "收款户名", Width: 20}, tabular.Heading{Title: "收款账号", Width: 26},
		tabular.Heading{Title: "开户行", Width: 36}, tabular.Heading{Title: "金额（元）", Width: 14}, tabular.Heading{Title: "用途", Width: 30})
	for _, w := range f {
		book.Row(tabular.TextCell(w.Number), tabular.TextCell(w.Payee.Name), tabular.TextCell(w.Payee.Account),
			tabular.TextCell(w.Payee.Bank), tabular.AmountCell(w.net()), tabular.TextCell(w.Remark))
	}
	return book.Save(to)
}
