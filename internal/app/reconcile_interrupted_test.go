package app_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/api"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/recon/daily"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

// interruptUpload has the check of a WeChat trade bill fail in its last transaction, after it has saved its lines and findings.
func (s *service) interruptUpload(date, file string) {
	s.t.Helper()
	require.NoError(s.t, s.exec("ALTER TABLE bill_postings RENAME TO out_of_reach"))
	_, err := s.Reconciler.Upload(s.t.Context(), "user:test", daily.UploadRequest{MerchantAccount: "wechat", Date: date, Kind: channel.TradeBill}, strings.NewReader(file))
	require.ErrorContains(s.t, err, "bill_postings")
	require.NoError(s.t, s.exec("ALTER TABLE out_of_reach RENAME TO bill_postings"))
}

func TestInterruptedUploadLeavesTheEarlierBillStanding(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, today string) {
		buyer := s.funded("buyer", 0)
		s.paid(buyer, channel.WeChat, 1000)
		omitted := s.paid(buyer, channel.WeChat, 2000).Number
		s.reconcileTomorrow()
		lines := s.dumpTable("bill_lines")

		s.interruptUpload(today, editBill(t, s.channelBill(channel.TradeBill, today), func(row billRow) []billRow {
			if row["商户订单号"] == omitted {
				return nil
			}
			return []billRow{row}
		}))
		s.run("reconcile")

		require.Empty(t, s.openDiscrepancies(), "one would let a payment that the bill lists be reversed")
		require.Equal(t, lines, s.dumpTable("bill_lines"))
		s.balanced("wechat", today)
	})
}

func TestInterruptedUploadLeavesAWaivedBillEmpty(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		s.reconcileTomorrow()
		today, number := clock.Date(s.Sandbox.Now()), s.paid(s.funded("buyer", 0), channel.WeChat, 1000).Number
		s.trouble(sandbox.OpDownloadBill, sandbox.Corrupt)
		s.reconcileTomorrow()
		s.do(reconciliations+"/"+s.reconciliation("wechat", today).Number+"/bills/trade/waive", api.Reason{Reason: "渠道已不提供"})

		file := s.channelBill(channel.TradeBill, today)
		s.trouble(sandbox.OpDownloadBill, sandbox.Corrupt) // for the check that follows the upload at once
		s.interruptUpload(today, file)
		s.trouble(sandbox.OpDownloadBill, sandbox.Corrupt)
		s.run("reconcile")

		require.Empty(t, s.dumpTable("bill_lines"))
		require.Contains(t, s.found(nil), number+" local_only open -1000")
	})
}
