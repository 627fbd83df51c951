package app_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/importer"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/channel/bill"
)

func TestOtherSystemMayRefundOnlyWhatItsImportToldOf(t *testing.T) {
	eachImportedMarket(t, []mode{direct, alipayQR}, func(t *testing.T, m *market) {
		today, rows := m.advanceTo(11*time.Hour), []string{paymentTitles}
		for number, told := range map[string]string{"OTHER0001": "100", "OLD0002": "100", "OTHER0003": "0"} {
			channelNumber, paidAt := m.collectedElsewhere(number, m.mode, "", false)
			rows = append(rows, strings.Join([]string{number, channelNumber, m.merchantAccount, "buyer,100", told, paidAt, ""}, ","))
		}
		m.refundedElsewhere("OTHER0001", m.mode, "", 10000)
		m.refundedElsewhere("OLD0002", m.mode, "", 10000)
		m.imports(importer.Payments, rows...)
		m.refundedElsewhere("OTHER0003", m.mode, "", 3000)
		m.reconcileTomorrow()

		// The test plays the other system with our own client, so WeChat's refund callbacks come here too. Only the bill's findings count.
		summary := m.reconciliation(m.merchantAccount, today).Summary
		require.Equal(t, bill.Tally{Count: 2, Amount: -20000}, summary.Foreign)
		require.Equal(t, 1, summary.Differences)
		require.Equal(t, money.Fen(-3000), m.discrepancyOf("OTHER0003R1").Gap)
		require.Equal(t, money.Fen(-3000), m.balanced(m.merchantAccount, today).Unmatched)
	})
}

func TestRefundThatBearsItsPaymentsNumberIsADifferenceOfItsOwn(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		ours, strange := s.paid(s.funded("buyer", 0), channel.Alipay, 1000).Number, s.paidElsewhere("alipay", "STRANGE0001", 1000)
		s.reconcileTomorrow()
		client, err := s.Payments.Client("alipay")
		require.NoError(t, err)
		for _, number := range []string{ours, strange} {
			_, err := client.Refund(t.Context(), channel.Refund{Number: number, PaymentNumber: number, Amount: 1000, PaymentAmount: 1000})
			require.NoError(t, err)
		}
		s.reconcileTomorrow()
		require.ElementsMatch(t, []string{ours + " channel_only open -1000", "STRANGE0001 channel_only open 1000", "STRANGE0001 channel_only open -1000"}, s.found(nil))
	})
}
