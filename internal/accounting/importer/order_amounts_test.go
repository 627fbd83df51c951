package importer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

func TestNobodyBearsMoreOfARefundThanTheirPart(t *testing.T) {
	// An order of 100.00: 80.00 to the supplier, 15.00 to the helper, and so 5.00 to the platform.
	parts := withPlatformRest(100_00, split.Parts{Supplier: 80_00, Helper: 15_00})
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
		{"the leaders would bear 11.00 of 10.00", 10_00, 8_00, 3_00, "refunded is less than the leaders bore"},
	} {
		t.Run(c.name, func(t *testing.T) {
			field, problem := checkRefundParts(parts, withPlatformRest(c.refunded, split.Parts{Supplier: c.supplier, Helper: c.helper}))
			require.Equal(t, c.fault, strings.TrimSpace(field+" "+problem.String()))
		})
	}
}

func TestPlatformGetsBackNoMoreThanItPutIn(t *testing.T) {
	// The buyer paid 80.00, and the leaders get 91.00.
	parts := withPlatformRest(80_00, split.Parts{Supplier: 80_00, Helper: 10_00, Inviter: 1_00})
	for _, c := range []struct {
		name     string
		refunded money.Fen
		leaders  split.Parts
		fault    string
	}{
		{"half of everything", 40_00, split.Parts{Supplier: 40_00, Helper: 5_00, Inviter: 50}, ""},
		{"the supplier bears it alone", 10_00, split.Parts{Supplier: 10_00}, ""},
		{"the platform gets all of its 11.00 back", 10_00, split.Parts{Supplier: 21_00}, ""},
		{"the platform would get 11.01 back", 10_00, split.Parts{Supplier: 21_01}, "refunded is less than the leaders bore"},
		{"the platform has no part to bear 0.01 from", 10_00, split.Parts{Supplier: 9_99}, "refunded leaves the platform to bear more than its part"},
		{"the inviter would bear 1.01", 1_01, split.Parts{Inviter: 1_01}, "inviter_refunded is more than the inviter's part"},
	} {
		t.Run(c.name, func(t *testing.T) {
			field, problem := checkRefundParts(parts, withPlatformRest(c.refunded, c.leaders))
			require.Equal(t, c.fault, strings.TrimSpace(field+" "+problem.String()))
		})
	}
}

func TestPartsMustAddUpWithTheirLeadersAndDiscounts(t *testing.T) {
	for _, c := range []struct {
		name  string
		row   orderRow
		fault string
	}{
		{"the platform keeps nothing", orderRow{Total: 80, SupplierAmount: 80}, ""},
		{"it lacks 1, with no discount", orderRow{Total: 79, SupplierAmount: 80}, "total"},
		{"its discount explains what it lacks", orderRow{Total: 70, SupplierAmount: 80, PlatformDiscount: 10}, ""},
		{"its discount explains too little", orderRow{Total: 70, SupplierAmount: 80, PlatformDiscount: 9}, "platform_discount"},
		{"another's discount explains nothing", orderRow{Total: 70, SupplierAmount: 80, SupplierDiscount: 10}, "total"},
		{"the inviter's amount counts", orderRow{Total: 80, SupplierAmount: 80, Inviter: "i", InviterAmount: 1}, "total"},
		{"no inviter", orderRow{Total: 90, SupplierAmount: 80, InviterAmount: 1}, "inviter_amount"},
		{"no helper", orderRow{Total: 90, SupplierAmount: 80, HelperDiscount: 1}, "helper_discount"},
		{"freight that the supplier did not get", orderRow{Total: 90, SupplierAmount: 5, Freight: 6}, "freight"},
	} {
		t.Run(c.name, func(t *testing.T) {
			field, _ := c.row.checkParts()
			require.Equal(t, c.fault, field)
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
