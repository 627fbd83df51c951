package split

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

func TestPlatformKeepsItsMinimumOfAnOrder(t *testing.T) {
	for _, tc := range []struct {
		name    string
		fee     money.Fen
		minimum money.Rate
		want    bool
	}{
		{"1000 less a fee of 60 is exactly 9.4%", 60, 940, true},
		{"which is under 9.41%", 60, 941, false},
		{"without a minimum, the fee may take the whole part", 1000, 0, true},
		{"but no more", 1001, 0, false},
	} {
		assert.Equal(t, tc.want, Sale{Parts: orderParts, Minimum: tc.minimum}.LeavesEnough(tc.fee), tc.name)
	}
}

func TestARuleWithASubsidyAppliesTheMinimumBeforeThePlatformsDiscounts(t *testing.T) {
	discounted := Sale{Parts: Parts{Supplier: 8000, Helper: 1000, Platform: 40}, Discounts: []Discount{{960, Platform}}, Minimum: 940}
	assert.False(t, discounted.LeavesEnough(0))
	discounted.MaxSubsidy = 1
	assert.True(t, discounted.LeavesEnough(60))
	assert.False(t, discounted.LeavesEnough(61))
}

func TestPlatformKeepsItsMinimumOfASKU(t *testing.T) {
	const price, supplyPrice = 5000, 4000
	for _, tc := range []struct {
		name  string
		terms Terms
		floor money.Rate
		want  bool
	}{
		{"with no helper it keeps 20%", Terms{}, 2000, true},
		{"a rate of 15% leaves it 5%", Terms{RateBP: 1500}, 500, true},
		{"a rate of 15.01% does not", Terms{RateBP: 1501}, 500, false},
		{"a markup of 200 makes its 1000 only 19.23% of what the buyer pays", Terms{Markup: 200}, 1923, true},
		{"which is under 19.24%", Terms{Markup: 200}, 1924, false},
	} {
		assert.Equal(t, tc.want, TermsLeaveEnough(price, supplyPrice, tc.terms, 0, tc.floor), tc.name)
	}
	assert.True(t, TermsLeaveEnough(price, supplyPrice, Terms{RateBP: 1000}, 5000, 500), "10% and half of that leave 5%")
	assert.False(t, TermsLeaveEnough(price, supplyPrice, Terms{RateBP: 1000}, 5001, 500))
	assert.False(t, TermsLeaveEnough(price, supplyPrice, Terms{Markup: 2001}, 5000, 0), "half of the markup is more than its 1000")
}
