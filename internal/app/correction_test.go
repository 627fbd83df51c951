package app_test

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
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

func correcting(action correction.Action, account string) correction.CorrectionRequest {
	return correction.CorrectionRequest{Reference: reference(), Proposal: correction.Proposal{Action: action, Account: account}, Reason: "核实无误"}
}

func correctionsOf(d discrepancy.Discrepancy) string {
	return discrepancies + "/" + d.Number + "/corrections"
}

func entriesOf(lines []correction.ProposedEntry) (all []string) {
	for _, l := range lines {
		all = append(all, fmt.Sprint(l.Type, " ", l.Debit-l.Credit))
	}
	return all
}

// correct proposes a correction, and has another key approve it.
func (s *service) correct(d discrepancy.Discrepancy, r correction.CorrectionRequest) correction.Correction {
	s.t.Helper()
	proposed := create[correction.Correction](s, correctionsOf(d), r)
	return decode[correction.Correction](s.as("shop", auth.Finance).post("/v1/corrections/"+proposed.Number+"/approve", nil), http.StatusOK)
}

func TestCorrectionIsSeenFirstNeedsASecondPersonAndAppliesOnce(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		buyer, second := s.funded("buyer", 0), s.sibling().as("shop")
		s.paidElsewhere("wechat", "STRANGE0001", 1700)
		s.reconcileTomorrow()
		d, request, before := s.discrepancyOf("STRANGE0001"), correcting(correction.Book, buyer), s.dump()

		preview := decode[api.CorrectionPreview](s.post(discrepancies+"/"+d.Number+"/preview", request.Proposal), http.StatusOK)
		require.Equal(t, []string{"clearing 1700", "suspense -1700", "suspense 1700", "balance -1700"}, entriesOf(preview.Entries))
		require.Equal(t, before, s.dump())

		withdrawn := create[correction.Correction](s, correctionsOf(d), correcting(correction.Book, ""))
		s.refused("wrong_status", correctionsOf(d), request)
		s.refused("wrong_status", discrepancies+"/"+d.Number+"/dismiss", api.Reason{Reason: "无"})
		s.do("/v1/corrections/"+withdrawn.Number+"/reject", api.Reason{Reason: "应记入用户"})
		second.refused("wrong_status", "/v1/corrections/"+withdrawn.Number+"/approve", nil)

		c := create[correction.Correction](s, correctionsOf(d), request)
		require.Equal(t, preview.Entries, c.Entries)
		approval := "/v1/corrections/" + c.Number + "/approve"
		s.refused("own_correction", approval, nil)
		s.as("other").fails(http.StatusNotFound, "not_found", approval, nil)
		s.has(buyer, 0, 0)

		third := s.as("shop")
		require.Equal(t, map[int]int{200: 10}, race(10, func(i int) response { return []*service{second, third}[i%2].post(approval, nil) }))
		s.has(buyer, 1700, 0)
		require.Equal(t, correction.Applied, decode[correction.Correction](s.post(correctionsOf(d), request), http.StatusOK).Status)
		s.refused("wrong_status", correctionsOf(d), correcting(correction.Book, buyer))

		tomorrow := clock.Date(s.Sandbox.Now())
		s.do(reconciliations+"/"+d.Reconciliation+"/rerun", nil)
		s.reconcileTomorrow()
		require.Equal(t, []string{"STRANGE0001 channel_only corrected 1700"}, s.found(nil))
		require.Equal(t, recon.Parts{}, s.balanced("wechat", tomorrow).Parts)
		require.Len(t, s.discrepancyOf("STRANGE0001").History, 5)
	})
}

func TestReversedPaymentGivesBackItsFeeAndGiftAndCannotBeRefunded(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		create[identity](s, "/v1/fee-rules", raw(`{"kind":"recharge",`+onePercent+`}`))
		buyer, seller := s.funded("buyer", 0), s.funded("seller", 0)
		number := s.paidInName(buyer, 1000)
		gift := moving(ledger.Gift, "", buyer, 200)
		gift.Recharge = s.payment(number).Posting
		create[ledger.Transaction](s, transactions, gift)
		s.reconcileTomorrow()
		d := s.discrepancyOf(number)

		spent := s.move(ledger.Consume, buyer, seller, 500)
		s.refused("insufficient_funds", correctionsOf(d), correcting(correction.Reverse, ""))
		create[ledger.Transaction](s, refundsOf(spent.Number), refunding(500))
		c := s.correct(d, correcting(correction.Reverse, ""))
		require.ElementsMatch(t, []string{"fee_income 10", "balance -10", "balance 1000", "clearing -1000", "balance 200", "marketing -200"}, entriesOf(c.Entries))
		s.has(buyer, 0, 0)

		s.move(ledger.Recharge, "", buyer, 5000)
		s.refused("exceeds_original", payments+"/"+number+"/refunds", givingBack(1))
	})
}

func TestSurplusIsEitherAdjustedOrRefunded(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		buyer := s.funded("buyer", 0)
		surplus := func() (string, discrepancy.Discrepancy) {
			number := s.startPayment(buyer, channel.Alipay, 1000)
			s.pay(number, sandbox.Paying{Amount: 999})
			return number, s.discrepancyOf(number)
		}
		adjusting := func(account string, amount money.Fen) correction.CorrectionRequest {
			r := correcting(correction.Adjust, account)
			r.Amount = amount
			return r
		}
		number, d := surplus()
		s.refused("not_billed", correctionsOf(d), correction.CorrectionRequest{Reference: "a", Reason: "a", Proposal: correction.Proposal{Action: correction.Book, Amount: 1}})
		s.refused("exceeds_original", correctionsOf(d), adjusting(buyer, 1000))
		for _, account := range []string{s.as("other").funded("theirs", 0), s.platformAccount("clearing:alipay"), s.Ledger.Platform.PointsMarketing, ""} {
			s.refused("unknown_account", correctionsOf(d), adjusting(account, 1))
		}
		s.correct(d, adjusting(buyer, 999))
		s.has(buyer, 999, 0)
		s.refused("exceeds_original", payments+"/"+number+"/refunds", givingBack(1))

		number, d = surplus()
		overtaken := create[correction.Correction](s, correctionsOf(d), adjusting(buyer, 999))
		s.refundPayment(number, 999)
		s.as("shop").refused("wrong_status", "/v1/corrections/"+overtaken.Number+"/approve", nil)
		require.Equal(t, correction.Lapsed, get[correction.Correction](s, "/v1/corrections/"+overtaken.Number).Status)
		require.Zero(t, s.platformBalance("suspense"))
	})
}

func TestDismissedDiscrepancyIsNotRaisedAgain(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		s.paidElsewhere("alipay", "STRANGE0001", 5)
		s.reconcileTomorrow()
		d := s.discrepancyOf("STRANGE0001")
		s.refused("invalid_request", discrepancies+"/"+d.Number+"/dismiss", api.Reason{Reason: " "})
		s.do(discrepancies+"/"+d.Number+"/query", nil)
		s.do(discrepancies+"/"+d.Number+"/dismiss", api.Reason{Reason: "测试订单"})
		s.do(reconciliations+"/"+d.Reconciliation+"/rerun", nil)

		d = s.discrepancyOf("STRANGE0001")
		require.Equal(t, []string{"dismissed", "测试订单", "The channel has it as succeeded, for ¥0.05."}, []string{string(d.Status), d.Resolution, d.History[1].Note})
	})
}
