package app_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/web/api"
)

func TestPaymentThatTheChannelConfirmsIsNotTakenBack(t *testing.T) {
	eachDay(t, func(_ *testing.T, s *service, today string) {
		buyer := s.funded("buyer", 0)
		number := s.paid(buyer, channel.WeChat, 8800).Number
		s.reconcileTomorrow()
		s.replaceTradeBill(today, s.tradeBillWithout(today, number))
		d := s.discrepancyOf(number)
		s.do(discrepancies+"/"+d.Number+"/query", nil)

		for _, r := range []correction.CorrectionRequest{
			correcting(correction.Reverse, ""), correcting(correction.Book, buyer), correcting(correction.Book, ""), correctingBy(correction.Adjust, buyer, -8800),
		} {
			s.refused("channel_confirmed", correctionsOf(d), r)
			s.refused("channel_confirmed", discrepancies+"/"+d.Number+"/preview", r.Proposal)
		}
		s.has(buyer, 8800, 0)
	})
}

func TestChannelIsAskedAgainAtApprovalAndSilenceIsNoPermission(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		buyer, second := s.funded("buyer", 0), s.as("shop")
		number := s.paidInName(buyer, 8800)
		s.reconcileTomorrow()
		d, request := s.discrepancyOf(number), correcting(correction.Reverse, "")
		silence := sandbox.Fault{Operation: sandbox.OpQueryPayment, Effect: sandbox.BadSignature, Times: 100}

		s.addFault(silence)
		s.fails(http.StatusServiceUnavailable, "channel_unavailable", correctionsOf(d), request)
		require.NoError(t, s.Sandbox.ClearFaults(t.Context()))
		approval := "/v1/corrections/" + create[correction.Correction](s, correctionsOf(d), request).Number + "/approve"

		s.addFault(silence)
		second.fails(http.StatusServiceUnavailable, "channel_unavailable", approval, nil)
		decode[correction.Correction](s.post(correctionsOf(d), request), http.StatusOK)
		require.NoError(t, s.Sandbox.ClearFaults(t.Context()))

		s.pay(number, sandbox.Paying{Late: true})
		second.refused("channel_confirmed", approval, nil)
		s.has(buyer, 8800, 0)
	})
}

func TestRefundAndWithdrawalThatTheChannelConfirmsAreNotGivenBack(t *testing.T) {
	eachDay(t, func(_ *testing.T, s *service, _ string) {
		s.reconcileTomorrow()
		today, buyer := s.advanceTo(11*time.Hour), s.funded("buyer", 0)
		refund := s.refundPayment(s.paid(buyer, channel.Alipay, 1000).Number, 100).Number
		withdrawal := s.withdraw(buyer, channel.Alipay, 300).Number
		s.addFault(sandbox.Fault{Operation: sandbox.OpDownloadBill, Channel: channel.Alipay, Effect: sandbox.Corrupt, Times: 100})
		s.reconcileTomorrow()
		for _, kind := range []string{"trade", "funds"} {
			s.do(reconciliations+"/"+s.reconciliation("alipay", today).Number+"/bills/"+kind+"/waive", api.Reason{Reason: "渠道已不提供"})
		}

		s.refused("channel_confirmed", correctionsOf(s.discrepancyOf(withdrawal)), correcting(correction.Reverse, ""))
		s.refused("channel_confirmed", correctionsOf(s.discrepancyOf(refund)), correcting(correction.Book, buyer))
		s.has(buyer, 600, 0)
	})
}

func TestWalletBearsAnotherAmountOnlyIfTheChannelDoesNotConfirmOurs(t *testing.T) {
	eachDay(t, func(_ *testing.T, s *service, today string) {
		buyer := s.funded("buyer", 0)
		right, short := s.paid(buyer, channel.WeChat, 1000).Number, s.paidInName(buyer, 1000)
		s.pay(short, sandbox.Paying{Amount: 900, Sending: lost})
		s.reconcileTomorrow()
		s.replaceTradeBill(today, s.tradeBillPaying(today, "9.00"))

		s.refused("channel_confirmed", correctionsOf(s.discrepancyOf(right)), correcting(correction.Book, buyer))
		s.correct(s.discrepancyOf(short), correcting(correction.Book, buyer))
		s.has(buyer, 1900, 0)
	})
}
