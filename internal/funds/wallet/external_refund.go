package wallet

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Pending is what a payment's unfinished refunds have been promised.
type Pending struct{ Amount, Fee money.Fen }

// ReserveRefund holds what refunding part of a payment's posting will take: the money
// less the fee that comes back, which it returns, and the gifts' shares.
func (w *Service) ReserveRefund(ctx context.Context, tx *db.Tx, e External, posting string, pending Pending, forgive bool) (feeBack money.Fen, err error) {
	o, err := w.lockRefunded(ctx, tx, e, posting)
	if err != nil {
		return 0, err
	}
	// Corrections share the refunds' cap, and only the posting knows of them.
	if left := o.Refundable() - pending.Amount; posting != "" && e.Amount > left {
		return 0, ExceedsOriginal(posting, e.Amount, max(left, 0))
	}
	if o.Kind == ledger.Surplus { // nobody can spend what is in suspense
		return 0, nil
	}
	account := o.book.Account(o.To)
	if refusal := account.CheckActive(); refusal != nil {
		return 0, refusal
	}
	o.Refunded, o.FeeRefunded = o.Refunded+pending.Amount, o.FeeRefunded+pending.Fee
	feeBack = fee.Returned(o.Transaction, e.Amount)
	if err := w.reserve(ctx, tx, o.book, e, "", account, e.Amount-feeBack); err != nil {
		return 0, err
	}
	for _, gift := range o.gifts {
		holder := o.book.Account(gift.To)
		due, err := reclaimable(gift, o.Transaction, e.Amount, holder, forgive)
		if err != nil {
			return 0, err
		}
		if err := w.reserve(ctx, tx, o.book, e, gift.Number, holder, due); err != nil {
			return 0, err
		}
	}
	return feeBack, o.book.Save(ctx)
}

// CompleteRefund pays a refund out of its hold, and reclaims the gifts as far as they are still there.
func (w *Service) CompleteRefund(ctx context.Context, tx *db.Tx, e External, posting string) (ledger.Transaction, error) {
	back, err := w.claimPosting(ctx, tx, e, ledger.Refund)
	if err != nil {
		return back, err
	}
	// A refund that the returned fee pays in full holds nothing, so its wallet may have been closed meanwhile.
	// It then passes through suspense, which it leaves as it was.
	var standIn []string
	if e.Fee == e.Amount {
		standIn = []string{w.platform.Suspense}
	}
	o, err := w.lockRefunded(ctx, tx, e, posting, standIn...)
	if err != nil {
		return back, err
	}
	if standIn != nil && o.book.Account(o.To).Status == ledger.Closed {
		o.To = w.platform.Suspense
	}
	if back, err = w.postBack(o.book, o.Transaction, back, o.Kind != ledger.Surplus); err != nil {
		return back, err
	}
	if err := w.spendReserves(ctx, tx, o.book, e); err != nil {
		return back, err
	}
	if err := w.reclaimGifts(ctx, tx, o, back, true); err != nil {
		return back, err
	}
	return back, o.book.Save(ctx)
}

// lockRefunded locks what a refund gives back. An imported payment has no posting, since its money came
// with the wallet's opening balance; it counts as a recharge from the refund's clearing account, with no fee or gift.
func (w *Service) lockRefunded(ctx context.Context, tx *db.Tx, e External, posting string, further ...string) (o original, err error) {
	if posting != "" {
		return w.lockOriginal(ctx, tx, e.Caller.Application, posting, further...)
	}
	o.Transaction = ledger.Transaction{Application: e.Caller.Application, Kind: ledger.Recharge, From: e.Clearing, To: e.Account}
	o.book, err = w.ledger.Lock(ctx, tx, append([]string{o.From, o.To}, further...)...)
	return o, err
}
