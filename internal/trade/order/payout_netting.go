package order

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

// platformID stands for the platform as a debtor or a creditor. Loading it gives the zero Leader.
const platformID int64 = 0

// netDebts pays an earner's creditors out of a commission that a channel holds. Money that is
// merely withheld would fall to this order's supplier, so a debt is netted only if the money
// can reach its creditor. Other debts wait for another commission.
func (p *planner) netDebts(ctx context.Context, c *lockedCommission) (nextAction, error) {
	creditors, err := reachableCreditors(ctx, p.tx, c.earner, func(creditor leader.Leader) (bool, error) {
		return p.reachableByChannel(ctx, creditor)
	})
	if err != nil {
		return nextAction{}, err
	}
	if len(creditors) == 0 {
		return nextAction{}, nil
	}
	// Two leaders may each be the other's helper, so a transaction that locked both one's debts and the other's could deadlock.
	if p.lockedDebts {
		return nextAction{again: true}, nil
	}
	p.lockedDebts = true
	for d, err := range debt.LockEach(ctx, p.tx, c.LeaderID, slices.Collect(maps.Keys(creditors))...) {
		if err != nil {
			return nextAction{}, fmt.Errorf("net the debts of leader %s: %w", c.Leader, err)
		}
		if c.unpaid() <= 0 || p.funds.Held == 0 {
			break
		}
		next, err := p.netDebt(ctx, c, d, creditors[d.CreditorID])
		if err != nil {
			return nextAction{}, err
		}
		if !next.isNothing() {
			return next, nil
		}
	}
	return nextAction{}, nil
}

// reachableCreditors returns, by id, those of a leader's creditors whom money can reach.
// Debts to the others are never read, so any number of them holds up nothing.
func reachableCreditors(
	ctx context.Context, tx *db.Tx, debtor leader.Leader, reachable func(leader.Leader) (bool, error),
) (map[int64]leader.Leader, error) {
	ids, err := debt.Creditors(ctx, tx, debtor.ID)
	if err != nil {
		return nil, fmt.Errorf("find the creditors of leader %s: %w", debtor.Number, err)
	}
	creditors := map[int64]leader.Leader{}
	for _, id := range ids {
		creditor, err := leader.ByID(ctx, tx, id)
		if err != nil {
			return nil, fmt.Errorf("load a creditor of leader %s: %w", debtor.Number, err)
		}
		ok, err := reachable(creditor)
		if err != nil {
			return nil, err
		}
		if ok {
			creditors[id] = creditor
		}
	}
	return creditors, nil
}

func (p *planner) kindOfCreditor(id int64) split.Creditor {
	switch id {
	case p.funds.LeaderID:
		return split.OrdersSupplier
	case platformID:
		return split.ThePlatform
	default:
		return split.AnotherLeader
	}
}

func (p *planner) reachableByChannel(ctx context.Context, creditor leader.Leader) (bool, error) {
	if p.kindOfCreditor(creditor.ID) != split.AnotherLeader {
		return true, nil
	}
	if !p.snapshot().CanShareWithCreditor(p.funds.receiverFor(creditor)) {
		return false, nil
	}
	why, err := reasonAgainstLeader(ctx, p.tx, creditor)
	if err != nil {
		return false, err
	}
	return why.none(), nil
}

func (p *planner) netDebt(ctx context.Context, c *lockedCommission, d *debt.Debt, creditor leader.Leader) (nextAction, error) {
	kind := p.kindOfCreditor(d.CreditorID)
	amount := p.snapshot().Netting(c.Role, split.EarnersDebt{ID: d.ID, Creditor: kind, Collectable: d.Collectable()})
	if amount == 0 {
		return nextAction{}, nil
	}
	// A creditor who is a party to the order needs no share of their own: the order owes them that much more.
	switch kind {
	case split.OrdersSupplier:
		p.funds.addPaid(split.Supplier, -amount)
	case split.ThePlatform:
		p.funds.addPaid(split.Platform, -amount)
	case split.AnotherLeader:
		return p.shareWithCreditor(ctx, c, d, creditor, amount)
	}
	return nextAction{}, bookNetting(ctx, p.tx, p.funds, c, d, amount)
}

// shareWithCreditor submits a share, and reserves that much of the debt until the channel has answered.
func (p *planner) shareWithCreditor(
	ctx context.Context, c *lockedCommission, d *debt.Debt, creditor leader.Leader, amount money.Fen,
) (nextAction, error) {
	next, err := p.submit(ctx, split.ShareOrder{
		Kind:     split.Share,
		Role:     c.Role,
		Amount:   amount,
		Receiver: p.funds.receiverFor(creditor),
		DebtID:   d.ID,
	})
	if err != nil {
		return nextAction{}, err
	}
	if !next.send { // the channel would not take it yet
		return next, nil
	}
	if err := d.Reserve(ctx, p.tx, amount); err != nil {
		return nextAction{}, fmt.Errorf("reserve part of debt %s: %w", d.Number, err)
	}
	return next, nil
}

// bookNetting counts part of a commission as paid, towards its earner's debt.
func bookNetting(ctx context.Context, tx *db.Tx, f *orderFunds, c *lockedCommission, d *debt.Debt, amount money.Fen) error {
	c.Paid += amount
	c.Netted += amount
	c.Receipt = d.Number
	if err := d.Reduce(ctx, tx, debt.Step{Kind: debt.Netting, Amount: amount, Source: c.Number, Actor: f.actor}); err != nil {
		return fmt.Errorf("net commission %s against debt %s: %w", c.Number, d.Number, err)
	}
	DebtReduced(tx, *d)
	return nil
}

// netPlatformsDebts leaves the supplier what the platform owes them, out of the platform's share.
func netPlatformsDebts(ctx context.Context, tx *db.Tx, f *orderFunds) error {
	if f.PlatformDue <= 0 || f.Held == 0 {
		return nil
	}
	for d, err := range debt.LockEach(ctx, tx, platformID, f.LeaderID) {
		if err != nil {
			return fmt.Errorf("net the platform's debts on order %s: %w", f.OrderNumber, err)
		}
		if f.PlatformDue == 0 {
			break
		}
		amount := min(d.Collectable(), f.PlatformDue)
		f.addPaid(split.Platform, amount)
		f.addPaid(split.Supplier, -amount)
		if err := d.Reduce(ctx, tx, debt.Step{Kind: debt.Netting, Amount: amount, Source: f.OrderNumber, Actor: f.actor}); err != nil {
			return fmt.Errorf("net order %s against debt %s: %w", f.OrderNumber, d.Number, err)
		}
	}
	return nil
}

// lockDebtOf locks the debt that a share to a creditor repays.
func lockDebtOf(ctx context.Context, tx *db.Tx, share ShareOrder) (debt.Debt, error) {
	d, err := debt.Lock(ctx, tx, share.DebtID)
	if err != nil {
		return debt.Debt{}, fmt.Errorf("lock the debt of share %s: %w", share.Number, err)
	}
	return d, nil
}

func loadCreditor(ctx context.Context, tx *db.Tx, d debt.Debt) (leader.Leader, error) {
	creditor, err := leader.ByID(ctx, tx, d.CreditorID)
	if err != nil {
		return leader.Leader{}, fmt.Errorf("load the creditor of debt %s: %w", d.Number, err)
	}
	return creditor, nil
}
