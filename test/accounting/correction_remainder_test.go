package accounting_test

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
	"github.com/zhangfang-ledger/zhangfang/internal/base/reason"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func correctingBy(action correction.Action, account string, amount money.Fen) correction.CorrectionRequest {
	r := harness.CorrectionRequest(action, account)
	r.Amount = amount
	return r
}

// tradeBillPaying is a day's WeChat trade bill, with every payment changed to one amount.
func tradeBillPaying(s *harness.Service, date, yuan string) string {
	return editBill(s.T, channelBill(s, channel.TradeBill, date), func(row billRow) []billRow {
		maps.Copy(row, billRow{"订单金额": yuan, "应结订单金额": yuan})
		return []billRow{row}
	})
}

func TestCorrectionWithTheWrongSignLeavesTheDoubledGapOpen(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, today string) {
		unpaid := paidOnlyHere(s, s.FundedAccount("buyer", 0), 20000)
		s.ReconcileTomorrow()
		d := s.DiscrepancyOf(unpaid)
		wrong := correctingBy(correction.Book, "", 20000)

		preview := harness.Decode[api.CorrectionPreview](s.Post("/v1/discrepancies/"+d.Number+"/preview", wrong.Proposal), http.StatusOK)
		require.Equal(t, correction.Effect{GapBefore: -20000, GapAfter: -40000}, preview.Effect)
		c := s.Correct(d, wrong)
		require.Equal(t, preview.Effect, c.Effect)
		require.Equal(t, preview.Entries, c.Entries)
		require.Equal(t, []string{unpaid + " local_only open -40000"}, s.AllDiscrepancies(nil))
		require.Empty(t, s.Breaches())

		tomorrow := clock.Date(s.Sandbox.Now())
		s.PostOK("/v1/reconciliations/"+d.Reconciliation+"/rerun", nil)
		s.ReconcileTomorrow()
		s.RunJob("close")
		require.Equal(t, []string{unpaid + " local_only open -40000"}, s.AllDiscrepancies(nil))
		require.Equal(t, 1, reconciliationOf(s, "wechat", today).Summary.Unresolved)
		require.Equal(t, 1, reconciliationOf(s, "wechat", tomorrow).Summary.EarlierUnresolved)
		require.Zero(t, reconciliationOf(s, "alipay", tomorrow).Summary.EarlierUnresolved)
		require.Equal(t, money.Fen(-40000), harness.Get[closing.DailyClose](s, "/v1/daily-closes/"+tomorrow).Unresolved.Amount)

		s.Correct(d, harness.CorrectionRequest(correction.Book, ""))
		last := clock.Date(s.Sandbox.Now())
		s.PostOK("/v1/reconciliations/"+d.Reconciliation+"/rerun", nil)
		s.ReconcileTomorrow()
		require.Equal(t, []string{unpaid + " local_only corrected -40000"}, s.AllDiscrepancies(nil))
		require.Zero(t, requireBalanced(s, "wechat", last).Unmatched)
		require.Zero(t, reconciliationOf(s, "wechat", last).Summary.EarlierUnresolved)
	})
}

func TestGapIsBookedInParts(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		first := s.FundedAccount("first", 0)
		second := s.FundedAccount("second", 0)
		paidElsewhere(s, "wechat", "STRANGE0001", 1700)
		s.ReconcileTomorrow()
		d := s.DiscrepancyOf("STRANGE0001")

		s.Correct(d, correctingBy(correction.Book, first, 1000))
		require.Equal(t, []string{"STRANGE0001 channel_only open 700"}, s.AllDiscrepancies(nil))
		require.Error(t, discrepancy.RefuseIfBooked(t.Context(), s.DB, "STRANGE0001"), "a repeated request would book the first part again")

		s.Correct(d, harness.CorrectionRequest(correction.Book, second))
		require.Equal(t, []string{"STRANGE0001 channel_only corrected 700"}, s.AllDiscrepancies(nil))
		s.RequireBalance(first, 1000, 0)
		s.RequireBalance(second, 700, 0)
	})
}

func TestPartThatWasBookedStaysOpenWhenTheSidesComeToAgree(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		buyer := s.FundedAccount("buyer", 0)
		number := paidOnlyHere(s, buyer, 1000)
		s.ReconcileTomorrow()
		s.Correct(s.DiscrepancyOf(number), correctingBy(correction.Book, buyer, -300))

		s.Pay(number, sandbox.Paying{Late: true})
		s.ReconcileTomorrow()
		require.Equal(t, []string{number + " local_only open 300"}, s.AllDiscrepancies(nil))
		steps := s.DumpTable("discrepancy_steps")
		s.RunJob("reconcile")
		require.Equal(t, steps, s.DumpTable("discrepancy_steps"))

		s.Correct(s.DiscrepancyOf(number), harness.CorrectionRequest(correction.Book, buyer))
		s.RequireBalance(buyer, 1000, 0)
		last := clock.Date(s.Sandbox.Now())
		s.ReconcileTomorrow()
		require.Empty(t, openDiscrepancies(s))
		require.Zero(t, requireBalanced(s, "wechat", last).Unmatched)
	})
}

func TestBetterBillIsComparedWithWhatWasBooked(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, today string) {
		number := s.PaidPayment(s.FundedAccount("buyer", 0), channel.WeChat, 1000).Number
		s.ReconcileTomorrow()
		replaceTradeBill(s, today, tradeBillPaying(s, today, "15.00"))
		d := s.DiscrepancyOf(number)
		s.Correct(d, correctingBy(correction.Book, "", 200))
		waiting := harness.Create[correction.Correction](s, harness.CorrectionsPath(d), harness.CorrectionRequest(correction.Book, ""))

		replaceTradeBill(s, today, tradeBillPaying(s, today, "13.00"))
		require.Equal(t, money.Fen(100), s.DiscrepancyOf(number).Gap)
		s.As("shop").Refused("amount_changed", "/v1/corrections/"+waiting.Number+"/approve", nil)

		replaceTradeBill(s, today, tradeBillPaying(s, today, "12.00"))
		s.PostOK("/v1/reconciliations/"+d.Reconciliation+"/rerun", nil)
		require.Equal(t, []string{"amount_mismatch corrected"}, s.DiscrepanciesOf(number))
		require.Equal(t, correction.Lapsed, harness.Get[correction.Correction](s, "/v1/corrections/"+waiting.Number).Status)
	})
}

func TestSurplusStaysOpenUntilItHasLeftSuspense(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		buyer := s.FundedAccount("buyer", 500)
		number := s.StartPayment(buyer, channel.Alipay, 1000)
		s.Pay(number, sandbox.Paying{Amount: 999})
		d := s.DiscrepancyOf(number)

		c := s.Correct(d, correctingBy(correction.Adjust, buyer, 99))
		require.Equal(t, correction.Effect{SuspenseAfter: 900}, c.Effect)
		require.Equal(t, correction.Applied, c.Status)
		require.Equal(t, []string{"amount_mismatch open"}, s.DiscrepanciesOf(number))
		s.Refused("invalid_request", harness.CorrectionsPath(d), correctingBy(correction.Adjust, buyer, -99))
		s.Refused("exceeds_original", harness.CorrectionsPath(d), correctingBy(correction.Adjust, buyer, 901))

		s.Correct(d, correctingBy(correction.Adjust, buyer, 900))
		require.Equal(t, []string{"amount_mismatch corrected"}, s.DiscrepanciesOf(number))
		require.Zero(t, s.PlatformBalance("suspense"))
	})
}

func TestMoneyAdvancedOutOfSuspenseIsNotPaidAgainUnnoticed(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		buyer := s.FundedAccount("buyer", 0)
		paidElsewhere(s, "wechat", "STRANGE0001", 1700)
		s.ReconcileTomorrow()
		d := s.DiscrepancyOf("STRANGE0001")

		s.Correct(d, correctingBy(correction.Adjust, buyer, 1700))
		require.Equal(t, []string{"STRANGE0001 channel_only open 1700"}, s.AllDiscrepancies(nil))
		twice := harness.Decode[api.CorrectionPreview](
			s.Post("/v1/discrepancies/"+d.Number+"/preview", harness.CorrectionRequest(correction.Book, buyer).Proposal),
			http.StatusOK,
		)
		require.Equal(t, correction.Effect{GapBefore: 1700, SuspenseAfter: -1700}, twice.Effect)

		s.Correct(d, harness.CorrectionRequest(correction.Book, ""))
		require.Equal(t, []string{"STRANGE0001 channel_only corrected 1700"}, s.AllDiscrepancies(nil))
		require.Zero(t, s.PlatformBalance("suspense"))
	})
}

func TestRestatedGapCountsWhatCorrectionsHaveBooked(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		restate := func(gap money.Fen) []string {
			require.NoError(t, s.DB.Write(t.Context(), func(tx *db.Tx) error {
				return s.Discrepancies.Restate(t.Context(), tx, discrepancy.Discrepancy{
					Kind: discrepancy.AmountMismatch, RecordType: discrepancy.Other, Record: "bank", Gap: gap, Clearing: s.Ledger.Platform.Clearing,
				}, reason.Text("They agree."))
			}))
			return s.AllDiscrepancies(nil)
		}
		require.Empty(t, restate(0))
		require.Equal(t, []string{"bank amount_mismatch open -500"}, restate(-500))
		s.Correct(openDiscrepancies(s)[0], correctingBy(correction.Book, "", -100))
		require.Equal(t, []string{"bank amount_mismatch open -200"}, restate(-300))

		s.Correct(openDiscrepancies(s)[0], harness.CorrectionRequest(correction.Book, ""))
		const closed = "bank amount_mismatch corrected -200"
		require.Equal(t, []string{closed}, restate(-300))
		require.ElementsMatch(t, []string{closed, "bank amount_mismatch open 300"}, restate(0))
		require.ElementsMatch(t, []string{closed, "bank amount_mismatch repaired 300"}, restate(-300))
	})
}
