package split

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// lineOf returns a line whose SKU is named after its price.
func lineOf(quantity int64, price, supplyPrice money.Fen, terms Terms) Line {
	return Line{Item: Item{SKU: fmt.Sprint(price), Quantity: quantity}, Price: price, SupplyPrice: supplyPrice, Terms: terms}
}

// The first five rows are the table in docs/group-buy.md.
func TestWhoGetsWhat(t *testing.T) {
	hundred := func() []Line { return []Line{lineOf(1, 10000, 8000, Terms{RateBP: 1000})} }
	for _, tc := range []struct {
		name    string
		lines   []Line
		pricing Pricing
		want    Parts
	}{
		{
			name:  "2 × ¥50.00, supply ¥40.00, markup ¥2.00",
			lines: []Line{lineOf(2, 5000, 4000, Terms{Markup: 200})},
			want:  Parts{Supplier: 8000, Helper: 400, Platform: 2000},
		},
		{
			name:  "3 × ¥9.99, supply ¥8.00, rate 7.5%: 224.775 is rounded down",
			lines: []Line{lineOf(3, 999, 800, Terms{RateBP: 750})},
			want:  Parts{Supplier: 2400, Helper: 224, Platform: 373},
		},
		{
			name:    "¥100.00, supply ¥80.00, rate 10%, freight ¥8.00, ¥3.00 off from the platform",
			lines:   hundred(),
			pricing: Pricing{Freight: 800, Discounts: []Discount{{300, Platform}}},
			want:    Parts{Supplier: 8800, Helper: 1000, Platform: 700},
		},
		{
			name:    "the same goods, and an inviter at 20%",
			lines:   hundred(),
			pricing: Pricing{InviterBP: 2000},
			want:    Parts{Supplier: 8000, Helper: 1000, Inviter: 200, Platform: 800},
		},
		{
			name:    "and ¥15.00 off from the platform, ¥5.00 from the supplier",
			lines:   hundred(),
			pricing: Pricing{InviterBP: 2000, MaxSubsidy: 700, Discounts: []Discount{{1500, Platform}, {500, Supplier}}},
			want:    Parts{Supplier: 7500, Helper: 1000, Inviter: 200, Platform: -700},
		},
		{
			name:  "a rate is rounded once for the order: 10.5 + 20.5 is 31",
			lines: []Line{lineOf(1, 105, 0, Terms{RateBP: 1000}), lineOf(1, 205, 0, Terms{RateBP: 1000})},
			want:  Parts{Helper: 31, Platform: 279},
		},
		{
			name:    "so is the inviter's: 1.5 + 2.5 is 4",
			lines:   []Line{lineOf(1, 100, 0, Terms{Markup: 15}), lineOf(1, 200, 0, Terms{Markup: 25})},
			pricing: Pricing{InviterBP: 1000},
			want:    Parts{Helper: 40, Inviter: 4, Platform: 296},
		},
		{
			name:    "the helper gives their whole markup as a discount",
			lines:   []Line{lineOf(2, 5000, 4000, Terms{Markup: 200})},
			pricing: Pricing{Discounts: []Discount{{400, Helper}}},
			want:    Parts{Supplier: 8000, Platform: 2000},
		},
		{
			name:    "the inviter earns on what the helper's discount leaves",
			lines:   hundred(),
			pricing: Pricing{InviterBP: 2000, Discounts: []Discount{{401, Helper}}},
			want:    Parts{Supplier: 8000, Helper: 599, Inviter: 119, Platform: 881},
		},
		{
			name:    "a supplier who invited the helper has that in their own part",
			lines:   hundred(),
			pricing: Pricing{InviterBP: 2000, SupplierInvited: true},
			want:    Parts{Supplier: 8200, Helper: 1000, Platform: 800},
		},
		{
			name:    "the platform pays for all the goods, and the buyer for the freight",
			lines:   hundred(),
			pricing: Pricing{Freight: 600, MaxSubsidy: 9000, Discounts: []Discount{{4000, Platform}, {6000, Platform}}},
			want:    Parts{Supplier: 8600, Helper: 1000, Platform: -9000},
		},
	} {
		got, err := Calculate(tc.lines, tc.pricing)
		require.NoError(t, err, tc.name)
		assert.Equal(t, tc.want, got, tc.name)
	}
}

func TestASubsidyIsSpreadByWhatEachLineCosts(t *testing.T) {
	lines := []Line{lineOf(1, 1000, 900, Terms{}), lineOf(1, 600, 300, Terms{})}
	_, err := Calculate(lines, Pricing{MaxSubsidy: 120, Discounts: []Discount{{520, Platform}}})
	require.NoError(t, err)
	assert.Equal(t, Parts{Supplier: 900, Platform: -90}, lines[0].Parts)
	assert.Equal(t, Parts{Supplier: 300, Platform: -30}, lines[1].Parts)
}

func TestOrdersThatCannotBeDivided(t *testing.T) {
	plain := lineOf(1, 100, 80, Terms{})
	for _, tc := range []struct {
		name        string
		line        Line
		pricing     Pricing
		want, field string
	}{
		{"a discount cannot come out of the freight", plain, Pricing{Freight: 500, Discounts: []Discount{{81, Supplier}}}, "exceeds_part", "discounts[0].amount"},
		{"the second passes the platform's 20", plain, Pricing{Discounts: []Discount{{15, Platform}, {6, Platform}}}, "exceeds_part", "discounts[1].amount"},
		{"one fen over the subsidy", plain, Pricing{MaxSubsidy: 10, Discounts: []Discount{{25, Platform}, {6, Platform}}}, "exceeds_part", "discounts[1].amount"},
		{"only the platform may subsidise", plain, Pricing{MaxSubsidy: 10, Discounts: []Discount{{1, Helper}}}, "exceeds_part", "discounts[0].amount"},
		{"more than the goods cost", plain, Pricing{Freight: 50, MaxSubsidy: 500, Discounts: []Discount{{101, Platform}}}, "exceeds_part", "discounts[0].amount"},
		{"80 and 21 are more than the price of 100", lineOf(1, 100, 80, Terms{RateBP: 2100}), Pricing{}, "platform_share_too_low", "items[0]"},
		{"the inviter's 21 is more than the platform's 20", lineOf(1, 100, 80, Terms{Markup: 42}), Pricing{InviterBP: 5000}, "platform_share_too_low", "helper"},
		{"the total is too large", lineOf(100_000, 1e10, 0, Terms{Markup: 1e10}), Pricing{}, "invalid_request", "items[0]"},
	} {
		_, err := Calculate([]Line{tc.line}, tc.pricing)
		require.Equal(t, tc.want, fault.Code(err), tc.name)
		assert.Equal(t, tc.field, fault.From(err).Field, tc.name)
	}
}
