package report

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
)

// Each row adds one entry to the account of a leader who has earned 10.00.
func TestWhereAnEntryCountsInALeadersIncome(t *testing.T) {
	for _, row := range []struct {
		name      string
		kind      ledger.Kind
		credit    money.Fen
		net, paid money.Fen
	}{
		{"another order", ledger.Order, 500, 1500, 0},
		{"a refund", ledger.OrderRefund, -300, 700, 0},
		{"a refund of an earlier period's order", ledger.OrderRefund, -1200, -200, 0},
		{"an adjustment", ledger.Adjustment, -100, 900, 0},
		{"a payout", ledger.Payout, -1000, 1000, 1000},
		{"money that the leader gave back", ledger.Repayment, 400, 1000, -400},
		{"a write-off", ledger.WriteOff, 400, 1000, 0},
		{"an imported order", ledger.Opening, 800, 1000, 0},
	} {
		t.Run(row.name, func(t *testing.T) {
			i := income{gross: 1000}
			i.add(row.kind, row.credit)
			assert.Equal(t, row.net, i.net())
			assert.Equal(t, row.paid, i.paid)
		})
	}
}
