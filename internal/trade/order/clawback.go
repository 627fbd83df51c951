package order

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
)

// reverse writes a refund's negative records, takes them off the lines, and returns the legs that debit every party.
// A line that has not been paid shrinks on its sheet; one that has stays there, and is now overpaid.
func (p *orderFunds) reverse(ctx context.Context, r *OrderRefund) ([]ledger.PostingLeg, error) {
	p.Refunded, p.Platform = p.Refunded+r.Amount, p.Platform-r.Parts.Platform
	legs := []ledger.PostingLeg{{Account: p.Ledger.Platform.CommissionIncome, Amount: -r.Parts.Platform}}
	var reversals []*Commission
	for _, l := range p.lines() {
		part := *r.Parts.Of(l.Role)
		l.Net -= part
		paid, err := p.paidOnSheet(ctx, l)
		if err != nil {
			return nil, err
		}
		if !paid {
			p.shrinkLine(l)
		}
		if part == 0 {
			continue
		}
		legs = append(legs, ledger.PostingLeg{Account: l.earner.Account, Amount: -part})
		reversals = append(reversals, l.reversal(r, part))
	}
	if err := p.insert(ctx, p.tx, reversals...); err != nil {
		return nil, err
	}
	if err := p.moveRefund(ctx, r, Succeeded); err != nil || p.Refunded < p.Total {
		return legs, err
	}
	return legs, markRefunded(ctx, p.tx, p.Key)
}

// shrinkLine lowers a line that is not paid on a sheet to its net, and rolls it back if nothing is left.
func (p *orderFunds) shrinkLine(l *line) {
	l.LineAmount = min(l.LineAmount, l.Net)
	// The supplier's line lives while any of the order does, since paying it is what pays the platform.
	if l.Net > 0 || l.Role == split.Supplier && p.Refunded < p.Total {
		return
	}
	l.Status, l.Waiting = RolledBack, ""
	if l.LineStatus == LineOwed {
		l.LineStatus = LineUnpaid
	}
}

// refundToWallet pays the buyer at once. What leaders have already been paid comes
// back out of their wallets, as far as it is there; the rest they owe the platform.
func (p *orderFunds) refundToWallet(ctx context.Context, r *OrderRefund) error {
	legs, err := p.reverse(ctx, r)
	if err != nil {
		return err
	}
	buyer := p.Funding.Account
	p.post(r.Number, ledger.OrderRefund, p.supplier.earner.Account, buyer, r.Amount, append(legs, ledger.PostingLeg{Account: buyer, Amount: r.Amount})...)
	accounts := []string{buyer, p.Ledger.Platform.CommissionIncome}
	for _, l := range p.linesInLockOrder() {
		accounts = append(accounts, l.earner.Account, l.earner.Wallet)
		if l.owed() < 0 { // a new debt is set off against these, and accounts are locked last
			if err := debt.LockBetween(ctx, p.tx, 0, l.LeaderID); err != nil {
				return err
			}
		}
	}
	if err := p.saveLines(ctx); err != nil {
		return err
	}
	book, err := p.Ledger.Lock(ctx, p.tx, accounts...)
	if err != nil {
		return err
	}
	taken := map[string]money.Fen{} // two leaders may share a wallet
	for _, l := range p.lines() {
		over := -l.owed()
		if over <= 0 {
			continue
		}
		back := min(over, book.Account(l.earner.Wallet).Available-taken[l.earner.Wallet])
		l.Paid, taken[l.earner.Wallet] = l.Paid-over, taken[l.earner.Wallet]+back
		p.postFrom(r.Number, r.Number+string(l.Role), ledger.Clawback, l.earner.Wallet, l.earner.Account, back)
		if back < over {
			claim := debt.Draft{Application: p.Application, Debtor: l.earner, Amount: over - back, Source: p.OrderNumber, Actor: p.actor,
				Cause: "the order was refunded after they had been paid, and their wallet had too little"}
			if _, err := p.Debts.Record(ctx, p.tx, claim); err != nil {
				return err
			}
		}
	}
	return nil
}

// feeBack is the part of the channel's fee that it returns with a refund: the running total, rounded half up.
func (p *orderFunds) feeBack(amount money.Fen) money.Fen {
	if !p.rules.RefundsFee {
		return 0
	}
	return money.Share(p.Funding.Fee, int64(p.Refunded+amount), int64(p.Total), money.HalfUp) - p.FeeReturned
}

// refundThroughChannel books a refund that the channel has made: out of what it held, and beyond that out of the supplier's own money.
func (p *orderFunds) refundThroughChannel(ctx context.Context, r *OrderRefund, returned []channel.ReturnedShare) (posting string, err error) {
	for _, back := range returned {
		if err := p.bookReturned(ctx, r, back); err != nil {
			return "", err
		}
	}
	fee := p.feeBack(r.Amount)
	legs, err := p.reverse(ctx, r)
	if err != nil {
		return "", err
	}
	advanced := max(r.Amount-fee-p.Held, 0)
	p.FeeReturned, p.Held = p.FeeReturned+fee, p.Held-(r.Amount-fee-advanced)
	p.credit(split.Platform, r.Parts.Platform-fee)
	p.credit(split.Supplier, -advanced)

	escrow, supplier := p.Funding.Escrow, p.account(split.Supplier)
	legs = append(legs, ledger.PostingLeg{Account: escrow, Amount: r.Amount})
	legs = append(legs, ledger.Pair(escrow, p.Ledger.Platform.ChannelFees, fee, ledger.ChannelFee)...)
	legs = append(legs, ledger.Pair(escrow, supplier, advanced, ledger.Advance)...)
	return p.post(r.ChannelRefund, ledger.OrderRefund, supplier, escrow, r.Amount, legs...), nil
}
