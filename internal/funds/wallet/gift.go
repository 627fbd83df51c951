package wallet

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

// forgiveSpentGifts is passed as forgive where the refund has happened at a channel, and so cannot be refused.
const forgiveSpentGifts = true

// checkRewardedRecharge checks the recharge that a gift points at, if it points at one.
// recharge is zero if no transaction has that number.
func checkRewardedRecharge(r keyedRequest, recharge ledger.Transaction) error {
	if r.Recharge == "" {
		return nil
	}
	if recharge.Kind != ledger.Recharge || recharge.Application != r.caller.Application {
		return fault.Refuse("unknown_recharge", notARecharge.With(reason.Field("recharge"), reason.Quoted(r.Recharge))).On("recharge")
	}
	// A refund reclaims only the gifts that exist when it is made, so part of a later gift could never be reclaimed.
	if recharge.Refunded > 0 {
		return fault.Refuse("recharge_refunded", rechargeRefunded.With(reason.Field("recharge"), reason.Record(recharge.Number))).
			On("recharge").About(recharge.Number)
	}
	return nil
}

// giftToReclaim returns how much of a gift is reclaimed (赠送收回) with the next refund of its recharge.
// It rounds the running total down, so refunds that add up to the recharge reclaim exactly the gift.
// If the gift's account has less than that available, it refuses; with forgive, it takes what there is.
func giftToReclaim(gift, recharge ledger.Transaction, refund money.Fen, holder *ledger.Account, forgive bool) (money.Fen, error) {
	due := money.ProRata(gift.Amount, recharge.Refunded, refund, recharge.Amount)
	due = min(due, gift.Refundable()) // the gift may have had refunds of its own
	if due <= holder.Available {
		return due, nil
	}
	if forgive {
		return holder.Available, nil
	}
	why := giftSpent.With(holder.Unit.Quantity(due), reason.Record(gift.Number),
		reason.Record(holder.Number), holder.Unit.Quantity(holder.Available), reason.Field("forgive_spent_gifts"))
	return 0, fault.Refuse("gift_spent", why).About(gift.Number).Short(due, holder.Available)
}

// reclaimGifts posts a reclaim for each gift of a recharge that has just been refunded.
func (s *Service) reclaimGifts(ctx context.Context, tx *db.Tx, recharge lockedOriginal, refund ledger.Transaction, forgive bool) error {
	for _, gift := range recharge.gifts {
		due, err := giftToReclaim(gift, recharge.Transaction, refund.Amount, recharge.book.Account(gift.To), forgive)
		if err != nil {
			return err
		}
		if due == 0 {
			continue
		}
		identity, err := s.directory.Derive(ctx, tx, idempotency.Postings, refund.Number+gift.Number)
		if err != nil {
			return fmt.Errorf("number the reclaim of gift %s: %w", gift.Number, err)
		}
		reclaim := ledger.Transaction{
			ID:        identity.ID,
			Number:    identity.Number,
			Reference: refund.Reference,
			Kind:      ledger.Reclaim,
			Amount:    due,
			Source:    refund.Number,
			Remark:    refund.Remark,
			Actor:     refund.Actor,
		}
		if _, err := s.postWithFee(recharge.book, opposite(gift, reclaim), fromAvailable); err != nil {
			return err
		}
	}
	return nil
}
