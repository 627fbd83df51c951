package fee_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/fee"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

func TestFeeAtSixTenthsOfAPercent(t *testing.T) {
	for _, c := range []struct {
		name         string
		rule         fee.FeeRule
		amount, want money.Fen
	}{
		{"4.5 fen, half up by default", fee.FeeRule{}, 7_50, 5},
		{"4.5 fen, half to even", fee.FeeRule{Rounding: money.HalfEven}, 7_50, 4},
		{"19.5 fen, half to even", fee.FeeRule{Rounding: money.HalfEven}, 32_50, 20},
		{"19.8 fen, down", fee.FeeRule{Rounding: money.Down}, 33_00, 19},
		{"19.2 fen, up", fee.FeeRule{Rounding: money.Up}, 32_00, 20},
		{"30 fen and 1 yuan fixed", fee.FeeRule{Fixed: 1_00}, 50_00, 1_30},
		{"the fixed part counts towards the minimum", fee.FeeRule{Fixed: 8, Minimum: 10}, 5_00, 11},
		{"the fixed part counts towards the maximum", fee.FeeRule{Fixed: 1_00, Maximum: 6_50}, 1000_00, 6_50},
		{"never more than the amount", fee.FeeRule{Minimum: 10}, 7, 7},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.rule.Tiers = []fee.Tier{{RateBP: 60}}
			require.NoError(t, c.rule.Check())
			require.Equal(t, c.want, c.rule.Charge(c.amount).Fee)
		})
	}
}

func TestFeeReturnedWithARefund(t *testing.T) {
	for _, c := range []struct {
		name                  string
		amount, fee           money.Fen
		refunded, feeRefunded money.Fen
		kept                  bool
		refund, want          money.Fen
	}{
		{name: "all of it", amount: 32_00, fee: 19, refund: 32_00, want: 19},
		{name: "a quarter: 4.75 rounds down", amount: 32_00, fee: 19, refund: 8_00, want: 4},
		{name: "a second quarter: 9.5 in all, less 4", amount: 32_00, fee: 19, refunded: 8_00, feeRefunded: 4, refund: 8_00, want: 5},
		{name: "the last half: 19 in all, less 9", amount: 32_00, fee: 19, refunded: 16_00, feeRefunded: 9, refund: 16_00, want: 10},
		{name: "too little for one fen", amount: 32_00, fee: 19, refund: 1_00, want: 0},
		{name: "the first quarter failed, so 5 is back where 4.76 is due", amount: 32_00, fee: 19, refunded: 8_00, feeRefunded: 5, refund: 1, want: 0},
		{name: "never more than the refund", amount: 10, fee: 9, refunded: 5, feeRefunded: 3, refund: 1, want: 1},
		{name: "the rule keeps the fee", amount: 32_00, fee: 19, kept: true, refund: 32_00, want: 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			original := ledger.Transaction{
				Amount:      c.amount,
				Charge:      ledger.Charge{Fee: c.fee, FeeBasis: &ledger.FeeBasis{KeptOnRefund: c.kept}},
				Refunded:    c.refunded,
				FeeRefunded: c.feeRefunded,
			}
			require.Equal(t, c.want, fee.Returned(original, c.refund))
		})
	}
	t.Run("no rule applied", func(t *testing.T) {
		require.Zero(t, fee.Returned(ledger.Transaction{Amount: 32_00}, 32_00))
	})
}

// A fee of ¥0.10 does not divide by three, but three refunds of a third return all of it.
func ExampleReturned() {
	rule := fee.FeeRule{Tiers: []fee.Tier{{RateBP: 60}}, Minimum: 10, Rounding: money.HalfUp}
	purchase := ledger.Transaction{Amount: 9_00, Charge: rule.Charge(9_00)}
	fmt.Println("fee", purchase.Fee.Yuan())
	for range 3 {
		returned := fee.Returned(purchase, 3_00)
		purchase.Refunded += 3_00
		purchase.FeeRefunded += returned
		fmt.Println("a refund of 3.00 returns", returned.Yuan())
	}
	// Output:
	// fee 0.10
	// a refund of 3.00 returns 0.03
	// a refund of 3.00 returns 0.03
	// a refund of 3.00 returns 0.04
}
