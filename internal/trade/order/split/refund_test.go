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
	parts, err := Calculate(lines, Pricing{Freight: 600})
	require.NoError(t, err)
	return Refundable{Lines: lines, Left: parts, Freight: 600}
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
		{"but an item still takes what it earned them", Parts{Helper: 400}, Refund{Items: oranges(1)}, Parts{Supplier: 4000, Helper: 200, Platform: 1000}},
		{"freight is the supplier's", Parts{}, Refund{Freight: 600}, Parts{Supplier: 600}},
		{"an item and some freight", Parts{}, Refund{Items: oranges(1), Freight: 300}, Parts{Supplier: 4300, Helper: 200, Platform: 1000}},
		{"the platform bears the freight", Parts{}, Refund{Freight: 600, BorneBy: Platform}, Parts{Platform: 600}},
		{"the remainder evens everyone out", Parts{Helper: 600}, Refund{Remainder: true}, Parts{Supplier: 8600, Helper: -200, Platform: 2000}},
		{"half of what is left gives half of a subsidy back", Parts{Platform: 3000}, Refund{Amount: 4000}, Parts{Supplier: 4300, Helper: 200, Platform: -500}},
	} {
		got, err := twoOranges(t).After(Refund{}, Division{Parts: tc.earlier}).Divide(tc.refund)
		require.NoError(t, err, tc.name)
		assert.Equal(t, tc.want, got.Parts, tc.name)
	}
}

func TestRefundsThatAreRefused(t *testing.T) {
	oneLeft := twoOranges(t).After(Refund{Items: oranges(1), Freight: 100}, Division{Parts: Parts{Supplier: 4100, Helper: 200, Platform: 1000}})
	for _, tc := range []struct {
		name   string
		refund Refund
		want   string
	}{
		{"more than the helper's 200", Refund{Amount: 201, BorneBy: Helper}, "exceeds_part"},
		{"more items than are left", Refund{Items: oranges(2)}, "exceeds_original"},
		{"more freight than is left", Refund{Freight: 501}, "exceeds_original"},
		{"an item that was not bought", Refund{Items: []Item{{SKU: "apple", Quantity: 1}}}, "unknown_sku"},
		{"an item twice", Refund{Items: slices.Concat(oranges(1), oranges(1))}, "invalid_request"},
	} {
		_, err := oneLeft.Divide(tc.refund)
		assert.Equal(t, tc.want, fault.Code(err), tc.name)
	}

	_, err := oneLeft.Divide(Refund{Amount: 5701})
	assert.Equal(t, &OverRefundError{Amount: 5701, Left: 5700}, err)
	_, err = Refundable{}.Divide(Refund{Remainder: true})
	assert.Equal(t, "exceeds_original", fault.Code(err))
}

func TestARefundAsksInOneWay(t *testing.T) {
	for _, refund := range []Refund{{Amount: 1}, {Items: oranges(1)}, {Freight: 1}, {Items: oranges(1), Freight: 1}, {Remainder: true}} {
		require.NoError(t, refund.Check(), "%+v", refund)
	}
	for _, refund := range []Refund{{}, {Amount: 1, Freight: 1}, {Amount: 1, Items: oranges(1)}, {Remainder: true, Freight: 1}, {Remainder: true, Amount: 1}} {
		assert.Equal(t, "invalid_request", fault.Code(refund.Check()), "%+v", refund)
	}
}

func TestAWalletGetsItsProportionOfARefund(t *testing.T) {
	for _, tc := range []struct {
		name                 string
		wallet, amount, want money.Fen
	}{
		{"a tenth of each", 3300, 1100, 330},
		{"an odd fen goes to the wallet, and so stays bonus", 3300, 11, 4},
		{"one fen", 1, 1, 1},
		{"everything", 3300, 11000, 3300},
		{"no wallet paid", 0, 1100, 0},
	} {
		o := twoOranges(t)
		o.WalletPart = tc.wallet
		got, err := o.Divide(Refund{Amount: tc.amount})
		require.NoError(t, err, tc.name)
		assert.Equal(t, tc.want, got.ToWallet, tc.name)
	}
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
