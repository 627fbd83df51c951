package order

import (
	"context"
	"maps"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/recovery"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
)

// nettingCalls is how many instructions an order may have had and still share with a creditor.
// The channel takes 50 for an order, and the others' shares need some.
const nettingCalls = 30

// netDebts pays a leader's creditors out of a line that a channel holds. Money that is
// merely withheld would fall to this order's supplier, so a debt is netted only where
// it can be made to reach its creditor; others wait for another line.
func (p *orderFunds) netDebts(ctx context.Context, l *line) (nextAction, error) {
	creditors, err := p.creditorsOf(ctx, l, p.reachesThroughChannel)
	if err != nil {
		return nextAction{}, err
	}
	for d, err := range debt.LockEach(ctx, p.tx, l.LeaderID, slices.Collect(maps.Keys(creditors))...) {
		if err != nil {
			return nextAction{}, err
		}
		if l.owed() <= 0 || p.Held == 0 {
			break
		}
		next, err := p.netDebt(ctx, l, d, creditors[d.CreditorID])
		if err != nil || next.any() {
			return next, err
		}
	}
	return nextAction{}, nil
}

// creditorsOf returns, by id, the earner's creditors whom money can reach. Others' debts
// are never read, so any number of them holds up nothing. The platform is the zero Leader.
func (p *orderFunds) creditorsOf(ctx context.Context, l *line, reaches func(context.Context, leader.Leader) (bool, error)) (map[int64]leader.Leader, error) {
	ids, err := debt.Creditors(ctx, p.tx, l.LeaderID)
	if err != nil {
		return nil, err
	}
	creditors := map[int64]leader.Leader{}
	for _, id := range ids {
		creditor, err := leader.ByID(ctx, p.tx, id)
		if err != nil {
			return nil, err
		}
		reached, err := reaches(ctx, creditor)
		if err != nil {
			return nil, err
		}
		if reached {
			creditors[id] = creditor
		}
	}
	return creditors, nil
}

func (p *orderFunds) reachesThroughChannel(ctx context.Context, creditor leader.Leader) (bool, error) {
	if creditor.ID == 0 || creditor.ID == p.LeaderID {
		return true, nil
	}
	receiver := creditor.Receiver(p.Funding.Channel)
	if receiver == nil || len(p.Sent) >= nettingCalls {
		return false, nil
	}
	// A creditor gets one try for each order, and must not make it miss its deadline.
	failed := p.find(func(i ShareOrder) bool {
		unsuccessful := i.Status == Failed || i.Status == ShareCancelled && p.nearDeadline()
		return i.Kind == Share && unsuccessful && i.Receiver != nil && i.Receiver.Account == receiver.Account
	})
	if failed != nil {
		return false, nil
	}
	hold, err := p.holdOn(ctx, creditor)
	return hold == "", err
}

func (p *orderFunds) netDebt(ctx context.Context, l *line, d *debt.Debt, creditor leader.Leader) (nextAction, error) {
	amount := min(d.Collectable(), l.owed(), p.Held)
	if d.CreditorID != p.LeaderID {
		amount = min(amount, p.shareable()-max(p.PlatformDue, 0)) // it leaves as a share, beside the platform's
	}
	switch {
	case amount <= 0:
		return nextAction{}, nil
	case d.CreditorID == p.LeaderID: // it stays in what is released to them
		p.credit(split.Supplier, -amount)
		return nextAction{}, p.net(ctx, l, d, amount)
	case d.CreditorID == 0: // it goes with the platform's share
		p.credit(split.Platform, -amount)
		return nextAction{}, p.net(ctx, l, d, amount)
	default:
		return p.shareWithCreditor(ctx, l, d, creditor, amount)
	}
}

func (p *orderFunds) shareWithCreditor(ctx context.Context, l *line, d *debt.Debt, creditor leader.Leader, amount money.Fen) (nextAction, error) {
	if p.find(func(i ShareOrder) bool { return i.DebtID == d.ID && i.Status != ShareCancelled }) != nil {
		return nextAction{}, nil
	}
	next, err := p.instruct(ctx, ShareOrder{Kind: Share, Role: l.Role, Amount: amount, Receiver: creditor.Receiver(p.Funding.Channel), DebtID: d.ID})
	if err != nil || next.instruction == nil {
		return next, err
	}
	return next, d.Reserve(ctx, p.tx, amount)
}

// net counts part of a line as paid, towards a debt.
func (p *orderFunds) net(ctx context.Context, l *line, d *debt.Debt, amount money.Fen) error {
	l.Paid, l.Netted, l.Receipt = l.Paid+amount, l.Netted+amount, d.Number
	return d.Reduce(ctx, p.tx, debt.Step{Kind: debt.Netting, Amount: amount, Source: l.Number, Actor: p.actor})
}

// netPlatformDebts leaves the supplier what the platform owes them, out of its share.
func (p *orderFunds) netPlatformDebts(ctx context.Context) error {
	if p.PlatformDue <= 0 || p.Held == 0 {
		return nil
	}
	for d, err := range debt.LockEach(ctx, p.tx, 0, p.LeaderID) {
		if err != nil {
			return err
		}
		if p.PlatformDue == 0 {
			break
		}
		amount := min(d.Collectable(), p.PlatformDue)
		p.credit(split.Platform, amount)
		p.credit(split.Supplier, -amount)
		if err := d.Reduce(ctx, p.tx, debt.Step{Kind: debt.Netting, Amount: amount, Source: p.OrderNumber, Actor: p.actor}); err != nil {
			return err
		}
	}
	return nil
}

// payToWallet pays a line whose money the platform has: first the leader's creditors, then the leader.
func (p *orderFunds) payToWallet(ctx context.Context, l *line) error {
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
	if err := p.netToWallets(ctx, l); err != nil {
		return err
	}
	amount := l.owed()
	l.Paid += amount
	l.markPaid(p.post(l.Number, ledger.Payout, l.earner.Account, l.earner.Wallet, amount))
	return nil
}

func (p *orderFunds) netToWallets(ctx context.Context, l *line) error {
	creditors, err := p.creditorsOf(ctx, l, p.reachesWallet)
	if err != nil {
		return err
	}
	for d, err := range debt.LockEach(ctx, p.tx, l.LeaderID, slices.Collect(maps.Keys(creditors))...) {
		if err != nil {
			return err
		}
		if l.owed() <= 0 {
			break
		}
		amount := min(d.Collectable(), l.owed())
		if amount == 0 {
			continue
		}
		if creditor := creditors[d.CreditorID]; creditor.ID != 0 { // the platform simply keeps it
			p.postFrom(d.Number, l.Number+d.Number, ledger.Payout, creditor.Account, creditor.Wallet, amount)
		}
		if err := p.net(ctx, l, d, amount); err != nil {
			return err
		}
	}
	return nil
}

func (p *orderFunds) reachesWallet(ctx context.Context, creditor leader.Leader) (bool, error) {
	if creditor.ID == 0 {
		return true, nil
	}
	hold, err := p.holdOn(ctx, creditor)
	if err != nil {
		return false, err
	}
	status, err := p.walletStatus(ctx, creditor)
	return hold == "" && status == ledger.Active, err
}

func (p *orderFunds) walletStatus(ctx context.Context, l leader.Leader) (ledger.Status, error) {
	account, err := ledger.FindAccount(ctx, p.tx, l.Application, l.Wallet)
	return account.Status, err
}
