package accounting_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func entriesOf(lines []correction.ProposedEntry) (all []string) {
	for _, l := range lines {
		all = append(all, fmt.Sprint(l.Type, " ", l.Debit-l.Credit))
	}
	return all
}

func TestCorrectionIsSeenFirstNeedsASecondPersonAndAppliesOnce(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		buyer := s.FundedAccount("buyer", 0)
		second := s.StartSibling().As("shop")
		paidElsewhere(s, "wechat", "STRANGE0001", 1700)
		s.ReconcileTomorrow()
		d := s.DiscrepancyOf("STRANGE0001")
		request := harness.CorrectionRequest(correction.Book, buyer)
		before := s.Dump()

		preview := harness.Decode[api.CorrectionPreview](s.Post("/v1/discrepancies/"+d.Number+"/preview", request.Proposal), http.StatusOK)
		require.Equal(t, []string{"clearing 1700", "suspense -1700", "suspense 1700", "balance -1700"}, entriesOf(preview.Entries))
		require.Equal(t, before, s.Dump())

		withdrawn := harness.Create[correction.Correction](s, harness.CorrectionsPath(d), harness.CorrectionRequest(correction.Book, ""))
		s.Refused("wrong_status", harness.CorrectionsPath(d), request)
		s.Refused("wrong_status", "/v1/discrepancies/"+d.Number+"/dismiss", api.Reason{Reason: "无"})
		s.PostOK("/v1/corrections/"+withdrawn.Number+"/reject", api.Reason{Reason: "应记入用户"})
		second.Refused("wrong_status", "/v1/corrections/"+withdrawn.Number+"/approve", nil)

		c := harness.Create[correction.Correction](s, harness.CorrectionsPath(d), request)
		require.Equal(t, preview.Entries, c.Entries)
		approval := "/v1/corrections/" + c.Number + "/approve"
		s.Refused("own_correction", approval, nil)
		s.As("other").Fails(http.StatusNotFound, "not_found", approval, nil)
		s.RequireBalance(buyer, 0, 0)

		third := s.As("shop")
		require.Equal(t,
			map[int]int{200: 10},
			harness.Race(10, func(i int) harness.Response { return []*harness.Service{second, third}[i%2].Post(approval, nil) }),
		)
		s.RequireBalance(buyer, 1700, 0)
		require.Equal(t, correction.Applied, harness.Decode[correction.Correction](s.Post(harness.CorrectionsPath(d), request), http.StatusOK).Status)
		s.Refused("wrong_status", harness.CorrectionsPath(d), harness.CorrectionRequest(correction.Book, buyer))

		tomorrow := clock.Date(s.Sandbox.Now())
		s.PostOK("/v1/reconciliations/"+d.Reconciliation+"/rerun", nil)
		s.ReconcileTomorrow()
		require.Equal(t, []string{"STRANGE0001 channel_only corrected 1700"}, s.AllDiscrepancies(nil))
		require.Equal(t, recon.Parts{}, requireBalanced(s, "wechat", tomorrow).Parts)
		require.Len(t, s.DiscrepancyOf("STRANGE0001").History, 5)
	})
}

func TestReversedPaymentGivesBackItsFeeAndGiftAndCannotBeRefunded(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		harness.Create[harness.Identity](s, "/v1/fee-rules", harness.Raw(`{"kind":"recharge",`+harness.OnePercent+`}`))
		buyer := s.FundedAccount("buyer", 0)
		seller := s.FundedAccount("seller", 0)
		number := paidOnlyHere(s, buyer, 1000)
		gift := harness.TransactionRequest(ledger.Gift, "", buyer, 200)
		gift.Recharge = s.GetPayment(number).Posting
		harness.Create[ledger.Transaction](s, "/v1/transactions", gift)
		s.ReconcileTomorrow()
		d := s.DiscrepancyOf(number)

		spent := s.Transact(ledger.Consume, buyer, seller, 500)
		s.Refused("insufficient_funds", harness.CorrectionsPath(d), harness.CorrectionRequest(correction.Reverse, ""))
		harness.Create[ledger.Transaction](s, harness.RefundsPath(spent.Number), harness.RefundRequest(500))
		c := s.Correct(d, harness.CorrectionRequest(correction.Reverse, ""))
		require.ElementsMatch(t,
			[]string{"fee_income 10", "balance -10", "balance 1000", "clearing -1000", "balance 200", "marketing -200"},
			entriesOf(c.Entries),
		)
		s.RequireBalance(buyer, 0, 0)

		s.Transact(ledger.Recharge, "", buyer, 5000)
		s.Refused("exceeds_original", "/v1/payments/"+number+"/refunds", harness.PaymentRefundRequest(1))
	})
}

func TestSurplusIsEitherAdjustedOrRefunded(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		buyer := s.FundedAccount("buyer", 0)
		surplus := func() (string, discrepancy.Discrepancy) {
			number := s.StartPayment(buyer, channel.Alipay, 1000)
			s.Pay(number, sandbox.Paying{Amount: 999})
			return number, s.DiscrepancyOf(number)
		}
		adjusting := func(account string, amount money.Fen) correction.CorrectionRequest {
			r := harness.CorrectionRequest(correction.Adjust, account)
			r.Amount = amount
			return r
		}
		number, d := surplus()
		s.Refused("not_billed", harness.CorrectionsPath(d), correction.CorrectionRequest{
			Reference: "a",
			Reason:    "a",
			Proposal:  correction.Proposal{Action: correction.Book, Amount: 1},
		})
		s.Refused("exceeds_original", harness.CorrectionsPath(d), adjusting(buyer, 1000))
		for _, account := range []string{s.As("other").FundedAccount("theirs", 0), s.PlatformAccount("clearing:alipay"), s.Ledger.Platform.PointsMarketing, ""} {
			s.Refused("unknown_account", harness.CorrectionsPath(d), adjusting(account, 1))
		}
		s.Correct(d, adjusting(buyer, 999))
		s.RequireBalance(buyer, 999, 0)
		s.Refused("exceeds_original", "/v1/payments/"+number+"/refunds", harness.PaymentRefundRequest(1))

		number, d = surplus()
		overtaken := harness.Create[correction.Correction](s, harness.CorrectionsPath(d), adjusting(buyer, 999))
		s.RefundPayment(number, 999)
		s.As("shop").Refused("wrong_status", "/v1/corrections/"+overtaken.Number+"/approve", nil)
		require.Equal(t, correction.Lapsed, harness.Get[correction.Correction](s, "/v1/corrections/"+overtaken.Number).Status)
		require.Zero(t, s.PlatformBalance("suspense"))
	})
}

func TestDismissedDiscrepancyIsNotRaisedAgain(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		paidElsewhere(s, "alipay", "STRANGE0001", 5)
		s.ReconcileTomorrow()
		d := s.DiscrepancyOf("STRANGE0001")
		s.Refused("invalid_request", "/v1/discrepancies/"+d.Number+"/dismiss", api.Reason{Reason: " "})
		s.PostOK("/v1/discrepancies/"+d.Number+"/query", nil)
		s.PostOK("/v1/discrepancies/"+d.Number+"/dismiss", api.Reason{Reason: "测试订单"})
		s.PostOK("/v1/reconciliations/"+d.Reconciliation+"/rerun", nil)

		d = s.DiscrepancyOf("STRANGE0001")
		require.Equal(t,
			[]string{"dismissed", "测试订单", "The channel has it as succeeded, for ¥0.05."},
			[]string{string(d.Status), d.Resolution.String(), d.History[1].Note.String()},
		)
	})
}
