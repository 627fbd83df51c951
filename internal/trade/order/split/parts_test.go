package split

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
)

func TestPartsArithmetic(t *testing.T) {
	refund := Parts{Supplier: 800, Helper: 100, Platform: 50}
	assert.EqualValues(t, 950, refund.Sum())
	assert.Equal(t, Parts{Supplier: 7200, Helper: 900, Platform: 950}, orderParts.Minus(refund))
	assert.Equal(t, Parts{Supplier: 8800, Helper: 1100, Platform: 1050}, orderParts.Plus(refund))
}

func TestEveryEarnerIsAPartyAndTheSupplierIsPaidLast(t *testing.T) {
	assert.ElementsMatch(t, partyRoles, append([]Role{Platform}, earnerRoles...))
	assert.Equal(t, Supplier, slices.MaxFunc(earnerRoles, ComparePayoutOrder))
	assert.True(t, Helper.EarnsByShare())
	assert.False(t, Supplier.EarnsByShare())
	assert.False(t, Platform.EarnsByShare())
}

func TestThePlatformsPartIsIncomeAboveZeroAndMarketingBelow(t *testing.T) {
	for _, tc := range []struct{ before, after, income, marketing money.Fen }{
		{0, 1000, 1000, 0},
		{0, -700, 0, -700},
		{1000, 400, -600, 0},
		{91, -409, -91, -409},
		{-700, 0, 0, 700},
	} {
		income, marketing := IncomeAndMarketing(tc.before, tc.after)
		assert.Equal(t, [2]money.Fen{tc.income, tc.marketing}, [2]money.Fen{income, marketing}, "%+v", tc)
	}
}
