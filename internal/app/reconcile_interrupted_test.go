package app_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

// interruptUpload has the check of a WeChat trade bill fail in its last transaction, after it has saved its lines and findings.
func (s *service) interruptUpload(date, file string) {
	s.t.Helper()
	require.NoError(s.t, s.exec("ALTER TABLE bill_postings RENAME TO out_of_reach"))
	_, err := s.Reconciler.Upload(s.t.Context(), "user:test", recon.UploadRequest{MerchantAccount: "wechat", Day: date, Kind: channel.TradeBill}, strings.NewReader(file))
	require.ErrorContains(s.t, err, "bill_postings")
	require.NoError(s.t, s.exec("ALTER TABLE out_of_reach RENAME TO bill_postings"))
}

// killUpload is interruptUpload with nothing put right afterwards, as when the process dies: the earlier file is out of reach meanwhile.
func (s *service) killUpload(date, file string) {
	s.t.Helper()
	require.NoError(s.t, s.exec(`UPDATE bills SET hash = '-' || hash WHERE hash <> ''`))
	s.interruptUpload(date, file)
	require.NoError(s.t, s.exec(`UPDATE bills SET hash = substr(hash, 2) WHERE hash <> ''`))
}

func (s *service) tradeBillWithout(date, number string) string {
	s.t.Helper()
	return editBill(s.t, s.channelBill(channel.TradeBill, date), func(row billRow) []billRow {
		if row["商户订单号"] == number {
			return nil
		}
		return []billRow{row}
	})
}

func TestInterruptedUploadLeavesTheEarlierBillStanding(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, today string) {
		buyer := s.funded("buyer", 0)
		s.paid(buyer, channel.WeChat, 1000)
		omitted := s.paid(buyer, channel.WeChat, 2000).Number
		s.reconcileTomorrow()
		lines := s.dumpTable("bill_lines")

		s.interruptUpload(today, s.tradeBillWithout(today, omitted))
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

func TestUnfinishedCheckIsNoGroundForACorrection(t *testing.T) {
	for name, checkedBefore := range map[string]bool{"first": false, "second": true} {
		t.Run(name, func(t *testing.T) {
			eachDay(t, func(t *testing.T, s *service, today string) {
				buyer := s.funded("buyer", 0)
				s.paid(buyer, channel.WeChat, 1000)
				omitted := s.paid(buyer, channel.WeChat, 2000).Number
				if s.advanceTo(billsReady); checkedBefore {
					s.run("reconcile")
				}
				s.killUpload(today, s.tradeBillWithout(today, omitted))
				s.refused("query_first", correctionsOf(s.discrepancyOf(omitted)), correcting(correction.Reverse, ""))

				s.run("reconcile")
				require.Equal(t, []string{omitted + " local_only repaired -2000"}, s.found(nil))
			})
		})
	}
}

func TestCorrectionWaitsForAnotherDaysUnfinishedCheck(t *testing.T) {
	eachDay(t, func(_ *testing.T, s *service, _ string) {
		buyer := s.funded("buyer", 0)
		unpaid := s.paidInName(buyer, 1000)
		s.reconcileTomorrow()
		tomorrow, omitted := clock.Date(s.Sandbox.Now()), s.paid(buyer, channel.WeChat, 2000).Number
		s.paid(buyer, channel.WeChat, 4000)
		s.reconcileTomorrow()
		approval := "/v1/corrections/" + create[correction.Correction](s, correctionsOf(s.discrepancyOf(unpaid)), correcting(correction.Reverse, "")).Number + "/approve"

		s.killUpload(tomorrow, s.tradeBillWithout(tomorrow, omitted))
		second := s.as("shop", auth.Finance)
		second.refused("query_first", approval, nil)
		s.run("reconcile")
		second.do(approval, nil)
		s.has(buyer, 6000, 0)
	})
}

func TestBillThatIsOnlyDueAnotherCheckHoldsUpNoCorrection(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		unpaid := s.paidInName(s.funded("buyer", 0), 1000)
		s.reconcileTomorrow()
		require.NoError(t, s.exec(`UPDATE bills SET stale = 1`)) // as a query's repair can leave one
		s.correct(s.discrepancyOf(unpaid), correcting(correction.Reverse, ""))
	})
}

func TestRecordIsMissedAgainWhenAnotherDaysBillDropsIt(t *testing.T) {
	for name, bookedAt := range map[string]time.Duration{"reported": 12 * time.Hour, "carried": 23*time.Hour + 55*time.Minute} {
		t.Run(name, func(t *testing.T) {
			eachDay(t, func(t *testing.T, s *service, today string) {
				buyer := s.funded("buyer", 0)
				s.advanceTo(bookedAt)
				number := s.paidInName(buyer, 1000)
				s.reconcileTomorrow()
				missed := func() []int {
					summary := s.reconciliation("wechat", today).Summary
					return []int{summary.Carried, summary.Unresolved}
				}
				before, tomorrow := missed(), clock.Date(s.Sandbox.Now())
				s.pay(number, sandbox.Paying{Late: true})
				s.paid(buyer, channel.WeChat, 2000)
				s.reconcileTomorrow()
				require.Equal(t, []int{0, 0}, missed())

				checkedAt := s.reconciliation("wechat", today).Bills[0].CheckedAt
				s.advance(time.Minute)
				s.do(reconciliations+"/"+s.reconciliation("wechat", tomorrow).Number+"/rerun", nil)
				require.Equal(t, checkedAt, s.reconciliation("wechat", today).Bills[0].CheckedAt, "no line was dropped")

				s.replaceTradeBill(tomorrow, s.tradeBillWithout(tomorrow, number))
				require.ElementsMatch(t, []int{0, 1}, before)
				require.Equal(t, before, missed())
			})
		})
	}
}

func TestRecordIsMissedAgainWhenOnlyAnInterruptedUploadListedIt(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		buyer := s.funded("buyer", 0)
		number := s.paidInName(buyer, 1000)
		s.reconcileTomorrow()
		tomorrow, other := clock.Date(s.Sandbox.Now()), s.paid(buyer, channel.WeChat, 1000).Number
		s.reconcileTomorrow()

		s.interruptUpload(tomorrow, strings.ReplaceAll(s.channelBill(channel.TradeBill, tomorrow), other, number))
		s.run("reconcile")
		require.Contains(t, s.found(nil), number+" local_only repaired -1000")
		require.Contains(t, s.found(nil), number+" local_only open -1000")
	})
}
