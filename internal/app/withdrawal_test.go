package app_test

import (
	"bytes"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/audit"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

func (s *service) resolveTransfer(number string, ending sandbox.TransferEnding) payment.Status {
	s.t.Helper()
	s.delivered(s.Sandbox.ResolveTransfer(s.t.Context(), number, ending))
	return s.withdrawal(number).Status
}

// decide acts on a withdrawal. An approval comes from a key of its own, since nobody approves their own.
func (s *service) decide(number, verb, body string) payment.Status {
	s.t.Helper()
	if verb == "approve" {
		s = s.as("shop", auth.Finance)
	}
	return decode[payment.Withdrawal](s.post(withdrawals+"/"+number+"/"+verb, raw(body)), http.StatusOK).Status
}

func TestWithdrawalIsHeldUntilTheChannelEndsIt(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		seller := s.funded("seller", 10000)
		require.Equal(t, payment.Succeeded, s.withdraw(seller, channel.Alipay, 1000).Status)

		confirmed, ignored := s.withdraw(seller, channel.WeChat, 2000), s.withdraw(seller, channel.WeChat, 3000)
		require.Equal(t, payment.AwaitsPayee, confirmed.Status)
		require.NotEmpty(t, confirmed.Confirmation.Package)
		s.has(seller, 4000, 5000)
		s.refused("wrong_status", withdrawals+"/"+confirmed.Number+"/reject", raw(`{"reason":"too late"}`))
		s.refused("not_manual", withdrawals+"/"+confirmed.Number+"/result", raw(`{"status":"failed","evidence":"x"}`))

		require.Equal(t, payment.Succeeded, s.resolveTransfer(confirmed.Number, sandbox.TransferEnding{Sending: sandbox.Sending{Callbacks: new(3), Concurrent: true}}))
		s.advance(25 * time.Hour)
		require.Equal(t, payment.Failed, s.withdrawal(ignored.Number).Status)
		require.Equal(t, []string{"withdrawal -1000 10000 9000", "withdrawal -2000 9000 7000"}, s.statement(seller, "direction=out"))
		s.has(seller, 7000, 0)
		s.has(s.platformAccount("clearing:wechat:operation"), 2000, 0)
	})
}

func TestWithdrawalsAreRefusedBeforeMoneyIsHeld(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		seller, bonus, points := s.funded("seller", 50000), s.open("seller", ledger.Bonus), s.open("seller", ledger.Points)
		s.move(ledger.Gift, "", bonus, 1000)
		s.move(ledger.Gift, "", points, 1000)
		s.refused("bonus_restricted", withdrawals, withdrawing(bonus, channel.Alipay, 100))
		s.refused("unit_mismatch", withdrawals, withdrawing(points, channel.Alipay, 100))
		s.refused("insufficient_funds", withdrawals, withdrawing(seller, channel.Alipay, 50001))
		require.Equal(t, "amount", decode[struct{ Field string }](s.post(withdrawals, withdrawing(seller, channel.WeChat, 20001)), 422).Field)

		card := withdrawing(seller, channel.Manual, 100)
		card.Payee.Account = "6.222E+18"
		require.Equal(t, "payee.account", s.refused("invalid_request", withdrawals, card).Field)
	})
}

func TestTransferWithWronglySignedReplyStaysHeldAndIsQueried(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		seller := s.funded("seller", 10000)
		var numbers []string
		for _, via := range bothChannels {
			s.trouble(sandbox.OpTransfer, sandbox.BadSignature)
			w := s.withdraw(seller, via, 1000)
			require.Equal(t, payment.Processing, w.Status)
			numbers = append(numbers, w.Number)
		}
		s.has(seller, 8000, 2000)

		s.sweepAfter(3 * time.Minute)
		require.NotEmpty(t, s.withdrawal(numbers[0]).Confirmation, "fetched by sending the same number again")
		s.resolveTransfer(numbers[0], sandbox.TransferEnding{})
		s.has(seller, 8000, 0)
		require.Equal(t, []int{1, 1}, []int{s.movedAtChannel(numbers[0]), s.movedAtChannel(numbers[1])})
	})
}

func TestRefusalOfAResendDoesNotFailATransferThatWasMade(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		seller := s.funded("seller", 1000)
		s.trouble(sandbox.OpTransfer, sandbox.ExecuteThenDrop)
		w := s.withdraw(seller, channel.Alipay, 1000)
		s.addFault(sandbox.Fault{Operation: sandbox.OpQueryTransfer, Effect: sandbox.Error, Code: "ORDER_NOT_EXIST"})
		s.addFault(sandbox.Fault{Operation: sandbox.OpTransfer, Effect: sandbox.Error, Code: "EXCEED_LIMIT_DM_AMOUNT"})
		s.sweepAfter(3 * time.Minute)
		require.Equal(t, payment.Succeeded, s.withdrawal(w.Number).Status)
		s.has(seller, 0, 0)
	})
}

func TestTransferMadeAfterItHadFailedIsBorneBySuspense(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		seller := s.funded("seller", 1000)
		s.addFault(sandbox.Fault{Operation: sandbox.OpTransfer, Effect: sandbox.ExecuteThenError, Code: "PAYEE_NOT_EXIST"})
		s.addFault(sandbox.Fault{Operation: sandbox.OpQueryTransfer, Effect: sandbox.Error, Code: "ORDER_NOT_EXIST"})
		w := s.withdraw(seller, channel.Alipay, 1000)
		require.Equal(t, payment.Failed, w.Status)

		require.Equal(t, payment.Succeeded, s.decide(w.Number, "query", ""))
		s.has(seller, 1000, 0)
		s.has(s.Ledger.Platform.Suspense, -1000, 0)
		require.Equal(t, []string{"status_mismatch open"}, s.queued(w.Number))
	})
}

func TestWithdrawalWaitsForFundsAndBacksOff(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		seller, merchant := s.funded("seller", 1000), s.Sandbox.Credentials().Alipay.SellerID
		_, err := s.Sandbox.Withdraw(t.Context(), merchant, sandbox.BasicPurse, sandbox.OpeningBalance)
		require.NoError(t, err)
		w := s.withdraw(seller, channel.Alipay, 1000)
		require.Contains(t, w.LastError, "NOT_ENOUGH")

		require.Equal(t, 1, s.sweepAfter(5*time.Minute))
		require.Equal(t, 1, s.sweepAfter(12*time.Hour))
		require.Zero(t, s.sweepAfter(time.Hour), "at twelve hours old it waits two")
		_, err = s.Sandbox.TopUp(t.Context(), merchant, sandbox.BasicPurse, 1000)
		require.NoError(t, err)
		require.Equal(t, 1, s.sweepAfter(2*time.Hour))
		require.Equal(t, payment.Succeeded, s.withdrawal(w.Number).Status)
	})
}

func TestTransferThatWeChatMayHaveForgottenIsNotSentAgain(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		seller := s.funded("seller", 1000)
		s.trouble(sandbox.OpTransfer, sandbox.Drop)
		w := s.withdraw(seller, channel.WeChat, 1000)
		s.sweepAfter(31 * 24 * time.Hour)
		require.Zero(t, s.movedAtChannel(w.Number))
		require.Equal(t, []string{"local_only open"}, s.queued(w.Number))
		s.has(seller, 0, 1000)
	})
}

func (s *service) paymentList(number string) [][]string {
	s.t.Helper()
	answer := s.call(http.MethodGet, "/v1/payment-lists/"+number+"/file", nil)
	require.Equal(s.t, "attachment; filename="+number+".xlsx", answer.header.Get("Content-Disposition"))
	file, err := excelize.OpenReader(bytes.NewReader(answer.body))
	require.NoError(s.t, err)
	rows, err := file.GetRows("付款清单")
	require.NoError(s.t, err)
	return rows[1:]
}

func TestBankWithdrawalsAreApprovedListedOnceAndRecorded(t *testing.T) {
	each(t, func(t *testing.T, s *service) {
		seller := s.funded("seller", 1_000_000)
		paid, bounced, rejected := s.withdraw(seller, channel.Manual, 123456).Number, s.withdraw(seller, channel.Manual, 200).Number, s.withdraw(seller, channel.Manual, 300).Number
		s.refused("nothing_to_list", "/v1/payment-lists", payment.PaymentListRequest{Reference: "early"})
		s.refused("wrong_status", withdrawals+"/"+paid+"/result", raw(`{"status":"succeeded","evidence":"x"}`))
		s.refused("invalid_request", withdrawals+"/"+rejected+"/reject", nil)
		require.Equal(t, payment.Closed, s.decide(rejected, "reject", `{"reason":"户名不符"}`))
		s.refused("wrong_status", withdrawals+"/"+rejected+"/approve", nil)
		s.decide(paid, "approve", "")
		s.decide(bounced, "approve", "")
		s.clock.Advance(time.Hour)
		require.Zero(t, s.run("query-pending"))

		require.Equal(t, map[int]int{201: 1, 422: 3}, race(4, func(int) response {
			return s.post("/v1/payment-lists", payment.PaymentListRequest{Reference: reference()})
		}))
		list := items[payment.PaymentList](s, "/v1/payment-lists")[0]
		require.EqualValues(t, 123656, list.TotalAmount)
		require.Equal(t, []string{paid, "=1+1", "6222020200112233445", "工商银行", "1,234.56"}, s.paymentList(list.Number)[0][:5])
		s.refused("wrong_status", withdrawals+"/"+paid+"/reject", raw(`{"reason":"x"}`))

		for range 2 {
			require.Equal(t, payment.Succeeded, s.decide(paid, "result", `{"status":"succeeded","evidence":"回单 88"}`))
		}
		s.refused("wrong_status", withdrawals+"/"+paid+"/result", raw(`{"status":"failed","evidence":"x"}`))
		require.Len(t, s.paymentList(list.Number), 1, "what has been paid is not listed again")
		require.Equal(t, payment.Failed, s.decide(bounced, "result", `{"status":"failed","evidence":"退票"}`))

		s.has(seller, 876544, 0)
		s.has(s.Ledger.Platform.Clearing, -876544, 0)
		require.Equal(t, "回单 88", items[audit.Record](s, "/v1/audit-log?subject="+paid)[0].Reason)
	})
}

func TestOutflowThatNeverGetsThroughIsQueuedAndCanBeAbandoned(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		seller := s.funded("seller", 1000)
		p := s.paid(seller, channel.WeChat, 500)
		s.addFault(sandbox.Fault{Operation: sandbox.OpTransfer, Effect: sandbox.Error, Code: "NOBODY_HAS_SEEN_THIS_CODE", Times: 99})
		s.addFault(sandbox.Fault{Operation: sandbox.OpRefund, Effect: sandbox.Error, Code: "NOT_ENOUGH", Times: 99})
		w, abandoned, kept := s.withdraw(seller, channel.Alipay, 1000).Number, s.refundPayment(p.Number, 200).Number, s.refundPayment(p.Number, 300).Number
		why := raw(`{"reason":"渠道未受理"}`)
		s.refused("may_be_paid", withdrawals+"/"+w+"/abandon", why)
		for range 4 {
			s.sweepAfter(5 * time.Minute)
		}
		require.Equal(t, []string{"local_only open"}, s.queued(w))

		s.advance(30 * 24 * time.Hour)
		s.trouble(sandbox.OpQueryTransfer, sandbox.Drop)
		s.refused("may_be_paid", withdrawals+"/"+w+"/abandon", why)
		require.Equal(t, payment.Failed, s.decide(w, "abandon", string(why)))
		require.Equal(t, http.StatusOK, s.post("/v1/refunds/"+abandoned+"/abandon", why).status)
		require.Equal(t, []string{"local_only repaired"}, s.queued(w))
		s.has(seller, 1200, 300)

		require.NoError(t, s.Sandbox.ClearFaults(t.Context()))
		s.run("query-pending")
		s.advance(time.Minute)
		require.Equal(t, payment.Succeeded, s.refundOf(kept).Status, "WeChat remembers refunds for good")
	})
}

func TestNothingLeavesAnAccountThatWasSuspendedMeanwhile(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		seller := s.funded("seller", 1000)
		inReview, approved := s.withdraw(seller, channel.Manual, 100).Number, s.withdraw(seller, channel.Manual, 100).Number
		s.decide(approved, "approve", "")
		s.trouble(sandbox.OpTransfer, sandbox.Drop)
		unsent := s.withdraw(seller, channel.Alipay, 100).Number
		s.setStatus(seller, "suspend")

		s.as("shop", auth.Finance).refused("account_suspended", withdrawals+"/"+inReview+"/approve", nil)
		s.refused("nothing_to_list", "/v1/payment-lists", payment.PaymentListRequest{Reference: "a"})
		s.sweepAfter(5 * time.Minute)
		require.Contains(t, s.withdrawal(unsent).LastError, "suspended")

		s.setStatus(seller, "resume")
		s.sweepAfter(5 * time.Minute)
		require.Equal(t, payment.Succeeded, s.withdrawal(unsent).Status)
	})
}

func TestWeChatTransferThatIsStuckIsSentAgain(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		s.trouble(sandbox.OpTransfer, sandbox.Hold)
		w := s.withdraw(s.funded("seller", 1000), channel.WeChat, 1000)
		s.trouble(sandbox.OpTransfer, sandbox.Drop) // which only a second send can meet
		s.sweepAfter(5 * time.Minute)
		require.Empty(t, s.withdrawal(w.Number).LastError)
		s.sweepAfter(10 * time.Minute)
		require.NotEmpty(t, s.withdrawal(w.Number).LastError)
	})
}

func TestTransferThatWeChatHasForgottenIsEndedByAPerson(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 1000)
		w := s.withdraw(buyer, channel.WeChat, 300)
		s.delivered(s.Sandbox.ResolveTransfer(t.Context(), w.Number, sandbox.TransferEnding{Sending: lost}))
		result, paid := withdrawals+"/"+w.Number+"/result", payment.ManualResult{Status: payment.Succeeded, Evidence: "资金账单第 2 行"}
		s.refused("not_manual", result, paid)

		s.sweepAfter(31 * day)
		require.Equal(t, payment.AwaitsPayee, s.withdrawal(w.Number).Status)
		require.Equal(t, []string{"local_only open"}, s.queued(w.Number))
		s.do(result, paid)
		s.do(result, paid)
		s.has(buyer, 700, 0)
		require.Equal(t, []string{"local_only repaired"}, s.queued(w.Number))
	})
}
