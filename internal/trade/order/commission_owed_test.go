package order

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
)

func TestOwedCommissionFollowsItsDebt(t *testing.T) {
	type shown struct {
		status                 LineStatus
		paid, owed, writtenOff money.Fen
	}
	for name, tc := range map[string]struct {
		net        money.Fen
		receivable debt.Receivable
		want       shown
	}{
		"open":                     {1000, debt.Receivable{Open: 1000}, shown{LineOwed, 0, 1000, 0}},
		"partly collected":         {1000, debt.Receivable{Open: 700}, shown{LineOwed, 300, 700, 0}},
		"collected":                {1000, debt.Receivable{}, shown{LinePaid, 1000, 0, 0}},
		"partly written off":       {1000, debt.Receivable{Open: 200, WrittenOff: 700}, shown{LineOwed, 100, 200, 700}},
		"written off":              {1000, debt.Receivable{WrittenOff: 1000}, shown{LineWrittenOff, 0, 0, 1000}},
		"refunded, not yet offset": {400, debt.Receivable{Open: 1000}, shown{LineOwed, 0, 400, 0}},
	} {
		c := Commission{LineStatus: LineOwed, Net: tc.net, Paid: tc.net}
		c.applyReceivable(tc.receivable)
		assert.Equal(t, tc.want, shown{c.LineStatus, c.Paid, c.Owed, c.WrittenOff}, name)
	}
}
