package payment

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
)

// maxListed is the most withdrawals that one list holds. The rest wait for the next list.
const maxListed = 500

// PaymentList (付款清单) is a batch of approved manual withdrawals for a person to pay at the bank.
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
	Account    string    `json:"-"`
	Amount     money.Fen `json:"amount" doc:"After fees."`
	Code       string    `json:"code" doc:"As a refusal's." example:"account_suspended"`
}

// PaymentListRequest asks for a list of the manual withdrawals that are approved and on no list yet.
type PaymentListRequest struct { //nolint:revive // as PaymentList
	Reference string `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for the list, and the idempotency key." example:"bank-20260107"`
}

var selectLists = db.Select[PaymentList]("payment_lists")

func listByID(ctx context.Context, q db.Querier, id int64) (PaymentList, error) {
	list, err := db.One[PaymentList](ctx, q, selectLists+" WHERE id = $1", id)
	if err != nil {
		return list, fmt.Errorf("load the payment list with id %d: %w", id, err)
	}
	return list, nil
}

// MakePaymentList puts the oldest waiting withdrawals on a new list, which makes them processing.
func (s *Service) MakePaymentList(ctx context.Context, caller idempotency.Caller, r PaymentListRequest) (idempotency.Written[PaymentList], error) {
	key, err := s.Directory.Key(idempotency.PaymentLists, caller, r.Reference, r)
	if err != nil {
		return idempotency.Written[PaymentList]{}, err
	}
	return idempotency.Once(ctx, s.DB, key, listByID, func(tx *db.Tx, id int64) (PaymentList, error) {
		if err := refuseIfPaused(ctx, tx); err != nil {
			return PaymentList{}, err
		}
		list := PaymentList{
			ID:          id,
			Number:      key.Number,
			Application: caller.Application,
			Reference:   r.Reference,
			Actor:       caller.Actor,
			CreatedAt:   tx.Now(),
		}
		if err := s.fillList(ctx, tx, &list); err != nil {
			return list, err
		}
		if list.ItemCount == 0 {
			if err := s.refuseIfOnlyWithheld(ctx, tx, list); err != nil {
				return list, err
			}
			return list, fault.Refuse("nothing_to_list", nothingToList.With())
		}
		if err := db.Insert(ctx, tx, "payment_lists", list); err != nil {
			return list, fmt.Errorf("insert payment list %s: %w", list.Number, err)
		}
		return list, nil
	})
}

// refuseIfPaused refuses during a recovery. Withdrawals' results may have been lost
// when the backup was restored, and a list or a bank file would pay those again.
func refuseIfPaused(ctx context.Context, q db.Querier) error {
	paused, err := recovery.Paused(ctx, q)
	if err != nil {
		return fmt.Errorf("check for a recovery: %w", err)
	}
	if paused {
		return recovery.ErrPaused
	}
	return nil
}

// fillList puts waiting withdrawals on the list until it is full. It skips those whose
// accounts are suspended or blocked, however many they are, and they wait for a later list.
func (s *Service) fillList(ctx context.Context, tx *db.Tx, list *PaymentList) error {
	var lastID int64
	for list.ItemCount < maxListed {
		// The first condition lets the planner use the partial index.
		waiting, err := db.All[Withdrawal](ctx, tx, withdrawals.query+`
			WHERE r.status IN ('review', 'created') AND r.status = 'created' AND r.channel = 'manual' AND r.application = $1 AND r.id > $2
			ORDER BY r.id LIMIT $3 FOR UPDATE`, list.Application, lastID, maxListed)
		if err != nil {
			return fmt.Errorf("find the waiting withdrawals: %w", err)
		}
		if len(waiting) == 0 {
			return nil
		}
		lastID = waiting[len(waiting)-1].ID
		payable, _, err := s.splitPayable(ctx, tx, waiting)
		if err != nil {
			return err
		}
		room := maxListed - list.ItemCount
		for _, w := range payable[:min(len(payable), room)] {
			if err := addToList(ctx, tx, list, w); err != nil {
				return err
			}
		}
	}
	return nil
}

func addToList(ctx context.Context, tx *db.Tx, list *PaymentList, w Withdrawal) error {
	listed := w
	listed.Status = Processing
	listed.PaymentList = list.Number
	if err := withdrawals.save(ctx, tx, w, &listed); err != nil {
		return err
	}
	total, err := list.TotalAmount.Add(w.Net())
	if err != nil {
		return fmt.Errorf("add withdrawal %s to the list's total: %w", w.Number, err)
	}
	list.TotalAmount = total
	list.ItemCount++
	return nil
}

// splitPayable separates the withdrawals that may be paid now from those whose accounts are suspended or blocked.
func (s *Service) splitPayable(ctx context.Context, tx *db.Tx, all []Withdrawal) (payable []Withdrawal, withheld []Withheld, err error) {
	outgoing := make([]wallet.ExternalTransaction, len(all))
	for i, w := range all {
		outgoing[i] = w.outgoing(w.Actor)
	}
	refusals, err := s.Wallets.CheckAllOutgoing(ctx, tx, outgoing...)
	if err != nil {
		return nil, nil, fmt.Errorf("check the withdrawals' accounts: %w", err)
	}
	for i, w := range all {
		if refusals[i] == nil {
			payable = append(payable, w)
		} else {
			withheld = append(withheld, Withheld{Withdrawal: w.Number, Account: w.Account, Amount: w.Net(), Code: fault.Code(refusals[i])})
		}
	}
	return payable, withheld, nil
}

// unpaidOn returns a list's withdrawals that have no result yet, split into the payable and the withheld.
func (s *Service) unpaidOn(ctx context.Context, list PaymentList) (payable []Withdrawal, withheld []Withheld, err error) {
	unpaid, err := db.All[Withdrawal](ctx, s.DB, withdrawals.query+`
		WHERE r.payment_list = $1 AND r.payment_list <> '' AND r.status = 'processing' ORDER BY r.id`, list.Number)
	if err != nil {
		return nil, nil, fmt.Errorf("load the withdrawals of %s: %w", list.Number, err)
	}
	if len(unpaid) == 0 {
		return nil, nil, nil
	}
	err = s.DB.Write(ctx, func(tx *db.Tx) error {
		var err error
		payable, withheld, err = s.splitPayable(ctx, tx, unpaid)
		return err
	})
	return payable, withheld, err
}

// FindPaymentList loads one of an application's payment lists, with what is withheld from it.
func (s *Service) FindPaymentList(ctx context.Context, application, number string) (PaymentList, error) {
	list, err := db.One[PaymentList](ctx, s.DB, selectLists+idempotency.ByNumber("payment_lists")+" AND application = $2", number, application)
	if errors.Is(err, db.ErrNoRows) {
		return list, fault.Missing("payment list", number)
	}
	if err != nil {
		return list, fmt.Errorf("load payment list %s: %w", number, err)
	}
	_, list.Withheld, err = s.unpaidOn(ctx, list)
	return list, err
}

// ListPaymentLists lists an application's payment lists, or the one with a reference.
func (s *Service) ListPaymentLists(ctx context.Context, application, reference string, paging db.Paging) (db.Page[PaymentList], error) {
	listing := db.Listing[PaymentList]{
		Select:   selectLists,
		Time:     "created_at",
		ID:       "id",
		Position: func(l PaymentList) (time.Time, int64) { return l.CreatedAt, l.ID },
	}
	where := db.Filter{}.And("application = ?", application).If("reference = ?", reference)
	page, err := listing.Page(ctx, s.DB, where, paging)
	if err != nil {
		return page, fmt.Errorf("list payment lists: %w", err)
	}
	return page, nil
}
