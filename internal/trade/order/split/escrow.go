package split

import "github.com/zhangfang-ledger/zhangfang/internal/base/money"

// Escrow (待分账资金) is what a channel holds of an order from which nobody has been paid yet.
type Escrow struct {
	Held        money.Fen
	PlatformDue money.Fen // the platform's part of Held
	Advanced    money.Fen // what refunds have taken out of the supplier's own money, because Held ran out
}

// NewEscrow works out what a channel holds, from what refunds have left of an order and the fee
// that the channel has kept. The platform bears that fee.
func NewEscrow(left Parts, fee money.Fen) Escrow {
	afterFee := left.Sum() - fee
	return Escrow{
		Held:        max(afterFee, 0),
		PlatformDue: left.Platform - fee,
		Advanced:    max(-afterFee, 0),
	}
}

// FeeBack is how much of its fee the channel gives back with the next refund.
// The running total is rounded half up, so that refunds of the whole order bring back the whole fee.
func (f Funds) FeeBack(refund money.Fen) money.Fen {
	if !f.Rules.RefundsFee {
		return 0
	}
	return money.Fraction(f.Fee, int64(f.Refunded+refund), int64(f.Total), money.HalfUp) - f.FeeReturned
}

// RefundSources says where a channel finds the money for a refund. The three add up to the refund.
type RefundSources struct {
	Fee      money.Fen // the fee that the channel gives back
	Held     money.Fen // out of what it holds
	Advanced money.Fen // the rest, out of the supplier's own money (垫付)
}

// RefundSources says where the channel finds the money for the next refund.
func (f Funds) RefundSources(refund money.Fen) RefundSources {
	fee := f.FeeBack(refund)
	held := min(refund-fee, f.Held)
	return RefundSources{Fee: fee, Held: held, Advanced: refund - fee - held}
}

// FeeCorrection says where the channel took a fee that was higher than the contract's.
// The amounts are negative if the fee was lower.
type FeeCorrection struct {
	FromHeld     money.Fen
	FromSupplier money.Fen
}

// CorrectFee divides the difference between the fee on a bill and the fee that was booked.
// It comes out of the held money that no open share order needs.
// Once nothing of that is left, it falls on the supplier's own money.
func (f Funds) CorrectFee(actual money.Fen) FeeCorrection {
	difference := actual - f.Fee
	unpromised := f.Held
	for _, o := range f.ShareOrders {
		if o.Status == Processing && o.Kind != Return {
			unpromised -= o.Amount
		}
	}
	if unpromised == 0 {
		return FeeCorrection{FromSupplier: difference}
	}
	fromHeld := min(difference, unpromised)
	return FeeCorrection{FromHeld: fromHeld, FromSupplier: difference - fromHeld}
}
