package wallet

import (
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// ReversalRequest asks to undo a transaction that was a mistake: all that has not been refunded.
type ReversalRequest struct {
	Transaction       string `json:"-" key:"transaction"`
	Reference         string `json:"reference" minLength:"1" maxLength:"64" doc:"Your own number for this, and the idempotency key." example:"refund-20260106-0001"`
	Remark            string `json:"remark,omitempty" maxLength:"256" doc:"Why; shown on both statements." example:"坏果赔付"`
	ForgiveSpentGifts bool   `json:"forgive_spent_gifts,omitempty" doc:"For a recharge whose gift has been spent: reclaim what is left and go ahead, rather than refuse."`
}

// RefundRequest asks to give back part or all of a transaction.
type RefundRequest struct {
	ReversalRequest
	Amount money.Fen `json:"amount" minimum:"1" maximum:"9007199254740991" example:"800"`
}

// Refund sends money back the way it came.
func (w *Service) Refund(ctx context.Context, caller idempotency.Caller, r RefundRequest) (none idempotency.Written[ledger.Transaction], err error) {
	if err := fault.CheckAmount("amount", r.Amount); err != nil {
		return none, err
	}
	return w.giveBack(ctx, caller, idempotency.Refunds, ledger.Refund, r)
}

// Reverse undoes a transaction. It corrects the books rather than doing new business, so a suspension does not stop it.
func (w *Service) Reverse(ctx context.Context, caller idempotency.Caller, r ReversalRequest) (idempotency.Written[ledger.Transaction], error) {
	return w.giveBack(ctx, caller, idempotency.Reversals, ledger.Reversal, RefundRequest{ReversalRequest: r})
}

func (w *Service) giveBack(ctx context.Context, caller idempotency.Caller, c idempotency.Collection, kind ledger.Kind, r RefundRequest) (none idempotency.Written[ledger.Transaction], err error) {
	key, err := w.directory.Key(c, caller, r.Reference, r)
	if err != nil {
		return none, err
	}
	return idempotency.Once(ctx, w.db, key, ledger.TransactionByID, func(tx *db.Tx, id int64) (ledger.Transaction, error) {
		back := ledger.Transaction{ID: id, Number: key.Number, Kind: kind, Amount: r.Amount, Reference: r.Reference, Remark: r.Remark, Actor: caller.Actor}
		o, err := w.lockOriginal(ctx, tx, caller.Application, r.Transaction)
		if err != nil {
			return back, err
		}
		if kind == ledger.Reversal {
			back.Amount = o.Refundable()
		}
		if err := o.checkRefund(back); err != nil {
			return back, err
		}
		if kind == ledger.Reversal {
			back.Fee = o.Fee - o.FeeRefunded
		} else {
			back.Fee = fee.Returned(o.Transaction, back.Amount)
		}
		return w.saveBack(ctx, tx, o, back, r.ForgiveSpentGifts)
	})
}

// Undo reverses what is left of the posting of a payment or withdrawal that its channel never made, with its fee and as much
// of its gifts as is there. The caller holds the source's lock, and fills in back's id, number, application and texts.
func (w *Service) Undo(ctx context.Context, tx *db.Tx, posting string, back ledger.Transaction) error {
	o, err := w.lockOriginal(ctx, tx, back.Application, posting)
	if err != nil {
		return err
	}
	back.Kind, back.Amount, back.Fee = ledger.Reversal, o.Refundable(), o.Fee-o.FeeRefunded
	if back.Amount == 0 {
		return ExceedsOriginal(o.Number, o.Amount, 0)
	}
	_, err = w.saveBack(ctx, tx, o, back, true)
	return err
}

// saveBack posts back out of available money, reclaims the gifts' shares and saves the book.
func (w *Service) saveBack(ctx context.Context, tx *db.Tx, o original, back ledger.Transaction, forgive bool) (ledger.Transaction, error) {
	back, err := w.postBack(o.book, o.Transaction, back, false)
	if err != nil {
		return back, err
	}
	if err := w.reclaimGifts(ctx, tx, o, back, forgive); err != nil {
		return back, err
	}
	return back, o.book.Save(ctx)
}

// original is a transaction about to be given back, locked with its gifts and all their accounts.
type original struct {
	ledger.Transaction
	gifts []ledger.Transaction
	book  *ledger.Book
}

// lockOriginal locks an original. Its book also has any further accounts that are named.
func (w *Service) lockOriginal(ctx context.Context, tx *db.Tx, application, number string, further ...string) (o original, err error) {
	found, err := ledger.LockTransactions(ctx, tx, number)
	if err != nil {
		return o, err
	}
	if len(found) == 0 || found[0].Application != application {
		return o, fault.Missing("transaction", number)
	}
	o.Transaction = found[0]
	if o.Kind == ledger.Recharge {
		if o.gifts, err = ledger.LockGifts(ctx, tx, o.Transaction); err != nil {
			return o, err
		}
	}
	accounts := append(w.withFeeAccount(o.Fee > 0, o.From, o.To), further...)
	for _, gift := range o.gifts {
		accounts = append(accounts, gift.From, gift.To)
	}
	o.book, err = w.ledger.Lock(ctx, tx, accounts...)
	return o, err
}

var refundableKinds = []ledger.Kind{ledger.Recharge, ledger.Consume, ledger.Transfer, ledger.Gift}

func (o original) checkRefund(back ledger.Transaction) error {
	switch {
	case !slices.Contains(refundableKinds, o.Kind):
		return fault.Refuse("not_refundable", "a %s cannot be given back; post a new transaction instead", o.Kind).About(o.Number)
	case o.Source != "" && !idempotency.Holds.Has(o.Source):
		return fault.Refuse("not_refundable", "this money came through %s, and goes back only by refunding that", o.Source).About(o.Source)
	case back.Amount > o.Refundable() || o.Refundable() == 0:
		return ExceedsOriginal(o.Number, back.Amount, o.Refundable())
	}
	// A suspended account may get its money back, but pays nothing out.
	if refusal := o.book.Account(o.To).CheckActive(); refusal != nil && back.Kind == ledger.Refund {
		return refusal
	}
	return nil
}

// ExceedsOriginal refuses to give back more than is left of a record.
func ExceedsOriginal(number string, requested, left money.Fen) error {
	return fault.Refuse("exceeds_original", "only %d of %s is left to give back", left, number).On("amount").About(number).Short(requested, left)
}

// postBack posts back as the mirror image of an original.
func (w *Service) postBack(book *ledger.Book, original, back ledger.Transaction, held bool) (ledger.Transaction, error) {
	back.Application, back.From, back.To = original.Application, original.To, original.From
	back.Original, back.OriginalID = original.Number, original.ID
	return w.postWithFee(book, back, held)
}
