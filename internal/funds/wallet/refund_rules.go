package wallet

import (
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
)

var refundableKinds = []ledger.Kind{ledger.Recharge, ledger.Consume, ledger.Transfer, ledger.Gift}

// priceRefund works out the amount of a refund or reversal that a caller asks for, and how much of
// the original's fee comes back with it, or refuses it. payee is the account that the original paid.
// A reversal takes all that is left, so it ignores requested.
func priceRefund(original ledger.Transaction, payee *ledger.Account, kind ledger.Kind, requested money.Fen) (amount, feeBack money.Fen, err error) {
	if err := checkRefundable(original); err != nil {
		return 0, 0, err
	}
	if kind == ledger.Reversal {
		amount, feeBack = leftToReverse(original)
		if amount == 0 {
			return 0, 0, exceedsOriginal(original.Unit, original.Number, 0, 0)
		}
		return amount, feeBack, nil
	}
	if requested > original.Refundable() {
		return 0, 0, exceedsOriginal(original.Unit, original.Number, requested, original.Refundable())
	}
	// A suspended account may receive a refund, but may not pay one.
	if refusal := payee.CheckActive(); refusal != nil {
		return 0, 0, refusal
	}
	return requested, fee.Returned(original, requested), nil
}

// checkRefundable refuses a transaction that callers may not give back at all.
func checkRefundable(original ledger.Transaction) error {
	if !slices.Contains(refundableKinds, original.Kind) {
		return fault.Refuse("not_refundable", kindNotRefundable.With(reason.Term(original.Kind))).About(original.Number)
	}
	// A capture's source is the caller's own hold. Any other source, such as a payment, has refunds of its own.
	if original.Source != "" && !idempotency.Holds.Has(original.Source) {
		return fault.Refuse("not_refundable", refundAtSource.With(reason.Record(original.Source))).
			About(original.Source)
	}
	return nil
}

// leftToReverse returns what has not been given back of a transaction's amount and of its fee.
// A reversal returns that fee even if its rule keeps the fee on refunds.
func leftToReverse(original ledger.Transaction) (amount, feeBack money.Fen) {
	return original.Refundable(), original.Fee - original.FeeRefunded
}

// ExceedsOriginal is the refusal to give back more money than is left of a record.
func ExceedsOriginal(number string, requested, left money.Fen) error {
	return exceedsOriginal(ledger.Yuan, number, requested, left)
}

func exceedsOriginal(unit ledger.Unit, number string, requested, left money.Fen) error {
	why := exceedsLeft.With(unit.Quantity(left), reason.Record(number))
	return fault.Refuse("exceeds_original", why).On("amount").About(number).Short(requested, left)
}

// opposite makes t point at an original, and go from the original's payee back to its payer.
func opposite(original, t ledger.Transaction) ledger.Transaction {
	t.Application = original.Application
	t.From = original.To
	t.To = original.From
	t.Original = original.Number
	t.OriginalID = original.ID
	return t
}
