package rebate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
)

// price works out what each sub-order's rebates should be. It moves no money.
func (b *batch) price(ctx context.Context) error {
	if len(b.subOrders) == 0 {
		return nil
	}
	oldest := slices.MinFunc(b.subOrders, func(x, y *workingOrder) int { return x.CreatedAt.Compare(y.CreatedAt) })
	// A sub-order's rule may have ended in the very instant in which the sub-order was first seen, so start just before.
	rules, err := loadRules(ctx, b.tx, b.origin.Application, oldest.CreatedAt.Add(-time.Microsecond))
	if err != nil {
		return err
	}
	now := b.tx.Now()
	for _, sub := range b.subOrders {
		newlyAttributed := sub.PromoterID != sub.stored.PromoterID
		rules.assignTerms(&sub.SubOrder, newlyAttributed, now)
		b.priceRebate(sub, &sub.estimated, Estimated, sub.estimatedCommission())

		// The month is final once a payout covers the sub-order.
		if sub.State == network.Settled && sub.PayoutID == 0 {
			sub.Month = monthOf(cmp.Or(sub.SettledAt, sub.ModifiedAt, now))
		}
		settledFrom := rules.settledFrom(&sub.SubOrder, now)
		sub.BeforeSettledFrom = sub.settledTooEarly(&sub.stored, settledFrom)
		b.priceSettled(sub)
	}
	return nil
}

// priceSettled prices the rebate that is credited. A sub-order gets one when it is first settled, unless it is off the books.
func (b *batch) priceSettled(sub *workingOrder) {
	if sub.Month == "" {
		return
	}
	if sub.offBooks() && sub.settled.Number == "" {
		return
	}
	if sub.BeforeSettledFrom {
		b.priceRebate(sub, &sub.settled, Settled, 0)
		sub.settled.Reason = beforeFirstMonth.With()
		return
	}
	b.priceRebate(sub, &sub.settled, Settled, sub.earnedCommission())
}

// priceRebate sets a rebate's amount and status from a network commission. It creates the rebate if there is none yet.
func (b *batch) priceRebate(sub *workingOrder, r *Rebate, t Type, commission money.Fen) {
	if r.Number == "" {
		*r = Rebate{
			Number: b.Directory.Number(idempotency.Rebates, "", sub.Number+" "+string(t)), Application: sub.Application,
			SubOrder: sub.Number, Network: sub.Network, OrderNo: sub.OrderNo, Type: t, CreatedAt: b.tx.Now(),
		}
	}
	r.PromoterID = sub.PromoterID
	r.Promoter = sub.Promoter
	r.Amount = sub.rebateOn(commission)
	r.WaitingCode = ""
	if sub.Penalty == PenaltyFrozen && r.Amount > 0 {
		r.WaitingCode = WaitsForPenalty
	}
	switch {
	case sub.PromoterID == 0:
		r.Status = Pending
		r.Reason = noPromoter.With()
	case sub.RuleVersion == 0:
		b.markFailed(sub, r, noRule.With())
	default:
		r.Status = Succeeded
		r.Reason = reason.Reason{}
	}
}

// markFailed fails a rebate. A retry that fails for the same reason adds nothing to the history.
func (b *batch) markFailed(sub *workingOrder, r *Rebate, why reason.Reason) {
	r.Status = Failed
	r.Reason = why
	// The words are compared, since older rows hold a reason as its English.
	if r.Type == Settled && sub.storedSettled.Reason.String() != why.String() {
		b.addStep(sub, CreditFailed, r.Amount-r.Booked, r.Number)
	}
}
