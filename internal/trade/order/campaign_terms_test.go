package order

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
)

func TestWhichTermsAHelperSellsOn(t *testing.T) {
	forAll := &split.Terms{RateBP: 500}
	own := HelperTerms{
		Markup: new(money.Fen(200)),
		SKUs:   []SKUTerms{{Code: "orange", Terms: split.Terms{RateBP: 1000}}},
	}
	for _, tc := range []struct {
		name         string
		helper       HelperTerms
		sku          string
		forAll, want *split.Terms
	}{
		{"their terms for that SKU", own, "orange", forAll, &split.Terms{RateBP: 1000}},
		{"their terms for the campaign", own, "apple", forAll, &split.Terms{Markup: 200}},
		{"their own markup of 0", HelperTerms{Markup: new(money.Fen(0))}, "apple", forAll, &split.Terms{}},
		{"the campaign's terms for all", HelperTerms{}, "apple", forAll, forAll},
		{"none, so they cannot sell it", HelperTerms{}, "apple", nil, nil},
	} {
		assert.Equal(t, tc.want, tc.helper.forSKU(tc.sku, tc.forAll), tc.name)
	}
}
