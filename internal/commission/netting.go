package commission

import (
	"context"

	"github.com/zhangfang-ledger/zhangfang/internal/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/money"
	"github.com/zhangfang-ledger/zhangfang/internal/recovery"
)

// nettingCalls is how many instructions an order may have had and still share with a creditor.
// The channel takes 50 for an order, and the others' shares need some.
const nettingCalls = 30

// netDebts pays a leader's creditors out of a line that a channel holds. Money that is
// merely withheld would fall to this order's supplier, so a debt is netted only where
// it can be made to reach its creditor; others wait for another line.
func (p *position) netDebts(ctx context.Context, l *line) (errand, error) {
	debts, err := debt.LockOwedBy(ctx, p.tx, l.LeaderID)
	for i := 0; i < len(debts) && err == nil; i++ {
		d := &debts[i]
		amount := min(d.Collectable(), l.owed(), p.Held)
		if d.CreditorID != p.LeaderID {
			amount = min(amount, p.shareable()-max(p.PlatformDue, 0)) // it leaves as a share, beside the platform's
		}
		switch {
		case amount <= 0:
		case d.CreditorID == p.LeaderID: // it stays in what is released to them
			p.credit(Supplier, -amount)
			err = p.net(ctx, l, d, amount)
		case d.CreditorID == 0: // it goes with the platform's share
			p.credit(Platform, -amount)
			err = p.net(ctx, l, d, amount)
		default:
			if next, err := p.shareWithCreditor(ctx, l, d, amount); err != nil || next.any() {
				return next, err
			}
		}
	}
	return errand{}, err
}

func (p *position) shareWithCreditor(ctx context.Context, l *line, d *debt.Debt, amount money.Fen) (errand, error) {
	creditor, err := leader.ByID(ctx, p.tx, d.CreditorID)
	receiver := creditor.Receiver(p.Funding.Channel)
	tried := receiver != nil && p.find(func(i Instruction) bool {
		return i.DebtID == d.ID || i.Kind == Share && i.Status == Failed && i.Receiver != nil && i.Receiver.Account == receiver.Account
	}) != nil
	if err != nil || receiver == nil || creditor.Dispute != "" || tried || len(p.Sent) >= nettingCalls {
		return errand{}, err
	}
	next, err := p.instruct(ctx, Instruction{Kind: Share, Role: l.Role, Amount: amount, Receiver: receiver, DebtID: d.ID})
	if err != nil || next.instruction == nil {
		return next, err
	}
	return next, d.Reserve(ctx, p.tx, amount)
}

// net counts part of a line as paid, towards a debt.
func (p *position) net(ctx context.Context, l *line, d *debt.Debt, amount money.Fen) error {
	l.Paid, l.Netted, l.Receipt = l.Paid+amount, l.Netted+amount, d.Number
	return d.Reduce(ctx, p.tx, debt.Step{Kind: debt.Netting, Amount: amount, Source: l.Number, Actor: p.actor})
}

// netPlatformDebts leaves the supplier what the platform owes them, out of its share.
func (p *position) netPlatformDebts(ctx context.Context) error {
	if p.PlatformDue <= 0 || p.Held == 0 {
		return nil
	}
	debts, err := debt.LockBetween(ctx, p.tx, 0, p.LeaderID)
	for i := 0; i < len(debts) && err == nil; i++ {
		amount := min(debts[i].Collectable(), p.PlatformDue)
		p.credit(Platform, amount)
		p.credit(Supplier, -amount)
		err = debts[i].Reduce(ctx, p.tx, debt.Step{Kind: debt.Netting, Amount: amount, Source: p.OrderNumber, Actor: p.actor})
	}
	return err
}

// payToWallet pays a line whose money the platform has: first the leader's creditors, then the leader.
func (p *position) payToWallet(ctx context.Context, l *line) error {
	// It may have been paid outside, in the time that was lost.
	if paused, err := recovery.Paused(ctx, p.tx); err != nil || paused {
		l.Waiting = recovery.PausedFor
		return err
	}
	status, err := p.walletStatus(ctx, l.earner)
	if err != nil || status != ledger.Active {
		p.markFailed(l, "the leader's wallet is "+string(status))
		return err
	}
	debts, err := debt.LockOwedBy(ctx, p.tx, l.LeaderID)
	for i := 0; i < len(debts) && err == nil; i++ {
		err = p.netToWallet(ctx, l, &debts[i])
	}
	amount := l.owed()
	l.Paid += amount
	l.markPaid(p.post(l.Number, ledger.Payout, l.earner.Account, l.earner.Wallet, amount))
	return err
}

func (p *position) netToWallet(ctx context.Context, l *line, d *debt.Debt) error {
	amount := min(d.Collectable(), l.owed())
	creditor, err := leader.ByID(ctx, p.tx, d.CreditorID)
	if err != nil || amount <= 0 {
		return err
	}
	if creditor.ID != 0 { // the platform simply keeps it
		if status, err := p.walletStatus(ctx, creditor); err != nil || status != ledger.Active || creditor.Dispute != "" {
			return err
		}
		p.postFrom(d.Number, l.Number+d.Number, ledger.Payout, creditor.Account, creditor.Wallet, amount)
	}
	return p.net(ctx, l, d, amount)
}

func (p *position) walletStatus(ctx context.Context, l leader.Leader) (ledger.Status, error) {
	account, err := ledger.FindAccount(ctx, p.tx, l.Application, l.Wallet)
	return account.Status, err
}
