package split

import (
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// shared is how much of the channel's cap the order's shares have used. A return frees none of it.
func (f Funds) shared() money.Fen {
	var amount money.Fen
	for _, o := range f.ShareOrders {
		if o.Kind == Share && o.counts() && o.Receiver != nil {
			amount += o.Amount
		}
	}
	return amount
}

// received is what the channel settled for the payment, before its fee.
func (f Funds) received() money.Fen { return f.Total - f.Coupon }

// receivedAfterRefunds is what refunds have left of that.
func (f Funds) receivedAfterRefunds() money.Fen { return max(f.Total-f.Refunded-f.Kept().Coupon, 0) }

// shareable is how much more the channel would share. A subsidy counts as part of the payment, and the merchant's coupon does not.
func (f Funds) shareable() money.Fen {
	base := f.received()
	if f.Rules.CapAfterRefunds {
		base = f.receivedAfterRefunds()
	}
	limit := f.Rules.Cap.Of(base+f.subsidyKept(), money.Down)
	if f.ShareLimit > 0 {
		limit = min(limit, f.ShareLimit)
	}
	return max(min(limit-f.shared(), f.unpromised()), 0)
}

// OverLimit reports whether the open shares pass the limit that a refusal has shown.
func (f Funds) OverLimit() bool { return f.ShareLimit > 0 && f.shared() > f.ShareLimit }

// ChannelHeld is what a channel says that it still holds of an order.
type ChannelHeld struct {
	Known  bool // false if the channel was not asked, or did not say
	Amount money.Fen
}

// Refusal is what is known about the channel's refusal of the open shares.
type Refusal struct {
	OverCap bool       // the channel said that they pass its cap
	Cap     money.Rate // with OverCap: the rate that the channel says it allows
	Held    ChannelHeld
}

// LimitAfter returns the ShareLimit under which smaller shares should get through.
// It reports false if nothing shows that the refused shares were too large.
//
// The channels' documents and their users disagree on the amount of which the cap is a rate.
// So each refusal for the cap leads to the next smaller reading. The last is tried even if
// a fee account is said to pay the fee: that setting may be wrong, and the shares would otherwise fail.
func (f Funds) LimitAfter(r Refusal) (money.Fen, bool) {
	tried := f.shared()
	limit := tried
	if r.OverCap {
		afterRefunds := f.receivedAfterRefunds()
		afterFee := max(afterRefunds-f.Kept().Fee, 0)
		subsidy := f.subsidyKept()
		bases := []money.Fen{afterFee, afterRefunds, f.received(), afterFee + subsidy, afterRefunds + subsidy, f.received() + subsidy}
		slices.Sort(bases)
		for _, base := range slices.Backward(bases) {
			reading := min(r.Cap, f.Rules.Cap).Of(base, money.Down)
			if reading < tried {
				limit = reading
				break
			}
		}
	}
	if r.Held.Known {
		refused := f.Held - f.unpromised()
		limit = min(limit, tried-refused+r.Held.Amount)
	}
	return limit, limit > 0 && limit < tried
}

// Unexplained is how much more (or, if negative, less) the channel holds than the books can account for.
// A failed share may have gone to the supplier, and the open shares may have been carried out already.
func (f Funds) Unexplained(held ChannelHeld) money.Fen {
	if !held.Known {
		return 0
	}
	least := f.unpromised()
	for _, o := range f.ShareOrders {
		mayHaveFailed := o.Status == Failed || o.Status == Cancelled && o.Reason.Is(GoesAlone)
		if o.Kind == Share && o.Receiver != nil && mayHaveFailed {
			least -= o.Amount
		}
	}
	return held.Amount - min(max(held.Amount, least), f.Held)
}
