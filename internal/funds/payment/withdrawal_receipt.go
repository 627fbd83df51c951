package payment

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
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
)

// receiptStates lets a receipt be asked for anew: after a failure, or when WeChat has forgotten the request.
var receiptStates = db.Machine[Status]{
	Created:    {Processing, Succeeded, Failed},
	Processing: {Created, Succeeded, Failed},
	Failed:     {Created},
}

// ReceiptFailure says why a receipt has failed.
type ReceiptFailure string

// The failures.
const (
	ReceiptRefused ReceiptFailure = "refused"  // WeChat did not take the request
	ReceiptNotMade ReceiptFailure = "not_made" // it took the request, and could not make the file
)

// WithdrawalReceipt (电子回单) is the request for WeChat's proof that a withdrawal was paid. The file is stored apart.
type WithdrawalReceipt struct {
	ID              int64          `json:"-"` // the withdrawal's
	Withdrawal      string         `json:"withdrawal" example:"WD8D3K6V1NW9Q4XA0H7MT2CB5R"`
	Application     string         `json:"-"`
	MerchantAccount string         `json:"-"`
	Status          Status         `json:"status" enum:"created,processing,succeeded,failed" doc:"Once it has succeeded, the file is kept here." example:"processing"`
	Failure         ReceiptFailure `json:"failure,omitempty" enum:"refused,not_made"`
	Reason          reason.Reason  `json:"reason,omitzero" doc:"WeChat's own words for a refusal."`
	LastError       reason.Reason  `json:"last_error,omitzero" doc:"Why the last call to WeChat brought no result. It will be tried again."`
	HashType        string         `json:"hash_type,omitempty" doc:"SHA256 or SM3."`
	Hash            string         `json:"hash,omitempty" doc:"The file's, in hex, as WeChat signed it."`
	Size            int            `json:"size,omitempty" doc:"The file's, in bytes."`
	CalledAt        time.Time      `json:"-"`
	NextQueryAt     time.Time      `json:"-"` // zero once it has ended
	Actor           string         `json:"actor" example:"key:3fk9x2qa"`
	RequestedAt     time.Time      `json:"requested_at"`
	EndedAt         time.Time      `json:"ended_at,omitzero"`

	unanswered bool // the call just made met a network error; this is not stored
}

func (r WithdrawalReceipt) underWay() bool { return r.Status == Created || r.Status == Processing }

var selectReceipts = "SELECT " + db.Columns[WithdrawalReceipt]("r") + " FROM withdrawal_receipts r"

// ReceiptOf returns a withdrawal's receipt, which has no status if nobody has asked for it.
func (s *Service) ReceiptOf(ctx context.Context, w Withdrawal) (WithdrawalReceipt, error) {
	return loadReceipt(ctx, s.DB, w.ID)
}

func loadReceipt(ctx context.Context, q db.Querier, id int64) (WithdrawalReceipt, error) {
	r, err := db.One[WithdrawalReceipt](ctx, q, selectReceipts+" WHERE r.id = $1", id)
	if errors.Is(err, db.ErrNoRows) {
		return WithdrawalReceipt{}, nil
	}
	if err != nil {
		return r, fmt.Errorf("load the receipt of the withdrawal with id %d: %w", id, err)
	}
	return r, nil
}

// checkReceipt says why a withdrawal's receipt cannot be asked for.
func (s *Service) checkReceipt(w Withdrawal) error {
	if w.Channel != channel.WeChat {
		return fault.Refuse("receipt_not_wechat", receiptNotWeChat.With(reason.Record(w.Number), reason.Term(w.Channel))).About(w.Number)
	}
	if w.Status != Succeeded {
		return fault.Refuse("receipt_not_paid", receiptNotPaid.With(reason.Record(w.Number), reason.Term(w.Status))).About(w.Number)
	}
	issuer, err := s.receiptIssuerOf(w.MerchantAccount)
	if err != nil {
		return err
	}
	err = issuer.CheckReceipt(w.forChannel(), w.SucceededAt, s.DB.Clock().Now())
	if refusal := fault.From(err); refusal != nil {
		return refusal.About(w.Number)
	}
	return err
}

func (s *Service) receiptIssuerOf(merchantAccount string) (channel.ReceiptIssuer, error) {
	m, err := s.Merchant(merchantAccount)
	if err != nil {
		return nil, err
	}
	issuer, ok := m.Client.(channel.ReceiptIssuer)
	if !ok {
		return nil, fmt.Errorf("merchant account %s issues no receipts", merchantAccount)
	}
	return issuer, nil
}

// FindReceipt loads the receipt of one of an application's withdrawals. If nobody has asked for it, the refusal says whether they can.
func (s *Service) FindReceipt(ctx context.Context, application, number string) (WithdrawalReceipt, error) {
	w, err := s.FindWithdrawal(ctx, application, number)
	if err != nil {
		return WithdrawalReceipt{}, err
	}
	r, err := s.ReceiptOf(ctx, w)
	if err != nil {
		return r, err
	}
	if r.Status != "" {
		return r, nil
	}
	if err := s.checkReceipt(w); err != nil {
		return r, err
	}
	return r, fault.Refuse("receipt_not_requested", receiptNotRequested.With(reason.Record(number))).About(number)
}

// ReceiptFile returns the PDF of a withdrawal's receipt. It has the payee's name.
func (s *Service) ReceiptFile(ctx context.Context, application, number string) ([]byte, error) {
	r, err := s.FindReceipt(ctx, application, number)
	if err != nil {
		return nil, err
	}
	if r.Status != Succeeded {
		return nil, fault.Refuse("receipt_not_ready", receiptNotReady.With(reason.Record(number), reason.Term(r.Status))).About(number)
	}
	file, err := db.One[receiptFile](ctx, s.DB, db.Select[receiptFile]("withdrawal_receipt_files")+" WHERE id = $1", r.ID)
	if err != nil {
		return nil, fmt.Errorf("load the receipt's file of %s: %w", number, err)
	}
	return file.Content, nil
}

type receiptFile struct {
	ID      int64
	Content []byte
}

// RequestReceipt asks WeChat for a withdrawal's receipt. Asking again follows the first request, or renews one that has failed.
func (s *Service) RequestReceipt(ctx context.Context, caller idempotency.Caller, number string) (WithdrawalReceipt, error) {
	var r WithdrawalReceipt
	err := s.DB.Write(ctx, func(tx *db.Tx) error {
		w, err := withdrawals.lock(ctx, tx, number) // two first requests take turns here
		if err != nil {
			return err
		}
		if w.Application != caller.Application {
			return fault.Missing("withdrawal", number)
		}
		r, err = s.openReceipt(ctx, tx, w, caller.Actor)
		return err
	})
	if err != nil {
		return r, fmt.Errorf("ask for the receipt of %s: %w", number, err)
	}
	return s.followReceipt(ctx, r)
}

// openReceipt returns the receipt of a locked withdrawal. It saves a new request unless one has succeeded or is under way.
func (s *Service) openReceipt(ctx context.Context, tx *db.Tx, w Withdrawal, actor string) (WithdrawalReceipt, error) {
	old, err := loadReceipt(ctx, tx, w.ID)
	if err != nil {
		return old, err
	}
	if old.Status == Succeeded || old.underWay() {
		return old, nil
	}
	if err := s.checkReceipt(w); err != nil {
		return old, err
	}
	r := WithdrawalReceipt{
		ID:              w.ID,
		Withdrawal:      w.Number,
		Application:     w.Application,
		MerchantAccount: w.MerchantAccount,
		Status:          Created,
		CalledAt:        old.CalledAt,
		NextQueryAt:     tx.Now(),
		Actor:           actor,
		RequestedAt:     tx.Now(),
	}
	if old.Status == Failed {
		err = db.Amend(ctx, tx, "withdrawal_receipts", receiptStates, old, r)
	} else {
		err = db.Insert(ctx, tx, "withdrawal_receipts", r)
	}
	if err != nil {
		return r, fmt.Errorf("save the request: %w", err)
	}
	return r, emitReceipt(ctx, tx, r)
}

func emitReceipt(ctx context.Context, tx *db.Tx, r WithdrawalReceipt) error {
	if err := event.Emit(ctx, tx, r.Application, event.Type("withdrawal_receipt."+r.Status), r); err != nil {
		return fmt.Errorf("emit the event of the receipt of %s: %w", r.Withdrawal, err)
	}
	return nil
}
