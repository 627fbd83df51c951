package wallet

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// checkRewarded accepts the recharge that a gift points at, if it points at one.
func checkRewarded(m move, recharge ledger.Transaction) error {
	switch {
	case m.Recharge == "":
		return nil
	case recharge.Kind != ledger.Recharge || recharge.Application != m.caller.Application:
		return fault.Refuse("unknown_recharge", "recharge: %q is not the number of a recharge", m.Recharge).On("recharge")
	case recharge.Refunded > 0:
		// The part already refunded would never reclaim its share.
		return fault.Refuse("recharge_refunded", "recharge: %s has been refunded, in whole or part", recharge.Number).On("recharge").About(recharge.Number)
	}
	return nil
}

// reclaimable is how much of a gift goes with the next refund of its recharge.
// Over refunds that add up to the recharge, it adds up to the gift. If the
// holder has spent that share it refuses, or with forgive takes what is left.
func reclaimable(gift, recharge ledger.Transaction, refund money.Fen, holder *ledger.Account, forgive bool) (money.Fen, error) {
	due := min(money.ProRata(gift.Amount, recharge.Refunded, refund, recharge.Amount), gift.Refundable())
	if due > holder.Available && !forgive {
		return 0, fault.Refuse("gift_spent", "%d of gift %s must be reclaimed, and account %s has only %d available; set forgive_spent_gifts to go ahead",
			due, gift.Number, holder.Number, holder.Available).About(gift.Number).Short(due, holder.Available)
	}
	return min(due, holder.Available), nil
}

// reclaimGifts takes back each gift's share of a refund of its recharge.
func (w *Service) reclaimGifts(ctx context.Context, tx *db.Tx, o original, refund ledger.Transaction, forgive bool) error {
	for _, gift := range o.gifts {
		due, err := reclaimable(gift, o.Transaction, refund.Amount, o.book.Account(gift.To), forgive)
		if err != nil {
			return err
		}
		if due == 0 {
			continue
		}
		identity, err := w.directory.Derive(ctx, tx, idempotency.Postings, refund.Number+gift.Number)
		if err != nil {
			return err
		}
		if _, err = w.postBack(o.book, gift, ledger.Transaction{
			ID: identity.ID, Number: identity.Number, Kind: ledger.Reclaim, Amount: due,
			Reference: refund.Reference, Source: refund.Number, Remark: refund.Remark, Actor: refund.Actor,
		}, false); err != nil {
			return err
		}
	}
	return nil
}
