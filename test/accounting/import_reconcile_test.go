package accounting_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/importer"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestImportedPaymentsAndOrdersReconcile(t *testing.T) {
	eachImportedMarket(t, []harness.PayMode{harness.WeChatDirect, harness.AlipayQR}, func(t *testing.T, m *harness.Market) {
		paidOn := m.AdvanceTo(11 * time.Hour)
		topUp, paidAt := collectedElsewhere(m.Service, "OTHER0001", m.PayMode, "", false)
		unsettled, _ := collectedElsewhere(m.Service, "OTHER0002", m.PayMode, "", true)
		settled, _ := collectedElsewhere(m.Service, "OTHER0003", m.PayMode, "", false)
		m.ReconcileTomorrow()

		importedOn := clock.Date(m.Sandbox.Now())
		requireImports(m.Service, importer.Balances, balanceTitles, "a,balance,100")
		requireImports(m.Service, importer.Payments, paymentTitles, fmt.Sprintf("OTHER0001,%s,%s,a,100,0,%s,", topUp, m.MerchantAccount, paidAt))
		order := func(number, channelNumber, settled string) string {
			return fmt.Sprintf(
				"%[1]s,big,small,buyer,100,80,10,0,%s,%s,%s,%[1]s,%[5]s,,%s",
				number,
				settled,
				paidAt,
				m.MerchantAccount,
				channelNumber,
				m.Method,
			)
		}
		requireImports(m.Service, importer.Orders, orderTitles, order("OTHER0002", unsettled, "no"), order("OTHER0003", settled, "yes"))
		// This one is in the bill of the very day of its import.
		fresh := importOrder(m, "OTHER0004", 0, false)
		older := orderByReference(m.Service, "OTHER0002")
		m.ReconcileTomorrow()
		require.Empty(t, m.AllDiscrepancies(nil))

		refund := m.RefundPayment("OTHER0001", 4000)
		m.RefundOrder(older, harness.OrderRefundRequest(3000))
		m.RefundOrder(orderByReference(m.Service, "OTHER0003"), harness.OrderRefundRequest(1000))
		m.QueryPendingAfter(5 * time.Minute)
		require.Equal(t, payment.Succeeded, m.GetRefund(refund.Number).Status)
		m.SettleAndPayOut(fresh, older)
		require.Equal(t, []string{"completed 1700 2"}, m.Settlements(m.Helper))
		paidOutOn := clock.Date(m.Sandbox.Now())
		m.Advance(time.Minute)
		closeDays(m.Service)

		require.Empty(t, m.AllDiscrepancies(nil))
		for _, date := range []string{paidOn, importedOn, paidOutOn} {
			requireBalanced(m.Service, m.MerchantAccount, date)
			require.True(t, harness.Get[closing.DailyClose](m.Service, dailyCloses+date).Balanced, date)
		}
	})
}
