package payment

import (
	"cmp"
	"context"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/risk"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// applyPayment brings a locked payment in line with the channel's word on it.
func (c *Service) applyPayment(ctx context.Context, tx *db.Tx, p *Payment, result channel.PaymentResult, actor string) error {
	switch {
	case p.Status == Succeeded:
		return nil
	case result.State == channel.Succeeded:
		return c.book(ctx, tx, PaidPayment{p, actor, result, p.Header})
	case p.open() && result.State == channel.Failed:
		return c.endUnpaid(ctx, tx, p, Failed, result.Reason)
	case p.open() && result.State == channel.Closed:
		return c.endUnpaid(ctx, tx, p, Closed, cmp.Or(result.Reason, "closed at the channel"))
	}
	return nil
}

func (c *Service) endUnpaid(ctx context.Context, tx *db.Tx, p *Payment, status Status, reason string) error {
	p.finish(status, reason)
	return c.notCredited(ctx, tx, p)
}

// notCredited frees what waited for a payment that has ended without doing its job: its order, or its wallet's limits.
func (c *Service) notCredited(ctx context.Context, tx *db.Tx, p *Payment) error {
	if p.OrderNumber != "" {
		return c.Orders.NotPaid(ctx, tx, p)
	}
	return risk.GiveBack(ctx, tx, ledger.Recharge, p.Account)
}

// PaidPayment is a locked payment that its channel says is paid.
type PaidPayment struct {
	*Payment
	Actor string // who brought the news

	result channel.PaymentResult
	before Header
}

// book records that the money has arrived, in one book however many payments there are.
// Nothing refuses it: money that cannot go where it was meant to goes to suspense.
func (c *Service) book(ctx context.Context, tx *db.Tx, arrivals ...PaidPayment) (err error) {
	if len(arrivals) == 0 {
		return nil
	}
	numbers := make([]string, len(arrivals))
	for i, a := range arrivals {
		if a.Surplus, err = surplusOf(ctx, tx, a.Payment, a.result); err != nil {
			return err
		}
		a.finish(Succeeded, "")
		numbers[i] = a.Number
		a.Paid, a.ChannelNumber, a.SucceededAt = a.result.Amount, a.result.ChannelNumber, cmp.Or(a.result.PaidAt, tx.Now()).UTC()
	}
	if err := c.Discrepancies.RepairAll(ctx, tx, numbers, "The payment has since been booked.", discrepancy.ChannelOnly); err != nil {
		return err
	}
	ofOrders, err := c.payOrders(ctx, tx, arrivals)
	if err != nil {
		return err
	}
	rest := slices.DeleteFunc(slices.Clone(arrivals), PaidPayment.paysOrder)
	recharges := make([]wallet.External, len(rest))
	for i, a := range rest {
		recharges[i] = a.incoming(a.Actor)
		recharges[i].Amount = a.Paid
		if a.Surplus != "" {
			recharges[i].Account = "" // which sends it to suspense
		}
	}
	postings, err := c.Wallets.Receive(ctx, tx, recharges, ofOrders)
	if err != nil {
		return err
	}
	for i, a := range rest {
		a.Posting = postings[i].Number
		if postings[i].Kind == ledger.Surplus {
			if err := c.handleSurplus(ctx, tx, a); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a PaidPayment) paysOrder() bool { return a.OrderNumber != "" && a.Surplus == "" }

// payOrders offers orders their money, and returns the postings of those that take it.
func (c *Service) payOrders(ctx context.Context, tx *db.Tx, arrivals []PaidPayment) (postings []ledger.Posting, err error) {
	arrivals = slices.DeleteFunc(slices.Clone(arrivals), func(a PaidPayment) bool { return !a.paysOrder() })
	if len(arrivals) == 0 {
		return nil, nil
	}
	taken, err := c.Orders.Paid(ctx, tx, arrivals)
	if err != nil {
		return nil, err
	}
	for i, a := range arrivals {
		a.Surplus = taken[i].Surplus
		if a.Surplus == "" {
			posting := taken[i].Posting
			a.Posting, a.Clearing = c.Ledger.PostingNumber(posting.Cause), posting.From
			postings = append(postings, posting)
		}
	}
	return postings, nil
}

// paidBy returns the number of the payment that has paid p's purchase, or "".
func paidBy(ctx context.Context, q db.Querier, p *Payment) (string, error) {
	if p.Purchase == "" {
		return "", nil
	}
	winner, err := db.One[string](ctx, q, `SELECT payment FROM paid_purchases WHERE application = $1 AND purchase = $2`, p.Application, p.Purchase)
	return winner, db.OrMissing(err, nil)
}
