package recon

import (
	"context"
	"fmt"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// read streams a file's lines to the check, and refuses a file that is not the bill it is taken for.
func (c *billCheck) read(ctx context.Context, f *billFile, each func(line) error) error {
	source := tabular.Source{Reader: f.reader()}
	read := c.readFunds
	if c.bill.Kind == channel.TradeBill {
		read = c.readTrades
	}
	heading, err := read(ctx, source, each)
	if err != nil {
		return fmt.Errorf("read the file: %w", err)
	}
	if err := c.checkHeading(f, heading); err != nil {
		return err
	}
	if c.action == billUploaded {
		return c.checkOrigin(ctx, f, heading)
	}
	return nil
}

// checkHeading refuses a file that is plainly of another kind, channel, merchant or day.
func (c *billCheck) checkHeading(f *billFile, heading bill.Heading) error {
	// WeChat's fund-flow bills look alike, and none names its account.
	for _, other := range c.run.Bills {
		if other.Kind != c.bill.Kind && other.Hash == f.hash() && other.Summary.Lines > 0 {
			return c.refuseFile(takenThatDay.With(BillTitle(other.Kind)))
		}
	}
	if heading.Channel != c.account.Channel {
		return c.refuseFile(ofOtherChannel.With(bill.ChannelTitle(heading.Channel), reason.Text(c.account.Name), bill.ChannelTitle(c.account.Channel)))
	}
	for _, merchant := range heading.Accounts {
		if !c.account.hasNumber(merchant) {
			return c.refuseFile(ofOtherMerchant.With(reason.Text(merchant), reason.Text(c.account.Name), reason.Text(c.account.MerchantID)))
		}
	}
	statesOtherDay := heading.Channel == channel.Alipay && !heading.Period.IsZero() && heading.Period.String() != c.run.Day
	if c.linesOutsideDay > 0 || statesOtherDay {
		return c.refuseDays(heading.Period)
	}
	return nil
}

// validate reads a file only to see whether it would be refused.
func (c *billCheck) validate(ctx context.Context, f *billFile) error {
	if !c.bill.Kind.Optional() {
		return c.read(ctx, f, func(line) error { return nil })
	}
	m := c.newComparison()
	if err := m.load(ctx); err != nil {
		return err
	}
	return m.readFile(ctx, f)
}

// noteTime counts the lines that cannot be of the bill's day. WeChat's bills do not state it.
func (c *billCheck) noteTime(at time.Time) {
	if at.Before(c.run.StartsAt.Add(-nearMidnight)) || at.After(c.run.endsAt().Add(nearMidnight)) {
		c.linesOutsideDay++
	}
	if c.isOfDay(at) {
		c.sample.lineOfDay = true
	}
}

// readTrades passes on each payment and refund of a trade bill.
func (c *billCheck) readTrades(ctx context.Context, source tabular.Source, each func(line) error) (bill.Heading, error) {
	summary, err := bill.Read(ctx, source, func(t bill.Line) error {
		if t.Kind == bill.Payment {
			c.noteTime(t.Time)
			c.sample.payments = true
		} else {
			c.noteRefund(t)
		}
		return each(tradeLine(t))
	})
	if err != nil {
		return bill.Heading{}, err
	}
	if len(summary.Kinds) == 1 {
		return bill.Heading{}, c.refuseFile(listsOneKind.With(reason.Term(summary.Kinds[0])))
	}
	c.bill.Summary.Lines = summary.Count()
	return summary.Heading, nil
}

// noteRefund samples a refund's line. Its time may rightly be of another day.
func (c *billCheck) noteRefund(t bill.Line) {
	if t.Status == bill.Failed {
		c.noteFailedRefund(t.RefundNo)
	}
	if c.isOfDay(t.Time) {
		c.sample.lineOfDay = true
	}
	c.sample.addNumber(t.RefundNo)
}

func tradeLine(t bill.Line) line {
	l := line{
		kind:      discrepancy.Payment,
		number:    t.OrderNo,
		order:     t.OrderNo,
		channelNo: t.ChannelNo,
		status:    string(t.Status),
		inflow:    true,
		amount:    t.Amount,
		coupon:    t.Coupon,
		fee:       t.Fee,
		at:        t.Time,
		row:       t.Row,

		couponUnstated: t.NoCouponColumn,
	}
	if t.Kind == bill.Payment {
		return l
	}
	l.kind = discrepancy.Refund
	l.number = t.RefundNo
	l.inflow = false
	if t.Status == bill.Failed {
		l.fee, l.coupon = 0, 0
	}
	return l
}

// readFunds passes on the lines that the trade bill does not have. The others show when the balances are compared.
func (c *billCheck) readFunds(ctx context.Context, source tabular.Source, each func(line) error) (bill.Heading, error) {
	failed, err := c.failedRefunds(ctx)
	if err != nil {
		return bill.Heading{}, err
	}
	advances, err := c.loadAdvances(ctx)
	if err != nil {
		return bill.Heading{}, err
	}
	funds, err := bill.ReadFunds(ctx, source, func(f bill.Flow) error {
		c.noteTime(f.Time)
		c.sample.addFlow(f)
		if l, ok := advances.lineOf(f); ok {
			return each(l)
		}
		switch {
		case f.Amount == 0:
		case failed[f.Number]: // its money goes out and comes back, perhaps on two days, and the trade bill counts neither
			c.bill.Unmatched += f.Amount
		case f.Purpose == bill.ForBank:
			c.bill.Summary.Bank += f.Amount
			c.noteTopUp(f)
		case c.isTransferFee(f), c.isRetakenFee(f):
			fee := -bill.Fee(f.Amount) * bill.OneFen
			c.charge(c.clearing, fee, 0)
			c.fee += fee
		case f.Purpose == bill.ForFee: // the trade bill has it
			c.bill.Summary.PaymentFees += max(-f.Amount, 0)
		case f.Purpose == bill.ForRefund && c.bill.Kind == channel.FeesBill: // a returned fee, under its refund's name
		default:
			if l, ok := flowLine(f); ok {
				return each(l)
			}
		}
		return nil
	})
	if err != nil {
		return bill.Heading{}, err
	}
	summary := &c.bill.Summary
	summary.Lines = funds.Count()
	summary.In = funds.In.Amount
	summary.Out = funds.Out.Amount
	if summary.Lines > 0 {
		summary.Opening, summary.Closing = &funds.Opening, &funds.Closing
	}
	return funds.Heading, nil
}

// isTransferFee reports whether a flow is the fee of a channel transfer. The trade bill has the fees of payments.
func (c *billCheck) isTransferFee(f bill.Flow) bool {
	if f.Purpose != bill.ForFee {
		return false
	}
	return c.bill.Kind == channel.OperationBill || idempotency.Withdrawals.Has(f.Number)
}

// flowLine turns a flow into a line to match. It returns false for one that the trade bill covers.
func flowLine(f bill.Flow) (line, bool) {
	l := line{
		number:    f.Number,
		order:     f.Number,
		channelNo: f.ChannelNo,
		status:    succeeded,
		inflow:    f.Amount > 0,
		amount:    f.Amount.Abs(),
		at:        f.Time,
		row:       f.Row,
	}
	switch {
	case f.Purpose == bill.ForShare:
		l.kind = discrepancy.Share
	case f.Purpose == bill.ForReturn:
		l.kind = discrepancy.Return
	case f.Purpose == bill.ForSubsidy:
		l = l.asSubsidy()
	case f.Purpose == bill.ForTransfer && !l.inflow:
		l.kind = discrepancy.Withdrawal
		l.status = debited
	case f.Purpose == bill.ForTransfer:
		l.kind = discrepancy.Withdrawal
		l.status = returned
	case f.Purpose == bill.ForRefund && l.inflow:
		l.kind = discrepancy.Refund
		l.status = returned
	case f.Purpose == bill.ForOther:
		l.kind = discrepancy.Other
	default:
		return line{}, false
	}
	return l, true
}
