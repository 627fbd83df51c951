package recon

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
)

func TestFeeAgainstTheContract(t *testing.T) {
	// Fees are in thousandths of a fen, and other amounts in fen.
	for _, row := range []struct {
		name              string
		amount, coupon    money.Fen
		rate              money.Rate
		charged, contract bill.Fee
		differs           bool
		excess            money.Fen
	}{
		{"0.6% of 100.00 is 0.60", 10000, 0, 60, 60_000, 60_000, false, 0},
		{"0.6% of 32.50 is 19.5 fen, charged as 20", 3250, 0, 60, 20_000, 19_500, false, 0},
		{"0.6% of 32.50 is 19.5 fen, charged as 19", 3250, 0, 60, 19_000, 19_500, false, 0},
		{"one fen too much", 10000, 0, 60, 61_000, 60_000, true, 1},
		{"1% in place of 0.6%", 10000, 0, 60, 100_000, 60_000, true, 40},
		{"0.38% in place of 0.6%", 10000, 0, 60, 38_000, 60_000, true, -22},
		{"the merchant's coupon of 20.00 bears no fee", 10000, 2000, 60, 48_000, 48_000, false, 0},
		{"a fee on the coupon too", 10000, 2000, 60, 60_000, 48_000, true, 12},
		{"no contract is known", 10000, 0, 0, 60_000, 0, false, 0},
	} {
		t.Run(row.name, func(t *testing.T) {
			l := line{kind: discrepancy.Payment, amount: row.amount, coupon: row.coupon, fee: row.charged}
			r := &Record{sharedFields: sharedFields{RateBP: row.rate}}
			assert.Equal(t, row.contract, contractFee(l, r))
			assert.Equal(t, row.differs, feeDiffers(l, r))
			if row.differs {
				assert.Equal(t, row.excess, excessFee(l, r))
			}
		})
	}
}

func TestOnlyAPaymentHasAContractFee(t *testing.T) {
	refund := line{kind: discrepancy.Refund, amount: 10000, fee: -60_000}
	assert.False(t, feeDiffers(refund, &Record{sharedFields: sharedFields{RateBP: 60}}))
}
