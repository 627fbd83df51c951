package app_test

import (
	"maps"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

func correctingBy(action correction.Action, account string, amount money.Fen) correction.CorrectionRequest {
	r := correcting(action, account)
	r.Amount = amount
	return r
}

// tradeBillPaying is a day's WeChat trade bill, with every payment changed to one amount.
func (s *service) tradeBillPaying(date, yuan string) string {
	return editBill(s.t, s.channelBill(channel.TradeBill, date), func(row billRow) []billRow {
		maps.Copy(row, billRow{"订单金额": yuan, "应结订单金额": yuan})
		return []billRow{row}
	})
}

func TestCorrectionWithTheWrongSignLeavesTheDoubledGapOpen(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, today string) {
		unpaid := s.paidInName(s.funded("buyer", 0), 20000)
		s.reconcileTomorrow()
		d, wrong := s.discrepancyOf(unpaid), correctingBy(correction.Book, "", 20000)

		preview := decode[api.CorrectionPreview](s.post(discrepancies+"/"+d.Number+"/preview", wrong.Proposal), http.StatusOK)
		require.Equal(t, correction.Effect{GapBefore: -20000, GapAfter: -40000}, preview.Effect)
		c := s.correct(d, wrong)
		require.Equal(t, preview.Effect, c.Effect)
		require.Equal(t, preview.Entries, c.Entries)
		require.Equal(t, []string{unpaid + " local_only open -40000"}, s.found(nil))
		require.Empty(t, s.breaches())

		tomorrow := clock.Date(s.Sandbox.Now())
		s.do(reconciliations+"/"+d.Reconciliation+"/rerun", nil)
		s.reconcileTomorrow()
		s.run("close")
		require.Equal(t, []string{unpaid + " local_only open -40000"}, s.found(nil))
		require.Equal(t, 1, s.reconciliation("wechat", today).Summary.Unresolved)
		require.Equal(t, 1, s.reconciliation("wechat", tomorrow).Summary.EarlierUnresolved)
		require.Zero(t, s.reconciliation("alipay", tomorrow).Summary.EarlierUnresolved)
		require.Equal(t, money.Fen(-40000), get[closing.DailyClose](s, "/v1/daily-closes/"+tomorrow).Unresolved.Amount)

		s.correct(d, correcting(correction.Book, ""))
		last := clock.Date(s.Sandbox.Now())
		s.do(reconciliations+"/"+d.Reconciliation+"/rerun", nil)
		s.reconcileTomorrow()
		require.Equal(t, []string{unpaid + " local_only corrected -40000"}, s.found(nil))
		require.Zero(t, s.balanced("wechat", last).Unmatched)
		require.Zero(t, s.reconciliation("wechat", last).Summary.EarlierUnresolved)
	})
}

func TestGapIsBookedInParts(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		first, second := s.funded("first", 0), s.funded("second", 0)
		s.paidElsewhere("wechat", "STRANGE0001", 1700)
		s.reconcileTomorrow()
		d := s.discrepancyOf("STRANGE0001")

		s.correct(d, correctingBy(correction.Book, first, 1000))
		require.Equal(t, []string{"STRANGE0001 channel_only open 700"}, s.found(nil))
		require.Error(t, discrepancy.RefuseIfBooked(t.Context(), s.DB, "STRANGE0001"), "a repeated request would book the first part again")

		s.correct(d, correcting(correction.Book, second))
		require.Equal(t, []string{"STRANGE0001 channel_only corrected 700"}, s.found(nil))
		s.has(first, 1000, 0)
		s.has(second, 700, 0)
	})
}

func TestPartThatWasBookedStaysOpenWhenTheSidesComeToAgree(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		buyer := s.funded("buyer", 0)
		number := s.paidInName(buyer, 1000)
		s.reconcileTomorrow()
		s.correct(s.discrepancyOf(number), correctingBy(correction.Book, buyer, -300))

		s.pay(number, sandbox.Paying{Late: true})
		s.reconcileTomorrow()
		require.Equal(t, []string{number + " local_only open 300"}, s.found(nil))
		steps := s.dumpTable("discrepancy_steps")
		s.run("reconcile")
		require.Equal(t, steps, s.dumpTable("discrepancy_steps"))

		s.correct(s.discrepancyOf(number), correcting(correction.Book, buyer))
		s.has(buyer, 1000, 0)
		last := clock.Date(s.Sandbox.Now())
		s.reconcileTomorrow()
		require.Empty(t, s.openDiscrepancies())
		require.Zero(t, s.balanced("wechat", last).Unmatched)
	})
}

func TestBetterBillIsComparedWithWhatWasBooked(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, today string) {
		number := s.paid(s.funded("buyer", 0), channel.WeChat, 1000).Number
		s.reconcileTomorrow()
		s.replaceTradeBill(today, s.tradeBillPaying(today, "15.00"))
		d := s.discrepancyOf(number)
		s.correct(d, correctingBy(correction.Book, "", 200))
		waiting := create[correction.Correction](s, correctionsOf(d), correcting(correction.Book, ""))

		s.replaceTradeBill(today, s.tradeBillPaying(today, "13.00"))
		require.Equal(t, money.Fen(100), s.discrepancyOf(number).Gap)
		s.as("shop").refused("amount_changed", "/v1/corrections/"+waiting.Number+"/approve", nil)

		s.replaceTradeBill(today, s.tradeBillPaying(today, "12.00"))
		s.do(reconciliations+"/"+d.Reconciliation+"/rerun", nil)
		require.Equal(t, []string{"amount_mismatch corrected"}, s.queued(number))
		require.Equal(t, correction.Lapsed, get[correction.Correction](s, "/v1/corrections/"+waiting.Number).Status)
	})
}

func TestSurplusStaysOpenUntilItHasLeftSuspense(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		buyer := s.funded("buyer", 500)
		number := s.startPayment(buyer, channel.Alipay, 1000)
		s.pay(number, sandbox.Paying{Amount: 999})
		d := s.discrepancyOf(number)

		c := s.correct(d, correctingBy(correction.Adjust, buyer, 99))
		require.Equal(t, correction.Effect{SuspenseAfter: 900}, c.Effect)
		require.Equal(t, correction.Applied, c.Status)
		require.Equal(t, []string{"amount_mismatch open"}, s.queued(number))
		s.refused("invalid_request", correctionsOf(d), correctingBy(correction.Adjust, buyer, -99))
		s.refused("exceeds_original", correctionsOf(d), correctingBy(correction.Adjust, buyer, 901))

		s.correct(d, correctingBy(correction.Adjust, buyer, 900))
		require.Equal(t, []string{"amount_mismatch corrected"}, s.queued(number))
		require.Zero(t, s.platformBalance("suspense"))
	})
}

func TestMoneyAdvancedOutOfSuspenseIsNotPaidAgainUnnoticed(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		buyer := s.funded("buyer", 0)
		s.paidElsewhere("wechat", "STRANGE0001", 1700)
		s.reconcileTomorrow()
		d := s.discrepancyOf("STRANGE0001")

		s.correct(d, correctingBy(correction.Adjust, buyer, 1700))
		require.Equal(t, []string{"STRANGE0001 channel_only open 1700"}, s.found(nil))
		twice := decode[api.CorrectionPreview](s.post(discrepancies+"/"+d.Number+"/preview", correcting(correction.Book, buyer).Proposal), http.StatusOK)
		require.Equal(t, correction.Effect{GapBefore: 1700, SuspenseAfter: -1700}, twice.Effect)

		s.correct(d, correcting(correction.Book, ""))
		require.Equal(t, []string{"STRANGE0001 channel_only corrected 1700"}, s.found(nil))
		require.Zero(t, s.platformBalance("suspense"))
	})
}

func TestRestatedGapCountsWhatCorrectionsHaveBooked(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		restate := func(gap money.Fen) []string {
			require.NoError(t, s.DB.Write(t.Context(), func(tx *db.Tx) error {
				return s.Discrepancies.Restate(t.Context(), tx, discrepancy.Discrepancy{
					Kind: discrepancy.AmountMismatch, RecordType: discrepancy.Other, Record: "bank", Gap: gap, Clearing: s.Ledger.Platform.Clearing,
				}, "They agree.")
			}))
			return s.found(nil)
		}
		require.Empty(t, restate(0))
		require.Equal(t, []string{"bank amount_mismatch open -500"}, restate(-500))
		s.correct(s.openDiscrepancies()[0], correctingBy(correction.Book, "", -100))
		require.Equal(t, []string{"bank amount_mismatch open -200"}, restate(-300))

		s.correct(s.openDiscrepancies()[0], correcting(correction.Book, ""))
		const closed = "bank amount_mismatch corrected -200"
		require.Equal(t, []string{closed}, restate(-300))
		require.ElementsMatch(t, []string{closed, "bank amount_mismatch open 300"}, restate(0))
		require.ElementsMatch(t, []string{closed, "bank amount_mismatch repaired 300"}, restate(-300))
	})
}
