package wallet

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// ReversalRequest asks for a reversal (冲正) of a transaction that was a mistake. It takes back all that has not been refunded.
type ReversalRequest struct {
	Transaction       string `json:"-" key:"transaction"`
	Reference         string `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for this, and the idempotency key." example:"refund-20260106-0001"`
	Remark            string `json:"remark,omitempty" maxLength:"256" doc:"Why; shown on both statements." example:"坏果赔付"`
	ForgiveSpentGifts bool   `json:"forgive_spent_gifts,omitempty" doc:"For a recharge whose gift has been spent: reclaim what is left and go ahead, rather than refuse."`
}

// RefundRequest asks for a refund (退款) of part or all of a transaction.
type RefundRequest struct {
	ReversalRequest
	Amount money.Fen `json:"amount" minimum:"1" maximum:"9007199254740991" example:"800"`
}

// Refund sends money back to the account that paid it.
func (s *Service) Refund(ctx context.Context, caller idempotency.Caller, r RefundRequest) (idempotency.Written[ledger.Transaction], error) {
	if err := checkQuantity(r.Amount); err != nil {
		return idempotency.Written[ledger.Transaction]{}, err
	}
	return s.refundOrReverse(ctx, caller, idempotency.Refunds, ledger.Refund, r, false)
}

// Reverse undoes a transaction. That corrects the books and is not new business, so it works on a suspended account.
func (s *Service) Reverse(ctx context.Context, caller idempotency.Caller, r ReversalRequest) (idempotency.Written[ledger.Transaction], error) {
	return s.refundOrReverse(ctx, caller, idempotency.Reversals, ledger.Reversal, RefundRequest{ReversalRequest: r}, false)
}

// PreviewReversal returns the transaction that [Service.Reverse] would post now, or its refusal. It changes nothing.
func (s *Service) PreviewReversal(ctx context.Context, caller idempotency.Caller, r ReversalRequest) (ledger.Transaction, error) {
	written, err := s.refundOrReverse(ctx, caller, idempotency.Reversals, ledger.Reversal, RefundRequest{ReversalRequest: r}, true)
	return written.Record, err
}

func (s *Service) refundOrReverse(
	ctx context.Context, caller idempotency.Caller, collection idempotency.Collection, kind ledger.Kind, r RefundRequest, rehearse bool,
) (idempotency.Written[ledger.Transaction], error) {
	key, err := s.directory.Key(collection, caller, r.Reference, r)
	if err != nil {
		return idempotency.Written[ledger.Transaction]{}, err
	}
	return idempotency.Once(ctx, s.db, key, ledger.TransactionByID, func(tx *db.Tx, id int64) (ledger.Transaction, error) {
		if rehearse {
			tx.Rehearse()
		}
		original, err := s.lockOriginal(ctx, tx, caller.Application, r.Transaction)
		if err != nil {
			return ledger.Transaction{}, err
		}
		refund := ledger.Transaction{
			ID:        id,
			Number:    key.Number,
			Reference: r.Reference,
			Kind:      kind,
			Remark:    r.Remark,
			Actor:     caller.Actor,
		}
		payee := original.book.Account(original.To)
		refund.Amount, refund.Fee, err = priceRefund(original.Transaction, payee, kind, r.Amount)
		if err != nil {
			return ledger.Transaction{}, err
		}
		return s.saveRefund(ctx, tx, original, refund, r.ForgiveSpentGifts)
	})
}

// ReversePosting reverses what is left of the posting of a payment or withdrawal that its channel never made.
// It returns the fee, and reclaims what is left of the gifts. The caller holds the source's lock,
// and fills in the reversal's id, number, application and texts.
func (s *Service) ReversePosting(ctx context.Context, tx *db.Tx, posting string, reversal ledger.Transaction) error {
	original, err := s.lockOriginal(ctx, tx, reversal.Application, posting)
	if err != nil {
		return err
	}
	reversal.Kind = ledger.Reversal
	reversal.Amount, reversal.Fee = leftToReverse(original.Transaction)
	if reversal.Amount == 0 {
		return exceedsOriginal(original.Unit, original.Number, original.Amount, 0)
	}
	_, err = s.saveRefund(ctx, tx, original, reversal, forgiveSpentGifts)
	return err
}

// saveRefund posts a refund or reversal out of available money, reclaims the gifts and saves the book.
func (s *Service) saveRefund(
	ctx context.Context, tx *db.Tx, original lockedOriginal, refund ledger.Transaction, forgive bool,
) (ledger.Transaction, error) {
	posted, err := s.postWithFee(original.book, opposite(original.Transaction, refund), fromAvailable)
	if err != nil {
		return ledger.Transaction{}, err
	}
	if err := s.reclaimGifts(ctx, tx, original, posted, forgive); err != nil {
		return ledger.Transaction{}, err
	}
	return posted, original.book.Save(ctx)
}

// lockedOriginal is a transaction that is about to be given back, locked with its gifts and all their accounts.
type lockedOriginal struct {
	ledger.Transaction
	gifts []ledger.Transaction
	book  *ledger.Book
}

// lockOriginal locks one of an application's transactions, then its gifts, then their accounts and those in alsoLock.
func (s *Service) lockOriginal(ctx context.Context, tx *db.Tx, application, number string, alsoLock ...string) (lockedOriginal, error) {
	found, err := ledger.LockTransactions(ctx, tx, number)
	if err != nil {
		return lockedOriginal{}, fmt.Errorf("lock the original %s: %w", number, err)
	}
	if len(found) == 0 || found[0].Application != application {
		return lockedOriginal{}, fault.Missing("transaction", number)
	}
	original := lockedOriginal{Transaction: found[0]}
	if original.Kind == ledger.Recharge {
		original.gifts, err = ledger.LockGifts(ctx, tx, original.Transaction)
		if err != nil {
			return lockedOriginal{}, fmt.Errorf("lock the gifts of %s: %w", number, err)
		}
	}
	accounts := s.withFeeAccount(original.Fee > 0, original.From, original.To)
	accounts = append(accounts, alsoLock...)
	for _, gift := range original.gifts {
		accounts = append(accounts, gift.From, gift.To)
	}
	original.book, err = s.ledger.Lock(ctx, tx, accounts...)
	if err != nil {
		return lockedOriginal{}, fmt.Errorf("lock the accounts of %s: %w", number, err)
	}
	return original, nil
}
