package order

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/debt"
)

func TestOwedLineFollowsItsDebt(t *testing.T) {
	type shown struct {
		status                 LineStatus
		paid, owed, writtenOff money.Fen
	}
	for name, c := range map[string]struct {
		net   money.Fen
		claim debt.Receivable
		want  shown
	}{
		"open":                     {1000, debt.Receivable{Open: 1000}, shown{LineOwed, 0, 1000, 0}},
		"partly collected":         {1000, debt.Receivable{Open: 700}, shown{LineOwed, 300, 700, 0}},
		"collected":                {1000, debt.Receivable{}, shown{LinePaid, 1000, 0, 0}},
		"partly written off":       {1000, debt.Receivable{Open: 200, WrittenOff: 700}, shown{LineOwed, 100, 200, 700}},
		"written off":              {1000, debt.Receivable{WrittenOff: 1000}, shown{LineWrittenOff, 0, 0, 1000}},
		"refunded, not yet offset": {400, debt.Receivable{Open: 1000}, shown{LineOwed, 0, 400, 0}},
	} {
		line := Commission{LineStatus: LineOwed, Net: c.net, Paid: c.net}
		line.applyClaim(c.claim)
		assert.Equal(t, c.want, shown{line.LineStatus, line.Paid, line.Owed, line.WrittenOff}, name)
	}
}
