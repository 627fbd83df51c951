package importer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

func TestNobodyBearsMoreOfARefundThanTheirPart(t *testing.T) {
	// An order of 100.00: 80.00 to the supplier, 15.00 to the helper, and so 5.00 to the platform.
	parts := withPlatformRest(100_00, 80_00, 15_00)
	for _, c := range []struct {
		name                       string
		refunded, supplier, helper money.Fen
		fault                      string
	}{
		{"no refund", 0, 0, 0, ""},
		{"a fifth of each part", 20_00, 16_00, 3_00, ""},
		{"the platform bears all of its 5.00", 5_00, 0, 0, ""},
		{"the platform would bear 5.01", 5_01, 0, 0, "refunded leaves the platform to bear more than its part"},
		{"the supplier would bear 80.01", 80_01, 80_01, 0, "supplier_refunded is more than the supplier's part"},
		{"the helper would bear 15.01", 15_01, 0, 15_01, "helper_refunded is more than the helper's part"},
		{"the leaders would bear 11.00 of 10.00", 10_00, 8_00, 3_00, "refunded is less than the supplier and the helper bore"},
	} {
		t.Run(c.name, func(t *testing.T) {
			field, problem := checkRefundParts(parts, withPlatformRest(c.refunded, c.supplier, c.helper))
			require.Equal(t, c.fault, strings.TrimSpace(field+" "+problem))
		})
	}
}

func TestChannelFeeIsAtTheContractRateUnlessGiven(t *testing.T) {
	for _, c := range []struct {
		name  string
		total money.Fen
		given *money.Fen
		want  money.Fen
	}{
		{"0.6% of 100.00", 100_00, nil, 60},
		{"0.6% of 2.50 is 1.5 fen, rounded up", 2_50, nil, 2},
		{"a fee that the row gives", 100_00, new(money.Fen(38)), 38},
		{"a fee of nothing that the row gives", 100_00, new(money.Fen(0)), 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			o := orderRow{Total: c.total, Fee: c.given}
			o.merchant.RateBP = 60
			require.Equal(t, c.want, o.channelFee())
		})
	}
}
