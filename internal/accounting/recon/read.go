package recon

import (
	"context"
	"slices"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/base/tabular"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// read streams a file's lines to the check, and refuses a file that is not the bill it is taken for.
func (c *billCheck) read(ctx context.Context, f *billFile, each func(line) error) error {
	source := tabular.Source{Name: c.fileName(), Reader: f.reader()}
	read := c.readFunds
	if c.bill.Kind == channel.TradeBill {
		read = c.readTrades
	}
	heading, err := read(ctx, source, each)
	if err != nil {
		return err
	}
	stranger := slices.IndexFunc(heading.Accounts, func(account string) bool { return !c.account.hasNumber(account) })
	// WeChat's two fund-flow bills look alike, and neither names its account.
	twin := slices.IndexFunc(c.run.Bills, func(b Bill) bool { return b.Kind != c.bill.Kind && b.Hash == f.hash() && b.Summary.Lines > 0 })
	switch {
	case twin >= 0:
		return tabular.Errorf(source.Name, "is the file that was taken for that day's %s bill: bring the right file for each", c.run.Bills[twin].Kind)
	case heading.Channel != c.account.Channel:
		return tabular.Errorf(source.Name, "is from %s, and %s is an account at %s", bill.Issuer(heading.Channel), c.account.Name, bill.Issuer(c.account.Channel))
	case stranger >= 0:
		return tabular.Errorf(source.Name, "is for merchant %s, and %s is merchant %s", heading.Accounts[stranger], c.account.Name, c.account.MerchantID)
	case c.linesOutsideDay > 0 || heading.Channel == channel.Alipay && !heading.Period.IsZero() && heading.Period.String() != c.run.Day:
		return tabular.Errorf(source.Name, "is of %s, not of %s alone: bring each day's bill by itself", heading.Period, c.run.Day)
	case c.action == billUploaded:
		return c.checkOrigin(ctx, f, heading)
	}
	return nil
}

// validate reads a file only to see whether it would be refused.
func (c *billCheck) validate(ctx context.Context, f *billFile) error {
	return c.read(ctx, f, func(line) error { return nil })
}

// noteTime counts the lines that cannot be of the bill's day. WeChat's bills do not state it.
func (c *billCheck) noteTime(at time.Time) {
	if at.Before(c.run.StartsAt.Add(-nearMidnight)) || at.After(c.run.endsAt().Add(nearMidnight)) {
		c.linesOutsideDay++
	}
	c.sample.lineOfDay = c.sample.lineOfDay || c.isOfDay(at)
}

func (c *billCheck) readTrades(ctx context.Context, source tabular.Source, each func(line) error) (bill.Heading, error) {
	summary, err := bill.Read(ctx, source, func(t bill.Line) error {
		l := line{kind: discrepancy.Payment, number: t.OrderNo, order: t.OrderNo, channelNo: t.ChannelNo, status: string(t.Status), inflow: true,
			amount: t.Amount, coupon: t.Coupon, fee: t.Fee, at: t.Time, row: t.Row}
		switch {
		case t.Kind == bill.Payment:
			c.noteTime(t.Time)
			c.sample.payments = true
		case t.Status == bill.Failed:
			l.fee, l.coupon = 0, 0
			c.noteFailedRefund(t.RefundNo)
			fallthrough
		default:
			l.kind, l.number, l.inflow = discrepancy.Refund, t.RefundNo, false
			c.sample.lineOfDay = c.sample.lineOfDay || c.isOfDay(t.Time)
			c.sample.addNumber(t.RefundNo)
		}
		return each(l)
	})
	if err == nil && len(summary.Kinds) == 1 {
		err = tabular.Errorf(source.Name, "lists only %ss: bring the full bill (ALL, 全部)", summary.Kinds[0])
	}
	c.bill.Summary.Lines = summary.Count()
	return summary.Heading, err
}

// readFunds passes on the lines that the trade bill does not have. The others show when the balances are compared.
func (c *billCheck) readFunds(ctx context.Context, source tabular.Source, each func(line) error) (bill.Heading, error) {
	failed, err := c.failedRefunds(ctx)
	if err != nil {
		return bill.Heading{}, err
	}
	funds, err := bill.ReadFunds(ctx, source, func(f bill.Flow) error {
		c.noteTime(f.Time)
		c.sample.addFlow(f)
		l := line{number: f.Number, order: f.Number, channelNo: f.ChannelNo, status: succeeded, inflow: f.Amount > 0, amount: f.Amount.Abs(), at: f.Time, row: f.Row}
		switch {
		case f.Amount == 0:
			return nil
		case failed[f.Number]: // its money goes out and comes back, perhaps on two days, and the trade bill counts neither
			c.bill.Unmatched += f.Amount
			return nil
		case f.Purpose == bill.ForBank:
			c.bill.Summary.Bank += f.Amount
			return nil
		case f.Purpose == bill.ForFee && (c.bill.Kind == channel.OperationBill || idempotency.Withdrawals.Has(f.Number)):
			c.charge(c.clearing, -bill.Fee(f.Amount)*bill.OneFen, 0)
			c.fee -= bill.Fee(f.Amount) * bill.OneFen
			return nil
		case f.Purpose == bill.ForShare:
			l.kind = discrepancy.Share
		case f.Purpose == bill.ForReturn:
			l.kind = discrepancy.Return
		case f.Purpose == bill.ForTransfer && !l.inflow:
			l.kind, l.status = discrepancy.Withdrawal, debited
		case f.Purpose == bill.ForTransfer:
			l.kind, l.status = discrepancy.Withdrawal, returned
		case f.Purpose == bill.ForRefund && l.inflow:
			l.kind, l.status = discrepancy.Refund, returned
		case f.Purpose == bill.ForOther:
			l.kind = discrepancy.Other
		default:
			return nil
		}
		return each(l)
	})
	s := &c.bill.Summary
	if s.Lines, s.In, s.Out = funds.Count(), funds.In.Amount, funds.Out.Amount; s.Lines > 0 {
		s.Opening, s.Closing = &funds.Opening, &funds.Closing
	}
	return funds.Heading, err
}
