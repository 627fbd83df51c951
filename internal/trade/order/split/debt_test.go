package split

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
)

func TestWhatBecomesADebtAndWhose(t *testing.T) {
	returning := sent(ShareOrder{Kind: Return, Role: Helper, Status: Processing, Amount: 500})
	for _, tc := range []struct {
		name  string
		given given
		want  []Debt
	}{
		{"nobody has been paid yet", nil, nil},
		{"everybody has been paid", given{helperPaid, platformPaid, released}, nil},
		{
			"the helper kept 500 that a refund took from the supplier",
			given{helperPaid, owed(Helper, -500)},
			[]Debt{{Debtor: Helper, Creditor: Supplier, Amount: 500, Cause: EarnerOverpaid.With()}},
		},
		{"a return may still bring that back", given{helperPaid, owed(Helper, -500), returning}, nil},
		{
			"Alipay kept its fee of 60 after a full refund",
			given{noHelper, owed(Platform, -60), func(f *Funds) { f.Refunded = f.Total }},
			[]Debt{{Debtor: Platform, Creditor: Supplier, Amount: 60, Cause: PlatformOverpaid.With()}},
		},
		{
			"an imported order lacks 500 at the channel, and declared no subsidy",
			given{owed(Platform, -500)},
			[]Debt{{Debtor: Platform, Creditor: Supplier, Amount: 500, Cause: NoSubsidy.With()}},
		},
		{
			"the channel took 100 too much back from a helper who had been paid",
			given{helperPaid, owed(Helper, 100)},
			[]Debt{{Debtor: Supplier, Creditor: Helper, Amount: 100, Cause: Unshared.With()}},
		},
		{
			"the order was released without the platform's share",
			given{helperPaid, shareFailed(Platform, day), held(0), finished(Supplier)},
			[]Debt{{Debtor: Supplier, Creditor: Platform, Amount: 940, Cause: ShareFailed.With(reason.Text("ACCOUNT_ABNORMAL"))}},
		},
		{"after the deadline, a share is a debt only when it falls due", given{held(0)}, nil},
		{"the supplier never owes what a refund took from them", given{owed(Supplier, -4000)}, nil},
	} {
		assert.Equal(t, tc.want, tc.given.funds().Debts(), tc.name)
	}
}

func TestHowMuchOfAnOwedCommissionHasArrived(t *testing.T) {
	for _, tc := range []struct {
		name                   string
		debtOpen, debtGivenUp  money.Fen
		paid, owed, writtenOff money.Fen
	}{
		{name: "the whole debt is open", debtOpen: 1000, owed: 1000},
		{name: "300 has been collected", debtOpen: 700, paid: 300, owed: 700},
		{name: "100 collected and 700 given up", debtOpen: 200, debtGivenUp: 700, paid: 100, owed: 200, writtenOff: 700},
		{name: "all of it was given up", debtGivenUp: 1000, writtenOff: 1000},
	} {
		c := OwedCommission{Net: 1000, BookedAsPaid: 1000, DebtOpen: tc.debtOpen, DebtWrittenOff: tc.debtGivenUp}
		paid, owed, writtenOff := c.Breakdown()
		assert.Equal(t, []money.Fen{tc.paid, tc.owed, tc.writtenOff}, []money.Fen{paid, owed, writtenOff}, tc.name)
		assert.Equal(t, tc.paid > 0, c.AnyArrived(), tc.name)
	}
}
