package order

import (
	"cmp"
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// endShareOrder books the final result of a share order.
func (s *Service) endShareOrder(ctx context.Context, tx *db.Tx, f *orderFunds, o *ShareOrder, result channel.ShareResult) error {
	o.Status = Progress(result.State)
	o.Receipt = result.ChannelNumber
	o.Reason = result.Reason
	if result.Unconfirmed {
		o.Reason = split.Unconfirmed.With()
	}
	o.Permanent = result.Permanent
	o.Transient = result.Transient
	o.UpdatedAt = tx.Now()
	if o.Kind == split.Share && o.Status == Failed {
		if err := forgetReceiver(ctx, tx, f, *o); err != nil {
			return err
		}
	}

	switch {
	case o.Kind == split.Share && o.DebtID != 0:
		if err := endShareWithCreditor(ctx, tx, f, *o); err != nil {
			return err
		}
	case o.Status == Failed:
		if err := noteFailure(ctx, tx, f, *o); err != nil {
			return err
		}
	case o.Kind.AboutSubsidy():
		if err := s.bookSubsidy(ctx, tx, f, *o); err != nil {
			return err
		}
	case o.Kind == split.Return:
		s.bookReturn(f, *o)
	default:
		s.bookShareOrRelease(f, *o)
	}
	return updateShareOrder(ctx, tx, o)
}

// noteFailure sets up the retry of a failed share or release. If a share has no try left, or
// a return has failed, the planner makes a debt of the money when it next looks at the order.
func noteFailure(ctx context.Context, tx *db.Tx, f *orderFunds, o ShareOrder) error {
	if o.Kind == split.Return || o.Kind == split.SubsidyReturn {
		return nil
	}
	if o.Role == split.Platform {
		// The platform's share or subsidy is on no settlement, whose failure would raise an alert.
		return warnOfShareOrder(ctx, tx, f, o, shareOrderFailed)
	}
	c := f.commission(o.Role)
	willRetry := o.Kind == split.Release || f.snapshot(tx.Now()).CanShare(o.Role)
	if willRetry && c.matured() && !c.finished() {
		f.markFailed(c, wait{code: WaitsForRetry, detail: ofRecord.With(reason.Record(o.Number), o.Reason)}, tx.Now())
	}
	return nil
}

func (s *Service) bookShareOrRelease(f *orderFunds, o ShareOrder) {
	bookOutOfEscrow(f, o, s.accountOf(f, o.Role))
	f.addPaid(o.Role, o.Amount)
	if c := f.commission(o.Role); c != nil {
		c.Receipt = cmp.Or(o.Receipt, o.Number)
	}
}

// bookReturn books a return that we asked for. Its money goes into the supplier's own account.
func (s *Service) bookReturn(f *orderFunds, o ShareOrder) {
	f.addPaid(o.Role, -o.Amount)
	f.addPaid(split.Supplier, o.Amount)
	f.post(movement{
		cause:  o.Number,
		kind:   ledger.Clawback,
		from:   s.accountOf(f, split.Supplier),
		to:     s.accountOf(f, o.Role),
		amount: o.Amount,
	})
}

// bookOutOfEscrow books money that the channel no longer holds, against the ledger account of whoever got it.
func bookOutOfEscrow(f *orderFunds, o ShareOrder, account string) {
	f.Held -= o.Amount
	if o.Kind == split.Release {
		f.Released = true
	}
	f.post(movement{cause: o.Number, kind: ledger.Payout, from: account, to: f.Funding.Escrow, amount: o.Amount})
}

// endShareWithCreditor frees what a share had reserved of its debt. If the share succeeded, it repays that much.
func endShareWithCreditor(ctx context.Context, tx *db.Tx, f *orderFunds, o ShareOrder) error {
	d, err := lockDebtOf(ctx, tx, o)
	if err != nil {
		return err
	}
	if err := d.Reserve(ctx, tx, -o.Amount); err != nil {
		return fmt.Errorf("free the reserved part of debt %s: %w", d.Number, err)
	}
	if o.Status != Succeeded {
		return nil
	}
	creditor, err := loadCreditor(ctx, tx, d)
	if err != nil {
		return err
	}
	bookOutOfEscrow(f, o, creditor.Account)
	return bookNetting(ctx, tx, f, f.commission(o.Role), &d, o.Amount)
}
