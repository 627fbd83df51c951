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

// The first three rows are the table in docs/group-buy.md.
func TestWhoGetsWhat(t *testing.T) {
	for _, tc := range []struct {
		name     string
		lines    []Line
		freight  money.Fen
		discount *Discount
		want     Parts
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
			name:     "¥100.00, supply ¥80.00, rate 10%, freight ¥8.00, ¥3.00 off from the platform",
			lines:    []Line{lineOf(1, 10000, 8000, Terms{RateBP: 1000})},
			freight:  800,
			discount: &Discount{300, Platform},
			want:     Parts{Supplier: 8800, Helper: 1000, Platform: 700},
		},
		{
			name:  "a rate is rounded once for the order: 10.5 + 20.5 is 31",
			lines: []Line{lineOf(1, 105, 0, Terms{RateBP: 1000}), lineOf(1, 205, 0, Terms{RateBP: 1000})},
			want:  Parts{Helper: 31, Platform: 279},
		},
		{
			name:     "the helper gives their whole markup as a discount",
			lines:    []Line{lineOf(2, 5000, 4000, Terms{Markup: 200})},
			discount: &Discount{400, Helper},
			want:     Parts{Supplier: 8000, Platform: 2000},
		},
	} {
		got, err := Calculate(tc.lines, tc.freight, tc.discount)
		require.NoError(t, err, tc.name)
		assert.Equal(t, tc.want, got, tc.name)
	}
}

func TestOrdersThatCannotBeDivided(t *testing.T) {
	for _, tc := range []struct {
		name     string
		line     Line
		freight  money.Fen
		discount *Discount
		want     string
	}{
		{"a discount cannot come out of the freight", lineOf(1, 100, 80, Terms{}), 500, &Discount{81, Supplier}, "exceeds_part"},
		{"80 and 21 are more than the price of 100", lineOf(1, 100, 80, Terms{RateBP: 2100}), 0, nil, "platform_share_too_low"},
		{"the total is too large", lineOf(100_000, 1e10, 0, Terms{Markup: 1e10}), 0, nil, "invalid_request"},
	} {
		_, err := Calculate([]Line{tc.line}, tc.freight, tc.discount)
		assert.Equal(t, tc.want, fault.Code(err), tc.name)
	}
}
