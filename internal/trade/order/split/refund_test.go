package split

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/fault"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

// twoOranges is 2 × ¥50.00 with a supply price of ¥40.00, a markup of ¥2.00 and ¥6.00 of freight.
// Its parts are 8600, 400 and 2000, and the buyer paid 11000.
func twoOranges(t *testing.T) Refundable {
	t.Helper()
	lines := []Line{lineOf(2, 5000, 4000, Terms{Markup: 200})}
	lines[0].SKU = "orange"
	parts, err := Calculate(lines, 600, nil)
	require.NoError(t, err)
	return Refundable{Lines: lines, Left: parts}
}

func oranges(quantity int64) []Item { return []Item{{SKU: "orange", Quantity: quantity}} }

func TestWhoBearsARefund(t *testing.T) {
	for _, tc := range []struct {
		name    string
		earlier Parts
		refund  Refund
		want    Parts
	}{
		{"a tenth of the order is a tenth of each part", Parts{}, Refund{Amount: 1100}, Parts{Supplier: 860, Helper: 40, Platform: 200}},
		{"the whole order is each whole part", Parts{}, Refund{Amount: 11000}, Parts{Supplier: 8600, Helper: 400, Platform: 2000}},
		{"an odd fen falls on the supplier", Parts{}, Refund{Amount: 1}, Parts{Supplier: 1}},
		{"an item is what each earned on it, without freight", Parts{}, Refund{Items: oranges(1)}, Parts{Supplier: 4000, Helper: 200, Platform: 1000}},
		{"one party bears it all", Parts{}, Refund{Amount: 400, BorneBy: Helper}, Parts{Helper: 400}},
		{"one party bears an item", Parts{}, Refund{Items: oranges(1), BorneBy: Supplier}, Parts{Supplier: 5200}},
		{"a party with nothing left bears nothing", Parts{Helper: 400}, Refund{Amount: 5300}, Parts{Supplier: 4300, Platform: 1000}},
		{"then an item's 5200 is divided 8600 to 2000", Parts{Helper: 400}, Refund{Items: oranges(1)}, Parts{Supplier: 4219, Platform: 981}},
	} {
		got, err := twoOranges(t).After(tc.earlier, nil).Divide(tc.refund)
		require.NoError(t, err, tc.name)
		assert.Equal(t, tc.want, got, tc.name)
	}
}

func TestRefundsThatAreRefused(t *testing.T) {
	oneLeft := twoOranges(t).After(Parts{Supplier: 4000, Helper: 200, Platform: 1000}, oranges(1))
	for _, tc := range []struct {
		name   string
		refund Refund
		want   string
	}{
		{"more than the helper's 200", Refund{Amount: 201, BorneBy: Helper}, "exceeds_part"},
		{"more items than are left", Refund{Items: oranges(2)}, "exceeds_original"},
		{"an item that was not bought", Refund{Items: []Item{{SKU: "apple", Quantity: 1}}}, "unknown_sku"},
		{"an item twice", Refund{Items: slices.Concat(oranges(1), oranges(1))}, "invalid_request"},
	} {
		_, err := oneLeft.Divide(tc.refund)
		assert.Equal(t, tc.want, fault.Code(err), tc.name)
	}

	_, err := oneLeft.Divide(Refund{Amount: 5801})
	assert.Equal(t, &OverRefundError{Amount: 5801, Left: 5800}, err)
}

func TestWhichCommissionsSurviveARefund(t *testing.T) {
	for _, tc := range []struct {
		name           string
		role           Role
		net, orderLeft money.Fen
		want           bool
	}{
		{"a helper's with something left", Helper, 1, 9001, true},
		{"a helper's with nothing left", Helper, 0, 9000, false},
		{"the supplier's at 0, while the platform has a part", Supplier, 0, 1000, true},
		{"the supplier's of an order that is refunded in full", Supplier, 0, 0, false},
	} {
		assert.Equal(t, tc.want, SurvivesRefund(tc.role, tc.net, tc.orderLeft), tc.name)
	}
}
