package accounting_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/importer"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestOtherSystemMayRefundOnlyWhatItsImportToldOf(t *testing.T) {
	eachImportedMarket(t, []harness.PayMode{harness.WeChatDirect, harness.AlipayQR}, func(t *testing.T, m *harness.Market) {
		today := m.AdvanceTo(11 * time.Hour)
		rows := []string{paymentTitles}
		for number, told := range map[string]string{"OTHER0001": "100", "OLD0002": "100", "OTHER0003": "0"} {
			channelNumber, paidAt := collectedElsewhere(m.Service, number, m.PayMode, "", false)
			rows = append(rows, strings.Join([]string{number, channelNumber, m.MerchantAccount, "buyer,100", told, paidAt, ""}, ","))
		}
		refundedElsewhere(m.Service, "OTHER0001", m.PayMode, "", 10000)
		refundedElsewhere(m.Service, "OLD0002", m.PayMode, "", 10000)
		requireImports(m.Service, importer.Payments, rows...)
		refundedElsewhere(m.Service, "OTHER0003", m.PayMode, "", 3000)
		m.ReconcileTomorrow()

		// The test plays the other system with our own client, so WeChat's refund callbacks come here too. Only the bill's findings count.
		summary := reconciliationOf(m.Service, m.MerchantAccount, today).Summary
		require.Equal(t, bill.Tally{Count: 2, Amount: -20000}, summary.Foreign)
		require.Equal(t, 1, summary.Differences)
		require.Equal(t, money.Fen(-3000), m.DiscrepancyOf("OTHER0003R1").Gap)
		require.Equal(t, money.Fen(-3000), requireBalanced(m.Service, m.MerchantAccount, today).Unmatched)
	})
}

func TestRefundThatBearsItsPaymentsNumberIsADifferenceOfItsOwn(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		ours := s.PaidPayment(s.FundedAccount("buyer", 0), channel.Alipay, 1000).Number
		strange := paidElsewhere(s, "alipay", "STRANGE0001", 1000)
		s.ReconcileTomorrow()
		client, err := s.Payments.Client("alipay")
		require.NoError(t, err)
		for _, number := range []string{ours, strange} {
			_, err := client.Refund(t.Context(), channel.Refund{Number: number, PaymentNumber: number, Amount: 1000, PaymentAmount: 1000})
			require.NoError(t, err)
		}
		s.ReconcileTomorrow()
		require.ElementsMatch(t,
			[]string{ours + " channel_only open -1000", "STRANGE0001 channel_only open 1000", "STRANGE0001 channel_only open -1000"},
			s.AllDiscrepancies(nil),
		)
	})
}
