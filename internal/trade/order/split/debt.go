package split

import (
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Debt (欠款) is what one party to an order owes another, because the channel will not move the money.
// One of the two is always the supplier, since refunds come out of their account and unpaid shares stay in it.
type Debt struct {
	Debtor   Role
	Creditor Role
	Amount   money.Fen
	Cause    reason.Reason
}

// Debts returns the debts that must be recorded now, for an order that was paid through a channel
// and has no open refund. Money that a refund has already taken from the supplier is not also recorded as their debt.
func (f Funds) Debts() []Debt {
	var debts []Debt
	for _, role := range f.receivingRoles() {
		if f.returning(role) > 0 || role == Platform && f.subsidyWillMove() {
			continue // the channel may still move the money
		}
		owed := f.owed(role)
		switch {
		case owed < 0:
			debts = append(debts, Debt{Debtor: role, Creditor: Supplier, Amount: -owed, Cause: f.overpaymentCause(role)})
		case owed > 0 && f.sharingEnded(role):
			debts = append(debts, f.UnsharedDebt(role))
		}
	}
	return debts
}

// sharingEnded reports whether nothing more will be shared with a party.
func (f Funds) sharingEnded(role Role) bool {
	if role == Platform {
		return f.Held == 0 && f.earner(Supplier).Finished
	}
	return f.earner(role).Finished
}

// overpaymentCause says why a party has had too much of an order.
func (f Funds) overpaymentCause(role Role) reason.Reason {
	earner := f.earner(role)
	switch {
	case role == Platform && f.Subsidy > 0:
		return SubsidyMissing.With()
	case role == Platform && f.Refunded == 0 && !slices.ContainsFunc(f.ShareOrders, ShareOrder.isPlatforms):
		return NoSubsidy.With()
	case role == Platform && f.Platform < 0, earner.Paid+earner.Owed < 0:
		return Overdrawn.With()
	case role == Platform:
		return PlatformOverpaid.With()
	default:
		return EarnerOverpaid.With()
	}
}

func (o ShareOrder) isPlatforms() bool { return o.Role == Platform }

// UnsharedDebt is what the supplier owes a party whose money stays with them.
// Its cause ends with the channel's reason for the first share that failed.
func (f Funds) UnsharedDebt(role Role) Debt {
	cause := Unshared.With()
	for _, o := range f.ShareOrders {
		if o.Kind == Share && o.Role == role && o.Status == Failed {
			cause = ShareFailed.With(o.Reason)
			break
		}
	}
	return Debt{Debtor: Supplier, Creditor: role, Amount: f.owed(role), Cause: cause}
}

// OwedCommission is a commission whose share became the supplier's debt, and that debt as it stands now.
type OwedCommission struct {
	Net            money.Fen
	BookedAsPaid   money.Fen // the order counts the whole debt as paid
	DebtOpen       money.Fen
	DebtWrittenOff money.Fen
}

// Breakdown says how much of the commission has reached its earner, is still owed to them, and was given up by them.
func (c OwedCommission) Breakdown() (paid, owed, writtenOff money.Fen) {
	net := max(c.Net, 0)
	owed = min(c.DebtOpen, net)
	writtenOff = min(c.DebtWrittenOff, net-owed)
	paid = max(c.BookedAsPaid-owed-writtenOff, 0)
	return paid, owed, writtenOff
}

// AnyArrived reports whether any of the commission's money has reached its earner.
func (c OwedCommission) AnyArrived() bool {
	return c.BookedAsPaid > c.DebtOpen+c.DebtWrittenOff
}
