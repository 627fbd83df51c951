package recon

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// Parts are the money in a channel's balance that the clearing account does not have.
type Parts struct {
	Orders    money.Fen `json:"orders" doc:"Of group-buy orders: held for sharing, or the supplier's, or the platform's shares. The books have it on other accounts."`
	Others    money.Fen `json:"others" doc:"Other systems'."`
	Unmatched money.Fen `json:"unmatched" doc:"Billed and not booked, less the reverse: money on its way, and discrepancies that have not been corrected."`
}

func (p Parts) plus(q Parts) Parts {
	return Parts{p.Orders + q.Orders, p.Others + q.Others, p.Unmatched + q.Unmatched}
}

func (p Parts) sum() money.Fen { return p.Orders + p.Others + p.Unmatched }

// booked notes a record that was booked on the bill's day. Its line, in this bill or another, takes it out of Unmatched again.
func (p *Parts) booked(h holder, moved money.Fen) {
	if h != inOtherSystem {
		p.Unmatched -= moved
	}
	if h == onOrder {
		p.Orders += moved
	}
}

// costs are what a bill's lines took from one clearing account, beside their amounts.
type costs struct {
	fee    bill.Fee
	coupon money.Fen
}

func (c *billCheck) charge(clearing string, fee bill.Fee, coupon money.Fen) {
	sum := c.costs[clearing]
	c.costs[clearing] = costs{sum.fee + fee, sum.coupon + coupon}
}

// count adds one of our own lines to the bill's figures.
func (c *billCheck) count(l line, t traits) {
	coupon := signed(l.coupon, l.inflow)
	switch parts := &c.bill.Parts; {
	case t.Holder == inOtherSystem:
		parts.Others += l.moved() - coupon - l.fee.Fen()
	case t.Holder == onOrder && l.isShare():
		parts.Orders += l.moved()
	case t.Holder == onOrder:
		parts.Unmatched, parts.Orders = parts.Unmatched+l.moved(), parts.Orders-l.fee.Fen()
		if !c.account.Partner { // a sub-merchant bears its own coupons
			c.charge(c.clearing, 0, coupon)
		}
	default:
		parts.Unmatched += l.moved()
		c.charge(t.Clearing, l.fee, coupon)
	}
	s := &c.bill.Summary.Day
	if c.fee += l.fee; c.bill.Kind != channel.TradeBill || l.status == string(bill.Failed) {
		return
	}
	if l.inflow {
		s.Payments = s.Payments.Plus(bill.Tally{Count: 1, Amount: l.amount})
	} else {
		s.Refunds = s.Refunds.Plus(bill.Tally{Count: 1, Amount: l.amount})
	}
	if l.status == succeeded {
		s.Succeeded++
	} else {
		s.Pending++
	}
}

func (c *billCheck) countForeign(l line) {
	c.bill.Others += l.moved() - signed(l.coupon, l.inflow) - l.fee.Fen()
	c.bill.Summary.Day.Foreign = c.bill.Summary.Day.Foreign.Plus(bill.Tally{Count: 1, Amount: l.moved()})
}

// contractFee is a payment's fee at the rate it was routed at, to a thousandth of a fen. The channels charge on what they settle.
func contractFee(l line, r *Record) bill.Fee {
	settled := max(l.amount-l.coupon, 0)
	return bill.Fee(r.RateBP.Of(settled*money.Fen(bill.OneFen), money.HalfUp))
}

// feeAgrees lets a fraction of a fen go either way. A rate of 0 means that no contract is known.
func (c *billCheck) feeAgrees(l line, r *Record) bool {
	if l.kind != discrepancy.Payment || r.RateBP == 0 || (l.fee-contractFee(l, r)).Abs() < bill.OneFen {
		return true
	}
	c.bill.Summary.Day.ExcessFee += l.fee.Fen() - contractFee(l, r).Fen()
	return false
}

// followUp notes what a paired line leaves to be done.
func (c *billCheck) followUp(l line, r *Record) {
	switch {
	case l.kind == discrepancy.Payment && r.Holder == onOrder && l.amount == r.Amount && (r.Status != succeeded || c.feeChanged[r.Number] || l.fee.Fen() != r.RateBP.Of(r.Amount, money.HalfUp)):
		c.orderFees = append(c.orderFees, orderFee{r.Number, l.fee.Fen()})
	case l.status == returned:
		delete(c.carried, r.ID)
	case l.moved() < 0 && l.status != succeeded && r.Status != succeeded && (!c.account.Partner || !r.Final()):
		// It must yet succeed, or its money come back.
		c.carried[r.ID] = carriedRecord{BillID: c.bill.ID, RecordID: r.ID, Inflow: true, Record: r.Number}
	}
}

// countFailed counts the day's payments and refunds that moved no money, which no bill need list.
func (c *billCheck) countFailed(ctx context.Context) (err error) {
	const failed = ` r WHERE ` + endedOnDay + ` AND r.status IN ('failed', 'closed'))`
	c.bill.Summary.Day.Failed, err = db.One[int](ctx, c.DB, `SELECT (SELECT COUNT(*) FROM payments`+failed+` + (SELECT COUNT(*) FROM refunds`+failed,
		c.account.Name, c.run.StartsAt, c.run.endsAt())
	return err
}
