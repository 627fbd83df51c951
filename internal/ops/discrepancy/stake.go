package discrepancy

import (
	"context"
	"fmt"

	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// A gap is only what a clearing account lacks. It is 0 if no bill has measured it yet, or if the books
// already have what the channel did, as with a wrong fee. Money is in question all the same.

// ComparesFees reports whether the sides agree on the amount, and differ in the channel's fee.
func (d *Discrepancy) ComparesFees() bool {
	return d.Kind == FeeMismatch && d.hasBothSides() && d.Ours.Fee != nil && d.Theirs.Fee != nil
}

func (d *Discrepancy) hasBothSides() bool { return d.Ours != nil && d.Theirs != nil }

// Difference (差额) is the gap or, without one, how much more the channel's figure leaves us than ours does.
// It is 0 if the sides differ in something other than an amount.
func (d *Discrepancy) Difference() money.Fen {
	switch {
	case d.Gap != 0 || d.Cleared != 0:
		return d.Gap
	case d.ComparesFees():
		return *d.Ours.Fee - *d.Theirs.Fee
	case d.Kind != AmountMismatch || !d.hasBothSides():
		return 0
	case d.RecordType == Refund || d.RecordType == Withdrawal:
		return d.Ours.Amount - d.Theirs.Amount
	default:
		return d.Theirs.Amount - d.Ours.Amount
	}
}

// AtStake (涉及金额) is how much money is in question. It is never negative, and is 0 only if no amount is known.
func (d *Discrepancy) AtStake() money.Fen {
	// The books have such a record but for its difference. Of any other, the whole amount is unbooked or in suspense.
	mostlyBooked := d.ComparesFees() || d.RecordType == Rebate
	switch {
	case d.Owed != 0:
		return d.Owed
	case d.Gap != 0:
		return d.Gap.Abs()
	case mostlyBooked && d.Difference() != 0:
		return d.Difference().Abs()
	case d.Theirs != nil && d.Theirs.Amount != 0:
		return d.Theirs.Amount.Abs()
	case d.Ours != nil:
		return d.Ours.Amount.Abs()
	default:
		return 0
	}
}

// TotalAtStake adds up what is at stake in the discrepancies that meet an SQL condition. Opposite gaps do not cancel.
func TotalAtStake(ctx context.Context, q db.Querier, condition string, args ...any) (money.Fen, error) {
	// One bad bill can raise thousands with a gap, so the database adds those up.
	const byGap = "gap <> 0 AND owed = 0"
	total, err := db.One[money.Fen](ctx, q, "SELECT COALESCE(SUM(ABS(gap)), 0) FROM discrepancies WHERE "+byGap+" AND "+condition, args...)
	if err != nil {
		return 0, fmt.Errorf("add up the discrepancies' gaps: %w", err)
	}
	err = db.Each(ctx, q, func(d Discrepancy) error {
		total += d.AtStake()
		return nil
	}, selectAll+" WHERE NOT ("+byGap+") AND "+condition, args...)
	if err != nil {
		return 0, fmt.Errorf("add up the discrepancies that have no gap: %w", err)
	}
	return total, nil
}
