package order

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/advance"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// AdvancedRefund is a refund with the status of its advance.
type AdvancedRefund struct {
	OrderRefund
	AdvanceStatus advance.Status `json:"advance_status" enum:"allowed,refused,unused,owed,recovering,recovered,cleared" doc:"allowed: the refund has no result yet. refused: it goes on waiting for the supplier's money. owed: the platform has paid."`
}

// AdvanceRefund lets the platform pay (垫付) an open refund that its supplier cannot, and takes it as far as it can go now.
func (s *Service) AdvanceRefund(ctx context.Context, caller idempotency.Caller, number, justification string) (AdvancedRefund, error) {
	if err := fault.CheckReason("reason", justification); err != nil {
		return AdvancedRefund{}, err
	}
	r, err := s.findAdvancedRefund(ctx, caller.Application, number)
	if err != nil {
		return r, err
	}
	if r.Advance != "" && r.ended() { // a repeat
		return r, nil
	}
	if err := s.refuseIfAccepted(ctx, r); err != nil {
		return r, err
	}
	key := Key{r.LeaderID, r.OrderID}
	err = s.changeFunds(ctx, key, caller.Actor, func(tx *db.Tx, f *orderFunds) error {
		locked := first(f.refunds, func(other OrderRefund) bool { return other.Number == number })
		r.ChannelRefund = locked.ChannelRefund
		return s.allowAdvance(ctx, tx, f, locked, justification)
	})
	if err != nil {
		return r, err
	}

	if r.ChannelRefund != "" {
		if err := s.Payments.HurryRefund(ctx, r.ChannelRefund); err != nil {
			return r, err
		}
	}
	if err := s.AdvancePayout(ctx, key, caller.Actor); err != nil {
		return r, fmt.Errorf("send refund %s: %w", number, err)
	}
	return s.findAdvancedRefund(ctx, caller.Application, number)
}

func (s *Service) findAdvancedRefund(ctx context.Context, application, number string) (AdvancedRefund, error) {
	r, err := FindRefund(ctx, s.DB, application, number)
	if err != nil {
		return AdvancedRefund{}, err
	}
	if r.Advance == "" {
		return AdvancedRefund{OrderRefund: r}, nil
	}
	a, err := s.Advances.Find(ctx, application, r.Advance)
	return AdvancedRefund{OrderRefund: r, AdvanceStatus: a.Status}, err
}

func (r OrderRefund) ended() bool { return r.Status == Succeeded || r.Status == Failed }

// refuseIfAccepted refuses to advance a refund that the channel has accepted, since who pays it is settled then.
func (s *Service) refuseIfAccepted(ctx context.Context, r AdvancedRefund) error {
	if r.Status != Processing || r.AdvanceStatus == advance.Allowed {
		return nil
	}
	sent, err := s.Payments.FindRefund(ctx, r.Application, r.ChannelRefund)
	if err != nil {
		return fmt.Errorf("load refund %s: %w", r.ChannelRefund, err)
	}
	if !sent.Accepted {
		return nil
	}
	return fault.Refuse("already_accepted", refundAccepted.With(reason.Record(r.Number), reason.Field("advance_reason"))).About(r.Number)
}

// allowAdvance gives a locked order's refund the permission.
func (s *Service) allowAdvance(ctx context.Context, tx *db.Tx, f *orderFunds, r *OrderRefund, justification string) (err error) {
	if !f.viaChannel() {
		return fault.Refuse("cannot_advance", walletNeedsNoAdvance.With(reason.Record(f.OrderNumber))).About(f.OrderNumber)
	}
	if r.ended() {
		return fault.Refuse("wrong_status", refundHasEnded.With(reason.Record(r.Number), reason.Term(r.Status))).About(r.Number)
	}
	r.Advance, err = s.Advances.Allow(ctx, tx, f.refundToAdvance(r), justification)
	if err != nil {
		return err
	}
	if err := db.Advance(ctx, tx, "order_refunds", progressStates, r.Status, *r); err != nil {
		return fmt.Errorf("save the advance of refund %s: %w", r.Number, err)
	}
	return nil
}

func (f *orderFunds) refundToAdvance(r *OrderRefund) advance.Refund {
	return advance.Refund{
		Application: f.Application,
		Number:      r.Number,
		OrderNumber: f.OrderNumber,
		Supplier:    f.leaderOf(split.Supplier),
		Merchant:    f.merchant,
		SubMerchant: f.Funding.SubMerchant,
		Actor:       f.actor,
	}
}

// bookAdvance books how much the platform has paid of a refund that is ending, which may be nothing.
// The refund itself is booked as if the supplier had paid it, with money that the platform has lent them.
func (s *Service) bookAdvance(ctx context.Context, tx *db.Tx, f *orderFunds, r *OrderRefund) error {
	if r.Advanced == 0 {
		if r.Advance == "" {
			return nil
		}
		return s.Advances.MarkUnused(ctx, tx, r.Advance)
	}
	booked, posting, err := s.Advances.Book(ctx, tx, f.refundToAdvance(r), r.Receipt, r.Advanced)
	if err != nil {
		return err
	}
	r.Advance = booked.Number
	f.postings = append(f.postings, posting)
	return nil
}
