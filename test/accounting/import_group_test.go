package accounting_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/importer"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestAnImportedOrderIsCancelledWithItsGroup(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		importedMarket(s, harness.FromWallet)
		const titles = orderTitles + ",group"
		rest := ",big,small,buyer,100,80,10,30,false," + s.DB.Clock().Now().Format(time.RFC3339) + ",wallet,,,,,8841"
		requireImports(s, importer.Orders, titles, "first"+rest)

		c := harness.Create[order.Cancellation](s, "/v1/groups/8841/cancel", order.CancellationRequest{Reference: "failed", Reason: "未成团"})
		require.Equal(t, order.CancellationAmounts{Refunded: 7000}, c.Amounts)
		require.Equal(t, order.Refunded, orderByReference(s, "first").Status)
		requireBadRows(s, importer.Orders, []string{titles, "second" + rest}, `2: group "8841" has been cancelled by `+c.Number)
	})
}
