package wallet

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// PendingRefunds is the total of a payment's unfinished refunds, and of the fee that they will return.
type PendingRefunds struct{ Amount, Fee money.Fen }

// ReserveRefund freezes what a payment's refund will take from wallets: the amount less the fee that comes back,
// and the part of each gift that will be reclaimed. It returns the fee that comes back.
// posting is the number of the payment's transaction, or empty for an imported payment.
func (s *Service) ReserveRefund(
	ctx context.Context, tx *db.Tx, e ExternalTransaction, posting string, pending PendingRefunds, forgive bool,
) (feeBack money.Fen, err error) {
	original, err := s.lockPayment(ctx, tx, e, posting)
	if err != nil {
		return 0, err
	}
	// The payment checks its refunds against its amount. But corrections give money back too, and only the posting shows those.
	left := original.Refundable() - pending.Amount
	if posting != "" && e.Amount > left {
		return 0, ExceedsOriginal(posting, e.Amount, max(left, 0))
	}
	if original.Kind == ledger.Surplus {
		return 0, nil // nobody can spend what is in suspense, so it needs no hold
	}
	book := original.book
	if refusal := book.Account(original.To).CheckActive(); refusal != nil {
		return 0, refusal
	}

	// This refund comes after the unfinished ones, so work its parts out as if they had succeeded.
	original.Refunded += pending.Amount
	original.FeeRefunded += pending.Fee
	feeBack = fee.Returned(original.Transaction, e.Amount)
	if err := s.reserve(ctx, tx, book, mainReserve, e.hold(original.To, e.Amount-feeBack)); err != nil {
		return 0, err
	}
	for _, gift := range original.gifts {
		due, err := giftToReclaim(gift, original.Transaction, e.Amount, book.Account(gift.To), forgive)
		if err != nil {
			return 0, err
		}
		if err := s.reserve(ctx, tx, book, gift.Number, e.hold(gift.To, due)); err != nil {
			return 0, err
		}
	}
	return feeBack, book.Save(ctx)
}

// CompleteRefund books a refund that the channel has made. It pays it out of its hold, and reclaims what is left of the gifts.
func (s *Service) CompleteRefund(ctx context.Context, tx *db.Tx, e ExternalTransaction, posting string) (ledger.Transaction, error) {
	refund, err := s.newPosting(ctx, tx, e, ledger.Refund)
	if err != nil {
		return ledger.Transaction{}, err
	}
	// If the returned fee pays for the whole refund, nothing was frozen, so the wallet may have been closed since.
	// The money then goes in and out of suspense instead, which leaves its balance as it was.
	nothingFrozen := e.Fee == e.Amount
	var alsoLock []string
	if nothingFrozen {
		alsoLock = []string{s.platform.Suspense}
	}
	original, err := s.lockPayment(ctx, tx, e, posting, alsoLock...)
	if err != nil {
		return ledger.Transaction{}, err
	}
	book := original.book
	if nothingFrozen && book.Account(original.To).Status == ledger.Closed {
		original.To = s.platform.Suspense
	}

	part := fromFrozen
	if original.Kind == ledger.Surplus {
		part = fromAvailable
	}
	refund, err = s.postWithFee(book, opposite(original.Transaction, refund), part)
	if err != nil {
		return ledger.Transaction{}, err
	}
	if err := s.spendReserves(ctx, tx, book, e); err != nil {
		return ledger.Transaction{}, err
	}
	if err := s.reclaimGifts(ctx, tx, original, refund, forgiveSpentGifts); err != nil {
		return ledger.Transaction{}, err
	}
	return refund, book.Save(ctx)
}

// lockPayment locks the posting of the payment that is being refunded.
//
// An imported payment has no posting, since its money came with the wallet's opening balance.
// It counts as a recharge from the refund's clearing account, with no fee or gift.
func (s *Service) lockPayment(ctx context.Context, tx *db.Tx, e ExternalTransaction, posting string, alsoLock ...string) (lockedOriginal, error) {
	if posting != "" {
		return s.lockOriginal(ctx, tx, e.Caller.Application, posting, alsoLock...)
	}
	book, err := s.ledger.Lock(ctx, tx, append([]string{e.Clearing, e.Account}, alsoLock...)...)
	if err != nil {
		return lockedOriginal{}, fmt.Errorf("lock the accounts of refund %s: %w", e.Source, err)
	}
	recharge := ledger.Transaction{Application: e.Caller.Application, Kind: ledger.Recharge, From: e.Clearing, To: e.Account}
	return lockedOriginal{Transaction: recharge, book: book}, nil
}
