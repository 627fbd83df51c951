package commission

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/money"
	"github.com/zhangfang-ledger/zhangfang/internal/wallet"
)

// reverse writes a refund's negative records, takes them off the lines, and returns the legs that debit every party.
// A line that has not been paid shrinks on its sheet; one that has stays there, and is now overpaid.
func (p *position) reverse(ctx context.Context, r *OrderRefund) ([]wallet.Leg, error) {
	p.Refunded, p.Platform = p.Refunded+r.Amount, p.Platform-r.Parts.Platform
	legs := []wallet.Leg{{Account: p.Ledger.Platform.CommissionIncome, Amount: -r.Parts.Platform}}
	var reversals []*Commission
	for _, l := range p.lines() {
		part := *r.Parts.Of(l.Role)
		l.Net -= part
		// The supplier's line lives while any of the order does, since paying it is what pays the platform.
		gone := l.Net == 0 && (l.Role == Helper || p.Refunded == p.Total)
		if paidOnSheet := l.Status == Settled && l.LineStatus == Paid; !paidOnSheet {
			if l.LineAmount = min(l.LineAmount, l.Net); gone {
				l.Status, l.Waiting = RolledBack, ""
			}
		}
		if part == 0 {
			continue
		}
		legs = append(legs, wallet.Leg{Account: l.earner.Account, Amount: -part})
		reversals = append(reversals, l.reversal(r, part))
	}
	if err := p.insert(ctx, p.tx, reversals...); err != nil {
		return nil, err
	}
	if err := p.moveRefund(ctx, r, Succeeded); err != nil || p.Refunded < p.Total {
		return legs, err
	}
	return legs, p.AllRefunded(ctx, p.tx, p.Key)
}

// refundToWallet pays the buyer at once. What leaders have already been paid comes
// back out of their wallets, as far as it is there; the rest they owe the platform.
func (p *position) refundToWallet(ctx context.Context, r *OrderRefund) error {
	legs, err := p.reverse(ctx, r)
	if err != nil {
		return err
	}
	buyer := p.Funding.Account
	p.post(r.Number, ledger.OrderRefund, p.supplier.earner.Account, buyer, r.Amount, append(legs, wallet.Leg{Account: buyer, Amount: r.Amount})...)
	accounts := []string{buyer, p.Ledger.Platform.CommissionIncome}
	for _, l := range p.linesInLockOrder() {
		accounts = append(accounts, l.earner.Account, l.earner.Wallet)
		if l.owed() < 0 { // a new debt is set off against these, and accounts are locked last
			if _, err := debt.LockBetween(ctx, p.tx, 0, l.LeaderID); err != nil {
				return err
			}
		}
	}
	if err := p.saveLines(ctx); err != nil {
		return err
	}
	book, err := ledger.Lock(ctx, p.tx, accounts...)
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
			claim := debt.Claim{Application: p.Application, Debtor: l.earner, Amount: over - back, Source: p.OrderNumber, Actor: p.actor,
				Cause: "the order was refunded after they had been paid, and their wallet had too little"}
			if _, err := p.Debts.Record(ctx, p.tx, claim); err != nil {
				return err
			}
		}
	}
	return nil
}

// feeBack is the part of the channel's fee that it returns with a refund: the running total, rounded half up.
func (p *position) feeBack(amount money.Fen) money.Fen {
	if !p.rules.RefundsFee {
		return 0
	}
	return money.Share(p.Funding.Fee, int64(p.Refunded+amount), int64(p.Total), money.HalfUp) - p.FeeReturned
}

// refundThroughChannel books a refund that the channel has made: out of what it held, and beyond that out of the supplier's own money.
func (p *position) refundThroughChannel(ctx context.Context, r *OrderRefund, returned []channel.ReturnedShare) (posting string, err error) {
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
	p.credit(Platform, r.Parts.Platform-fee)
	p.credit(Supplier, -advanced)

	escrow, supplier := p.Funding.Escrow, p.account(Supplier)
	legs = append(legs, wallet.Leg{Account: escrow, Amount: r.Amount})
	legs = append(legs, wallet.Pair(escrow, p.Ledger.Platform.ChannelFees, fee, ledger.ChannelFee)...)
	legs = append(legs, wallet.Pair(escrow, supplier, advanced, ledger.Advance)...)
	return p.post(r.ChannelRefund, ledger.OrderRefund, supplier, escrow, r.Amount, legs...), nil
}

// returnable is how much of a share has not gone back.
func (p *position) returnable(share Instruction) money.Fen {
	left := share.Amount
	for _, i := range p.Sent {
		if i.Share == share.Number && i.Status != Failed {
			left -= i.Amount
		}
	}
	return left
}

// returning is what a party has been asked to give back, with no result yet.
func (p *position) returning(role Role) (amount money.Fen) {
	for _, i := range p.Sent {
		if i.Kind == Return && i.Role == role && i.Status == Processing {
			amount += i.Amount
		}
	}
	return amount
}

// returnFor returns the instruction that takes back what a refund will leave a party overpaid, if the channel allows one. Each is asked once.
func (p *position) returnFor(r *OrderRefund, role Role) (Instruction, bool) {
	over := *r.Parts.Of(role) - p.owed(role) - p.returning(role)
	if role == Platform {
		over -= p.feeBack(r.Amount)
	}
	asked := p.find(func(i Instruction) bool { return i.Kind == Return && i.Role == role && i.Refund == r.Number })
	share := p.find(func(i Instruction) bool {
		return i.Kind == Share && i.Role == role && i.Status == Succeeded && i.DebtID == 0 && p.returnable(i) > 0
	})
	if over <= 0 || asked != nil || share == nil {
		return Instruction{}, false
	}
	tooLate := p.rules.ReturnsFor != 0 && p.now().Sub(p.Funding.PaidAt) >= p.rules.ReturnsFor
	if to := share.Receiver; to != nil && (p.rules.ReturnsByItself || tooLate || to.Type == channel.Person && !p.rules.ReturnsFromPeople) {
		return Instruction{}, false
	}
	return Instruction{Kind: Return, Role: role, Amount: min(over, p.returnable(*share)), Receiver: share.Receiver, Share: share.Number, Refund: r.Number}, true
}

// bookReturned books what Alipay took back by itself. That money goes into the refund, not to the supplier.
func (p *position) bookReturned(ctx context.Context, r *OrderRefund, back channel.ReturnedShare) error {
	for back.Amount > 0 {
		found := p.find(func(i Instruction) bool {
			return i.Kind == Share && i.Status == Succeeded && i.Receiver != nil && i.Receiver.Account == back.Account && p.returnable(i) > 0
		})
		if found == nil {
			return p.alert(ctx, alert.UnknownReturn, fmt.Sprintf("With refund %s the channel took back %d more than was shared from here. It is not booked.", r.Number, back.Amount))
		}
		share, amount := *found, min(back.Amount, p.returnable(*found))
		i, err := p.addInstruction(ctx, Instruction{Kind: Return, Role: share.Role, Amount: amount, Receiver: share.Receiver, Share: share.Number, Refund: r.Number})
		if err != nil {
			return err
		}
		i.Status, i.Reason = Succeeded, "taken back by the channel itself"
		if err := p.saveInstruction(ctx, i); err != nil {
			return err
		}
		account := p.account(share.Role)
		if share.DebtID != 0 {
			if account, err = p.reviveDebt(ctx, share, amount); err != nil {
				return err
			}
		}
		p.Held, back.Amount = p.Held+amount, back.Amount-amount
		p.credit(share.Role, -amount)
		p.post(i.Number, ledger.Clawback, p.Funding.Escrow, account, amount)
	}
	return nil
}

// reviveDebt makes a leader owe again what their creditor was paid and has now lost. It returns the creditor's account.
func (p *position) reviveDebt(ctx context.Context, share Instruction, amount money.Fen) (string, error) {
	paid, err := debt.Lock(ctx, p.tx, share.DebtID)
	if err != nil {
		return "", err
	}
	creditor, err := leader.ByID(ctx, p.tx, paid.CreditorID)
	if err != nil {
		return "", err
	}
	l := p.line(share.Role)
	l.Netted -= amount
	_, err = p.Debts.Record(ctx, p.tx, debt.Claim{Application: p.Application, Debtor: l.earner, Creditor: creditor, Amount: amount, Source: p.OrderNumber, Actor: p.actor,
		Cause: "the channel took back what had repaid " + paid.Number})
	return creditor.Account, err
}

// square turns into debts what the channel will not move. The supplier is always the
// other party, since refunds came out of their account and unpaid shares stay in it.
// What a refund took from the supplier is therefore never their debt too.
func (p *position) square(ctx context.Context) (err error) {
	for _, role := range []Role{Helper, Platform} {
		// Nothing more is shared to a line that is finished, or out of an order that holds nothing and whose supplier is.
		closed := role == Helper && p.helper.finished() || role == Platform && p.Held == 0 && p.supplier.finished()
		switch owed := p.owed(role); {
		case err != nil || !p.viaChannel() || p.returning(role) > 0:
		case owed < 0:
			_, err = p.owe(ctx, role, Supplier, -owed, overpaid[role])
		case owed > 0 && closed:
			err = p.shareBecomesDebt(ctx, role)
		}
	}
	return err
}

var overpaid = map[Role]string{
	Helper:   "the order was refunded out of the supplier's account after they had been paid, and their share did not come back",
	Platform: "the order was refunded out of the supplier's account, and the platform's share or the channel's fee did not come back",
}
