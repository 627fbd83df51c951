package app_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/importer"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
)

func TestImportedPaymentsAndOrdersReconcile(t *testing.T) {
	eachImportedMarket(t, []mode{direct, alipayQR}, func(t *testing.T, m *market) {
		paidOn := m.advanceTo(11 * time.Hour)
		topUp, paidAt := m.collectedElsewhere("OTHER0001", m.mode, "", false)
		unsettled, _ := m.collectedElsewhere("OTHER0002", m.mode, "", true)
		settled, _ := m.collectedElsewhere("OTHER0003", m.mode, "", false)
		m.reconcileTomorrow()

		importedOn := clock.Date(m.Sandbox.Now())
		m.imports(importer.Balances, balanceTitles, "a,balance,100")
		m.imports(importer.Payments, paymentTitles, fmt.Sprintf("OTHER0001,%s,%s,a,100,0,%s,", topUp, m.merchantAccount, paidAt))
		order := func(number, channelNumber, settled string) string {
			return fmt.Sprintf("%[1]s,big,small,buyer,100,80,10,0,%s,%s,%s,%[1]s,%[5]s,,%s", number, settled, paidAt, m.merchantAccount, channelNumber, m.method)
		}
		m.imports(importer.Orders, orderTitles, order("OTHER0002", unsettled, "no"), order("OTHER0003", settled, "yes"))
		// This one is in the bill of the very day of its import.
		fresh, older := m.importOrder("OTHER0004", 0, false), m.orderCalled("OTHER0002")
		m.reconcileTomorrow()
		require.Empty(t, m.found(nil))

		refund := m.refundPayment("OTHER0001", 4000)
		m.refundOrder(older, returning(3000))
		m.refundOrder(m.orderCalled("OTHER0003"), returning(1000))
		m.sweepAfter(5 * time.Minute)
		require.Equal(t, payment.Succeeded, m.refundOf(refund.Number).Status)
		m.paidOut(fresh, older)
		require.Equal(t, []string{"completed 1700 2"}, m.sheets(m.helper))
		paidOutOn := clock.Date(m.Sandbox.Now())
		m.advance(time.Minute)
		m.closeDays()

		require.Empty(t, m.found(nil))
		for _, date := range []string{paidOn, importedOn, paidOutOn} {
			m.balanced(m.merchantAccount, date)
			require.True(t, get[closing.DailyClose](m.service, dailyCloses+date).Balanced, date)
		}
	})
}
