package billcheck

import (
	"slices"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

// Scope says what a bill can be expected to list.
type Scope struct {
	Channel channel.Name // records that name another are set aside
	Kinds   []bill.Kind  // records of another kind are set aside, on both sides
	Period  bill.Period  // ours from other days are set aside unless the bill has them; zero for no limit
}

// refundNoPerOrder reports whether a refund number is unique only within its order.
func (s Scope) refundNoPerOrder() bool { return s.Channel == channel.Alipay }

func (s Scope) ofOtherChannel(r *Record) bool { return r.Channel != "" && r.Channel != s.Channel }

func (s Scope) lists(r *Record) bool { return slices.Contains(s.Kinds, r.Kind) }

func (s Scope) inPeriod(r *Record) bool {
	return s.Period.IsZero() || r.Time.IsZero() || s.Period.Contains(r.Time)
}

// rule is one way for a bill line and a record of ours to be about the same money.
type rule struct {
	channel, local keyFunc
	sameAmount     bool // the amounts must be equal too, since the numbers alone prove too little
}

// identity is the key that no two records of one side should share.
func (s Scope) identity(r *Record) (key, bool) {
	if r.Kind == bill.Payment {
		return key{kind: bill.Payment, order: r.OrderNo}, r.OrderNo != ""
	}
	lacksOrder := r.OrderNo == "" && s.refundNoPerOrder()
	return key{kind: bill.Refund, order: r.OrderNo, refund: r.RefundNo}, r.RefundNo != "" && !lacksOrder
}

// exactRules pair records by a number of their own, on whatever day we have them.
func (s Scope) exactRules() []rule {
	refundNo := func(r *Record) (key, bool) {
		return key{refund: r.RefundNo}, r.Kind == bill.Refund && r.RefundNo != ""
	}
	// Where another order could have the same refund number, the number alone
	// counts only for a refund of the bill's days that names no order.
	refundNoAlone := func(r *Record) (key, bool) {
		k, ok := refundNo(r)
		if s.refundNoPerOrder() {
			return k, ok && r.OrderNo == "" && s.inPeriod(r)
		}
		return k, ok
	}
	// An export with one column of numbers has a refund's own number in that column.
	refundNoAsOrderNo := func(r *Record) (key, bool) {
		unnumberedRefund := r.Kind == bill.Refund && r.RefundNo == ""
		return key{refund: r.OrderNo}, unnumberedRefund && !s.refundNoPerOrder()
	}
	return []rule{
		{channel: s.identity, local: s.identity},
		{channel: refundNo, local: refundNoAlone},
		{channel: refundNo, local: refundNoAsOrderNo},
	}
}

// misfiledRefund pairs a refund with a payment of ours that bears its number.
func (s Scope) misfiledRefund() rule {
	return rule{
		channel: func(r *Record) (key, bool) {
			return key{order: r.OrderNo, refund: r.RefundNo}, r.Kind == bill.Refund && r.RefundNo != ""
		},
		local: func(r *Record) (key, bool) {
			return key{order: r.OrderNo, refund: r.RefundNo}, r.Kind == bill.Payment && r.RefundNo != "" && s.inPeriod(r)
		},
	}
}

// looseRules pair what is left by order number. An order can have money moving
// on many days, so these rules take only those of our records that fall on the bill's days.
func (s Scope) looseRules() []rule {
	refund := func(r *Record) (key, bool) {
		return key{order: r.OrderNo}, r.Kind == bill.Refund && r.OrderNo != ""
	}
	unnumbered := func(r *Record) (key, bool) {
		k, ok := refund(r)
		return k, ok && r.RefundNo == ""
	}
	withinPeriod := func(keyOf keyFunc) keyFunc {
		return func(r *Record) (key, bool) {
			k, ok := keyOf(r)
			return k, ok && s.inPeriod(r)
		}
	}
	direction := func(r *Record) (key, bool) {
		return key{kind: r.Kind, order: r.OrderNo}, r.OrderNo != ""
	}
	oppositeDirection := func(r *Record) (key, bool) {
		return key{kind: opposite(r.Kind), order: r.OrderNo}, r.Status == bill.Succeeded
	}
	return []rule{
		{channel: refund, local: withinPeriod(unnumbered)},
		{channel: unnumbered, local: withinPeriod(refund)},
		// This finds the same amount on the same order, going the other way.
		{channel: direction, local: withinPeriod(oppositeDirection), sameAmount: true},
	}
}

func opposite(kind bill.Kind) bill.Kind {
	if kind == bill.Payment {
		return bill.Refund
	}
	return bill.Payment
}

// compare returns the most serious way in which a pair differs, or "".
func compare(line, local *Record) discrepancy.Kind {
	// A bill is never updated, so a refund that it shows under way may have succeeded since.
	finishedSince := line.Status == bill.Pending && local.Status == bill.Succeeded
	switch {
	case line.Kind != local.Kind:
		return discrepancy.DirectionMismatch
	case line.Amount != local.Amount:
		return discrepancy.AmountMismatch
	case line.Status != local.Status && !finishedSince:
		return discrepancy.StatusMismatch
	case feesDiffer(line, local):
		return discrepancy.FeeMismatch
	default:
		return ""
	}
}

// feesDiffer reports whether both records have a fee, and the two are at least a fen apart.
// Systems disagree on a fee's sign, and on how to round its fraction of a fen.
func feesDiffer(line, local *Record) bool {
	if !line.HasFee || !local.HasFee {
		return false
	}
	gap := line.Fee.Abs() - local.Fee.Abs()
	return gap.Abs() >= bill.OneFen
}

// reasonToSetAside returns why a bill need not list a record of ours, or "".
func (s Scope) reasonToSetAside(local *Record) Reason {
	switch {
	case !s.inPeriod(local):
		return OtherDay
	case local.Status == bill.Pending, local.Status == bill.Failed:
		return NotCompleted
	case local.Amount == 0:
		return ZeroAmount
	default:
		return ""
	}
}
