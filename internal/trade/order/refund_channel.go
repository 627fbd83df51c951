package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// awaitRefund makes the commissions and the later refunds wait for a refund, and takes that refund's next step.
func (p *planner) awaitRefund(ctx context.Context, r *OrderRefund) (nextAction, error) {
	p.funds.setWaiting(wait{code: WaitsForRefund, detail: reason.Text(r.Number)})
	if err := explainQueuedRefunds(ctx, p.tx, p.funds, earlierRefundOpen.With(reason.Record(r.Number)), r.Number); err != nil {
		return nextAction{}, err
	}
	// Once the channel has it, a refund to a card may rightly take days.
	atChannel := r.Status == Processing
	delayed := delay{noun: "refund", number: r.Number, since: r.CreatedAt, mayTakeDays: atChannel}
	if err := warnOfDelay(ctx, p.tx, p.funds, delayed); err != nil {
		return nextAction{}, err
	}
	if atChannel {
		return p.awaitChannelRefund(ctx, r)
	}
	return firstAction(ctx,
		func(ctx context.Context) (nextAction, error) { return p.planLostBefore(ctx, r) },
		func(ctx context.Context) (nextAction, error) { return p.sendRefund(ctx, r) },
	)
}

// awaitChannelRefund follows a refund that has gone to the channel, after the release that the channel may have asked for.
func (p *planner) awaitChannelRefund(ctx context.Context, r *OrderRefund) (nextAction, error) {
	if p.memory.releaseFor == r.Number {
		if p.funds.Held > 0 {
			return p.releaseRest(ctx, r.Number)
		}
		next, err := p.repeatFailedRelease(ctx, r.Number)
		if err != nil {
			return nextAction{}, err
		}
		if !next.isNothing() {
			return next, nil
		}
	}
	// The channel's answer comes through RefundEnded.
	return p.inTurnWithReturns(nextAction{refund: r.ChannelRefund, since: r.CreatedAt}), nil
}

// sendRefund takes a queued refund towards the channel. Shares are asked back first, because the
// refund comes out of the supplier's account, which may have too little without them.
// The buyer does not wait for a return that stalls.
func (p *planner) sendRefund(ctx context.Context, r *OrderRefund) (nextAction, error) {
	funds := p.snapshot()
	if planned, ok := funds.NextReturn(r.Number, r.atChannel()); ok {
		return p.submit(ctx, planned)
	}
	amount := r.atChannel().Sum()
	if amount == 0 { // it is so small that all of it goes to the wallet
		if err := p.service.bookChannelRefund(ctx, p.tx, p.funds, r, nil); err != nil {
			return nextAction{}, err
		}
		return nextAction{again: true}, p.service.tellCancellations(ctx, p.tx, p.funds)
	}
	if funds.MayNeedRelease() && p.memory.held == nil {
		return nextAction{askHeld: true}, nil
	}
	if funds.MayNeedRelease() && funds.MustReleaseBefore(amount, *p.memory.held) {
		return p.releaseRest(ctx, r.Number)
	}
	channelRefund, err := p.service.Payments.StartOrderRefund(ctx, p.tx, payment.OrderRefund{
		Source:     r.Number,
		Payment:    p.funds.Funding.Payment,
		Reference:  r.Reference,
		Amount:     amount,
		Remark:     r.Remark,
		Actor:      r.Actor,
		SharedWith: funds.SharedWith(amount),
	})
	if err != nil {
		return nextAction{}, fmt.Errorf("start refund %s at the channel: %w", r.Number, err)
	}
	r.ChannelRefund = channelRefund
	if err := setRefundStatus(ctx, p.tx, r, Processing); err != nil {
		return nextAction{}, err
	}
	return nextAction{refund: channelRefund, since: r.CreatedAt}, nil
}

// RefundEnded implements payment.Orders. It books the channel's final result of an order's refund.
func (s *Service) RefundEnded(
	ctx context.Context, tx *db.Tx, ended *payment.Refund, result channel.RefundResult, actor string,
) (payment.RefundBooking, error) {
	unlocked, err := FindRefund(ctx, tx, ended.Application, ended.Source)
	if err != nil {
		return payment.RefundBooking{}, err
	}
	var booked payment.RefundBooking
	err = s.withFunds(ctx, tx, Key{unlocked.LeaderID, unlocked.OrderID}, actor, func(f *orderFunds) error {
		r := refundAtChannel(f, ended.Source)
		if r == nil {
			return fmt.Errorf("refund %s has ended at the channel, and its order is not waiting for it", ended.Source)
		}
		if result.State == channel.Succeeded {
			r.Receipt = ended.ChannelNumber
			r.Undelivered = ended.Undelivered
			r.CostsBack = r.CostsBack.Or(ended.CostsBack) // a bill may have listed it already
			r.Advanced = result.Advanced
			if err := s.bookChannelRefund(ctx, tx, f, r, result.Returned); err != nil {
				return err
			}
			booked.Clearing = f.Funding.Escrow
			booked.Posting = s.Ledger.PostingNumber(r.ChannelRefund)
		} else {
			r.Reason = result.Reason
			if err := s.bookAdvance(ctx, tx, f, r); err != nil {
				return err
			}
			if err := setRefundStatus(ctx, tx, r, Failed); err != nil {
				return err
			}
		}

		if err := s.tellCancellations(ctx, tx, f); err != nil {
			return err
		}
		f.schedule(tx.Now(), tx.Now())
		if nextRefund(f.refunds, f.shareOrders) != nil {
			return nil
		}
		f.setWaiting(wait{})
		return s.recordDebts(ctx, tx, f)
	})
	return booked, err
}

// bookChannelRefund books a refund that the channel has made.
func (s *Service) bookChannelRefund(ctx context.Context, tx *db.Tx, f *orderFunds, r *OrderRefund, returned []channel.ReturnedShare) error {
	for _, share := range returned {
		if err := s.bookReturnedByChannel(ctx, tx, f, r, share); err != nil {
			return err
		}
	}
	if err := s.bookAdvance(ctx, tx, f, r); err != nil {
		return err
	}
	before := f.snapshot(tx.Now())
	atChannel := r.atChannel()
	back := before.CostsBack(atChannel.Sum(), r.CostsBack)
	sources := before.RefundSources(atChannel.Sum(), back).WithAdvance(r.Advanced)
	f.bearCoupon(-back.Coupon) // first, since what is then left of a commission decides whether it is rolled back
	legs, err := s.reverseCommissions(ctx, tx, f, r)
	if err != nil {
		return err
	}
	f.FeeReturned += back.Fee
	f.CouponReturned += back.Coupon
	f.Held -= sources.Held
	f.PlatformDue -= atChannel.Platform - sources.Fee
	f.addPaid(split.Supplier, -sources.Advanced)

	escrow := f.Funding.Escrow
	supplier := s.accountOf(f, split.Supplier)
	legs = append(legs, ledger.Pair(escrow, s.Ledger.Platform.ChannelFees, sources.Fee, ledger.ChannelFee)...)
	legs = append(legs, s.couponLegs(f, -sources.Coupon)...)
	legs = append(legs, ledger.Pair(escrow, supplier, sources.Advanced, ledger.Advance)...)
	s.postRefund(f, r, r.ChannelRefund, escrow, legs)
	return nil
}

// bookReturnedByChannel books what Alipay took back from one receiver by itself.
// That money goes into the refund, and not to the supplier.
func (s *Service) bookReturnedByChannel(ctx context.Context, tx *db.Tx, f *orderFunds, r *OrderRefund, returned channel.ReturnedShare) error {
	returns, unmatched := f.snapshot(tx.Now()).MatchReturned(r.Number, returned)
	for _, planned := range returns {
		o, err := s.insertShareOrder(ctx, tx, f, planned, "")
		if err != nil {
			return err
		}
		o.Status = Succeeded
		o.Reason = returnedByChannel.With()
		if err := updateShareOrder(ctx, tx, o); err != nil {
			return err
		}

		account := s.accountOf(f, o.Role)
		if share := shareTakenBackBy(f, *o); share.DebtID != 0 {
			creditor, err := s.undoNetting(ctx, tx, f, share, o.Amount)
			if err != nil {
				return err
			}
			account = creditor.Account
		}
		f.Held += o.Amount
		f.addPaid(o.Role, -o.Amount)
		f.post(movement{cause: o.Number, kind: ledger.Clawback, from: f.Funding.Escrow, to: account, amount: o.Amount})
	}
	if unmatched <= 0 {
		return nil
	}
	return raiseAlert(ctx, tx, f, alert.Alert{
		Kind:    alert.UnknownReturn,
		Message: unknownReturn.With(reason.Record(r.Number), reason.Yuan(unmatched)),
	})
}

// undoNetting makes an earner owe again what a share had repaid to their creditor, who has now lost it.
// It returns that creditor.
func (s *Service) undoNetting(ctx context.Context, tx *db.Tx, f *orderFunds, share ShareOrder, amount money.Fen) (leader.Leader, error) {
	repaid, err := lockDebtOf(ctx, tx, share)
	if err != nil {
		return leader.Leader{}, err
	}
	creditor, err := loadCreditor(ctx, tx, repaid)
	if err != nil {
		return leader.Leader{}, err
	}
	c := f.commission(share.Role)
	c.Netted -= amount
	_, err = s.Debts.Record(ctx, tx, debt.Draft{
		Application: f.Application,
		Debtor:      c.earner,
		Creditor:    creditor,
		Amount:      amount,
		Source:      f.OrderNumber,
		Cause:       nettingUndone.With(reason.Record(repaid.Number)),
		Actor:       f.actor,
	})
	if err != nil {
		return leader.Leader{}, fmt.Errorf("record again what had repaid debt %s: %w", repaid.Number, err)
	}
	return creditor, nil
}
