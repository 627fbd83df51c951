package debt

import (
	"cmp"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// This file holds the money rules of debts. Nothing in it reads or writes the database.

// Collectable returns what could be collected now: what remains, less what a channel is already paying the creditor.
func (d Debt) Collectable() money.Fen { return d.Remaining - d.Reserved }

// Allocation is the part of an amount that goes to one debt.
type Allocation struct {
	Debt   *Debt
	Amount money.Fen
}

// Allocate spreads an amount over debts, oldest first. Each takes what can be collected of it, until the amount runs out.
// Debts that get nothing are left out. The allocations point into debts, which Allocate does not change.
func Allocate(amount money.Fen, debts []Debt) []Allocation {
	oldestFirst := make([]*Debt, len(debts))
	for i := range debts {
		oldestFirst[i] = &debts[i]
	}
	slices.SortFunc(oldestFirst, func(x, y *Debt) int { return cmp.Compare(x.ID, y.ID) })

	var allocations []Allocation
	for _, d := range oldestFirst {
		part := min(d.Collectable(), amount)
		if part > 0 {
			allocations = append(allocations, Allocation{Debt: d, Amount: part})
			amount -= part
		}
	}
	return allocations
}

// orderCancellation says how much of a new debt on an order is offset or written off, because the debtor never received that money.
type orderCancellation struct {
	offsets  []Allocation // against what the creditor still owes the debtor on that order
	writeOff money.Fen    // against what the debtor had written off of it
}

// cancelOnOrder sets a new debt off against the open debts in the other direction on the same order,
// and then against what the debtor had written off of those. The debtor really owes only what is left.
func cancelOnOrder(amount money.Fen, opposite []Debt, writtenOff money.Fen) orderCancellation {
	offsets := Allocate(amount, opposite)
	for _, offset := range offsets {
		amount -= offset.Amount
	}
	return orderCancellation{offsets: offsets, writeOff: min(writtenOff, amount)}
}

// reducedBy returns the debt as a step leaves it. The step that takes the last fen decides the final status.
func (d Debt) reducedBy(step Step) Debt {
	d.Remaining -= step.Amount
	if step.Kind == WriteOff {
		d.WrittenOff += step.Amount
	}
	if d.Remaining != 0 {
		return d
	}
	d.Deferred = false
	if step.Kind == WriteOff {
		d.Status = WrittenOff
	} else {
		d.Status = Repaid
	}
	return d
}

// checkCollectable refuses a repayment or write-off of more than can be collected.
func (d Debt) checkCollectable(amount money.Fen) error {
	open := d.Collectable()
	if amount > open {
		why := exceedsDebt.With(reason.Yuan(open), reason.Record(d.Number))
		return fault.Refuse("exceeds_debt", why).On("amount").About(d.Number).Short(amount, open)
	}
	return nil
}

// platformAccount returns the account that stands for the platform when a debt is repaid outside Zhangfang, or written off.
// A repayment goes through the platform's bank account. A write-off falls on its commission income, unless the debt names another account.
func (d Debt) platformAccount(kind StepKind, clearing, commissionIncome string) string {
	if kind == WriteOff {
		return cmp.Or(d.WrittenOffTo, commissionIncome)
	}
	return clearing
}
