package console_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
)

// Settlements are weekly, so a debtor with more to be paid would be clear of debt on some days of the week.
func testDemoDebtStaysOpen(t *testing.T, d demo.Demo) {
	require.Positive(t, queryOne[int](t, d, `SELECT COUNT(*) FROM debts d WHERE status = 'open'
		AND (SELECT COUNT(DISTINCT order_number) FROM commissions WHERE leader = d.debtor) = 1`))
}
