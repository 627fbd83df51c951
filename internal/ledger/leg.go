package ledger

import (
	"fmt"
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

// Leg is one side of a transaction. Posting turns it into an [Entry] (分录).
type Leg struct {
	Account *Account
	Amount  money.Fen // a credit if positive, a debit if negative; a leg of 0 is left out
	Frozen  bool      // it changes the frozen part of the balance, not the available part
	Kind    Kind      // empty for the kind of the transaction
}

func (l Leg) isEmpty() bool { return l.Amount == 0 }

// withoutEmptyLegs leaves the caller's slice as it is, and copies it only if a leg must go.
func withoutEmptyLegs(legs []Leg) []Leg {
	if !slices.ContainsFunc(legs, Leg.isEmpty) {
		return legs
	}
	return slices.DeleteFunc(slices.Clone(legs), Leg.isEmpty)
}

// checkLegs applies the rules that hold for every transaction. What a customer can
// cause is a refusal (a *fault.Error). What only a bug can cause is a plain error.
func checkLegs(legs []Leg) error {
	var sum money.Fen
	for i, leg := range legs {
		account := leg.Account
		if account.Unit != legs[0].Account.Unit {
			return fmt.Errorf("a transaction mixes %s and %s", account.Unit, legs[0].Account.Unit)
		}
		if account.Status == Closed {
			return account.CheckActive()
		}
		// Each entry stores the balance after it, so that balance must be in range after every leg.
		if overflows(leg, legs[:i+1]) {
			return fault.Refuse("balance_overflow", tooMuch.With(reason.Record(account.Number), account.Unit.Quantity(money.Max))).
				About(account.Number).On("amount")
		}
		if err := checkCovered(account, legs); err != nil {
			return err
		}
		sum += leg.Amount
	}
	if sum != 0 || len(legs) < 2 {
		return fmt.Errorf("a transaction's %d legs sum to %d", len(legs), sum)
	}
	return nil
}

// overflows reports whether a leg, or its account's balance after the legs so far, is beyond money.Max.
func overflows(leg Leg, legsSoFar []Leg) bool {
	if leg.Amount.Abs() > money.Max {
		return true
	}
	available, frozen := netChange(leg.Account, legsSoFar)
	_, err := leg.Account.Total().Add(available + frozen)
	return err != nil
}

// checkCovered refuses legs that together take more than an account has.
// Only the platform's accounts may go below zero, and only in their available part.
func checkCovered(account *Account, legs []Leg) error {
	available, frozen := netChange(account, legs)
	if account.Available+available < 0 && !account.IsPlatform() {
		return insufficientFunds(account, -available)
	}
	if account.Frozen+frozen < 0 {
		return fmt.Errorf("account %s has %d frozen, not %d", account.Number, account.Frozen, -frozen)
	}
	return nil
}

// netChange sums what the legs do to each part of one account's balance.
func netChange(account *Account, legs []Leg) (available, frozen money.Fen) {
	for _, leg := range legs {
		if leg.Account != account {
			continue
		}
		if leg.Frozen {
			frozen += leg.Amount
		} else {
			available += leg.Amount
		}
	}
	return available, frozen
}

func insufficientFunds(account *Account, needed money.Fen) *fault.Error {
	why := tooLittle.With(reason.Record(account.Number), account.Unit.Quantity(account.Available), account.Unit.Quantity(needed))
	return fault.Refuse("insufficient_funds", why).On("amount").About(account.Number).Short(needed, account.Available)
}
