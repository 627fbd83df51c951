package payments_test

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
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestWithdrawalIsHeldUntilTheChannelEndsIt(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		seller := s.FundedAccount("seller", 10000)
		require.Equal(t, payment.Succeeded, s.Withdraw(seller, channel.Alipay, 1000).Status)

		confirmed := s.Withdraw(seller, channel.WeChat, 2000)
		ignored := s.Withdraw(seller, channel.WeChat, 3000)
		require.Equal(t, payment.AwaitsPayee, confirmed.Status)
		require.NotEmpty(t, confirmed.Confirmation.Package)
		s.RequireBalance(seller, 4000, 5000)
		s.Refused("wrong_status", "/v1/withdrawals/"+confirmed.Number+"/reject", harness.Raw(`{"reason":"too late"}`))
		s.Refused("not_manual", "/v1/withdrawals/"+confirmed.Number+"/result", harness.Raw(`{"status":"failed","evidence":"x"}`))

		require.Equal(t,
			payment.Succeeded,
			s.ResolveTransfer(confirmed.Number, sandbox.TransferEnding{Sending: sandbox.Sending{Callbacks: new(3), Concurrent: true}}),
		)
		s.Advance(25 * time.Hour)
		require.Equal(t, payment.Failed, s.GetWithdrawal(ignored.Number).Status)
		require.Equal(t, []string{"withdrawal -1000 10000 9000", "withdrawal -2000 9000 7000"}, s.Statement(seller, "direction=out"))
		s.RequireBalance(seller, 7000, 0)
		s.RequireBalance(s.PlatformAccount("clearing:wechat:operation"), 2000, 0)
	})
}

func TestWithdrawalsAreRefusedBeforeMoneyIsHeld(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		seller := s.FundedAccount("seller", 50000)
		bonus := s.OpenAccount("seller", ledger.Bonus)
		points := s.OpenAccount("seller", ledger.Points)
		s.Transact(ledger.Gift, "", bonus, 1000)
		s.Transact(ledger.Gift, "", points, 1000)
		s.Refused("bonus_restricted", "/v1/withdrawals", harness.WithdrawalRequest(bonus, channel.Alipay, 100))
		s.Refused("unit_mismatch", "/v1/withdrawals", harness.WithdrawalRequest(points, channel.Alipay, 100))
		s.Refused("insufficient_funds", "/v1/withdrawals", harness.WithdrawalRequest(seller, channel.Alipay, 50001))
		require.Equal(t,
			"amount",
			harness.Decode[struct{ Field string }](s.Post("/v1/withdrawals", harness.WithdrawalRequest(seller, channel.WeChat, 20001)), 422).Field,
		)

		card := harness.WithdrawalRequest(seller, channel.Manual, 100)
		card.Payee.Account = "6.222E+18"
		require.Equal(t, "payee.account", s.Refused("invalid_request", "/v1/withdrawals", card).Field)
	})
}

func TestTransferWithWronglySignedReplyStaysHeldAndIsQueried(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		seller := s.FundedAccount("seller", 10000)
		var numbers []string
		for _, via := range harness.BothChannels {
			s.InjectFault(sandbox.OpTransfer, sandbox.BadSignature)
			w := s.Withdraw(seller, via, 1000)
			require.Equal(t, payment.Processing, w.Status)
			numbers = append(numbers, w.Number)
		}
		s.RequireBalance(seller, 8000, 2000)

		s.QueryPendingAfter(3 * time.Minute)
		require.NotEmpty(t, s.GetWithdrawal(numbers[0]).Confirmation, "fetched by sending the same number again")
		s.ResolveTransfer(numbers[0], sandbox.TransferEnding{})
		s.RequireBalance(seller, 8000, 0)
		require.Equal(t, []int{1, 1}, []int{movedAtChannel(s, numbers[0]), movedAtChannel(s, numbers[1])})
	})
}

func TestRefusalOfAResendDoesNotFailATransferThatWasMade(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		seller := s.FundedAccount("seller", 1000)
		s.InjectFault(sandbox.OpTransfer, sandbox.ExecuteThenDrop)
		w := s.Withdraw(seller, channel.Alipay, 1000)
		s.AddFault(sandbox.Fault{Operation: sandbox.OpQueryTransfer, Effect: sandbox.Error, Code: "ORDER_NOT_EXIST"})
		s.AddFault(sandbox.Fault{Operation: sandbox.OpTransfer, Effect: sandbox.Error, Code: "EXCEED_LIMIT_DM_AMOUNT"})
		s.QueryPendingAfter(3 * time.Minute)
		require.Equal(t, payment.Succeeded, s.GetWithdrawal(w.Number).Status)
		s.RequireBalance(seller, 0, 0)
	})
}

func TestTransferMadeAfterItHadFailedIsBorneBySuspense(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		seller := s.FundedAccount("seller", 1000)
		s.AddFault(sandbox.Fault{Operation: sandbox.OpTransfer, Effect: sandbox.ExecuteThenError, Code: "PAYEE_NOT_EXIST"})
		s.AddFault(sandbox.Fault{Operation: sandbox.OpQueryTransfer, Effect: sandbox.Error, Code: "ORDER_NOT_EXIST"})
		w := s.Withdraw(seller, channel.Alipay, 1000)
		require.Equal(t, payment.Failed, w.Status)

		require.Equal(t, payment.Succeeded, s.DecideWithdrawal(w.Number, "query", ""))
		s.RequireBalance(seller, 1000, 0)
		s.RequireBalance(s.Ledger.Platform.Suspense, -1000, 0)
		require.Equal(t, []string{"status_mismatch open"}, s.DiscrepanciesOf(w.Number))
	})
}

func TestWithdrawalWaitsForFundsAndBacksOff(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		seller := s.FundedAccount("seller", 1000)
		merchant := s.Sandbox.Credentials().Alipay.SellerID
		_, err := s.Sandbox.Withdraw(t.Context(), merchant, sandbox.BasicPurse, sandbox.OpeningBalance)
		require.NoError(t, err)
		w := s.Withdraw(seller, channel.Alipay, 1000)
		require.Contains(t, w.LastError.String(), "NOT_ENOUGH")

		require.Equal(t, 1, s.QueryPendingAfter(5*time.Minute))
		require.Equal(t, 1, s.QueryPendingAfter(12*time.Hour))
		require.Zero(t, s.QueryPendingAfter(time.Hour), "at twelve hours old it waits two")
		_, err = s.Sandbox.TopUp(t.Context(), merchant, sandbox.BasicPurse, 1000)
		require.NoError(t, err)
		require.Equal(t, 1, s.QueryPendingAfter(2*time.Hour))
		require.Equal(t, payment.Succeeded, s.GetWithdrawal(w.Number).Status)
	})
}

func TestTransferThatWeChatMayHaveForgottenIsNotSentAgain(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		seller := s.FundedAccount("seller", 1000)
		s.InjectFault(sandbox.OpTransfer, sandbox.Drop)
		w := s.Withdraw(seller, channel.WeChat, 1000)
		s.QueryPendingAfter(31 * 24 * time.Hour)
		require.Zero(t, movedAtChannel(s, w.Number))
		require.Equal(t, []string{"local_only open"}, s.DiscrepanciesOf(w.Number))
		s.RequireBalance(seller, 0, 1000)
	})
}

func paymentListFile(s *harness.Service, number string) [][]string {
	s.T.Helper()
	answer := s.Call(http.MethodGet, "/v1/payment-lists/"+number+"/file", nil)
	require.Equal(s.T, "attachment; filename="+number+".xlsx", answer.Header.Get("Content-Disposition"))
	file, err := excelize.OpenReader(bytes.NewReader(answer.Body))
	require.NoError(s.T, err)
	rows, err := file.GetRows("付款清单")
	require.NoError(s.T, err)
	return rows[1:]
}

func TestBankWithdrawalsAreApprovedListedOnceAndRecorded(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		seller := s.FundedAccount("seller", 1_000_000)
		paid := s.Withdraw(seller, channel.Manual, 123456).Number
		bounced := s.Withdraw(seller, channel.Manual, 200).Number
		rejected := s.Withdraw(seller, channel.Manual, 300).Number
		s.Refused("nothing_to_list", "/v1/payment-lists", payment.PaymentListRequest{Reference: "early"})
		s.Refused("wrong_status", "/v1/withdrawals/"+paid+"/result", harness.Raw(`{"status":"succeeded","evidence":"x"}`))
		s.Refused("invalid_request", "/v1/withdrawals/"+rejected+"/reject", nil)
		require.Equal(t, payment.Closed, s.DecideWithdrawal(rejected, "reject", `{"reason":"户名不符"}`))
		s.Refused("wrong_status", "/v1/withdrawals/"+rejected+"/approve", nil)
		s.DecideWithdrawal(paid, "approve", "")
		s.DecideWithdrawal(bounced, "approve", "")
		s.Clock.Advance(time.Hour)
		require.Zero(t, s.RunJob("query-pending"))

		require.Equal(t, map[int]int{201: 1, 422: 3}, harness.Race(4, func(int) harness.Response {
			return s.Post("/v1/payment-lists", payment.PaymentListRequest{Reference: harness.NewReference()})
		}))
		list := harness.Items[payment.PaymentList](s, "/v1/payment-lists")[0]
		require.EqualValues(t, 123656, list.TotalAmount)
		require.Equal(t, []string{paid, "=1+1", "6222020200112233445", "工商银行", "1,234.56"}, paymentListFile(s, list.Number)[0][:5])
		s.Refused("wrong_status", "/v1/withdrawals/"+paid+"/reject", harness.Raw(`{"reason":"x"}`))

		for range 2 {
			require.Equal(t, payment.Succeeded, s.DecideWithdrawal(paid, "result", `{"status":"succeeded","evidence":"回单 88"}`))
		}
		s.Refused("wrong_status", "/v1/withdrawals/"+paid+"/result", harness.Raw(`{"status":"failed","evidence":"x"}`))
		require.Len(t, paymentListFile(s, list.Number), 1, "what has been paid is not listed again")
		require.Equal(t, payment.Failed, s.DecideWithdrawal(bounced, "result", `{"status":"failed","evidence":"退票"}`))

		s.RequireBalance(seller, 876544, 0)
		s.RequireBalance(s.Ledger.Platform.Clearing, -876544, 0)
		require.Equal(t, "回单 88", harness.Items[audit.Record](s, "/v1/audit-log?subject="+paid)[0].Reason.String())
	})
}

func TestOutflowThatNeverGetsThroughIsQueuedAndCanBeAbandoned(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		seller := s.FundedAccount("seller", 1000)
		p := s.PaidPayment(seller, channel.WeChat, 500)
		s.AddFault(sandbox.Fault{Operation: sandbox.OpTransfer, Effect: sandbox.Error, Code: "NOBODY_HAS_SEEN_THIS_CODE", Times: 99})
		s.AddFault(sandbox.Fault{Operation: sandbox.OpRefund, Effect: sandbox.Error, Code: "NOT_ENOUGH", Times: 99})
		w := s.Withdraw(seller, channel.Alipay, 1000).Number
		abandoned := s.RefundPayment(p.Number, 200).Number
		kept := s.RefundPayment(p.Number, 300).Number
		why := harness.Raw(`{"reason":"渠道未受理"}`)
		s.Refused("may_be_paid", "/v1/withdrawals/"+w+"/abandon", why)
		for range 4 {
			s.QueryPendingAfter(5 * time.Minute)
		}
		require.Equal(t, []string{"local_only open"}, s.DiscrepanciesOf(w))

		s.Advance(30 * 24 * time.Hour)
		s.InjectFault(sandbox.OpQueryTransfer, sandbox.Drop)
		s.Refused("may_be_paid", "/v1/withdrawals/"+w+"/abandon", why)
		require.Equal(t, payment.Failed, s.DecideWithdrawal(w, "abandon", string(why)))
		require.Equal(t, http.StatusOK, s.Post("/v1/refunds/"+abandoned+"/abandon", why).Status)
		require.Equal(t, []string{"local_only repaired"}, s.DiscrepanciesOf(w))
		s.RequireBalance(seller, 1200, 300)

		require.NoError(t, s.Sandbox.ClearFaults(t.Context()))
		s.RunJob("query-pending")
		s.Advance(time.Minute)
		require.Equal(t, payment.Succeeded, s.GetRefund(kept).Status, "WeChat remembers refunds for good")
	})
}

func TestNothingLeavesAnAccountThatWasSuspendedMeanwhile(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		seller := s.FundedAccount("seller", 1000)
		inReview := s.Withdraw(seller, channel.Manual, 100).Number
		approved := s.Withdraw(seller, channel.Manual, 100).Number
		s.DecideWithdrawal(approved, "approve", "")
		s.InjectFault(sandbox.OpTransfer, sandbox.Drop)
		unsent := s.Withdraw(seller, channel.Alipay, 100).Number
		s.SetAccountStatus(seller, "suspend")

		s.As("shop", auth.Finance).Refused("account_suspended", "/v1/withdrawals/"+inReview+"/approve", nil)
		s.Refused("nothing_to_list", "/v1/payment-lists", payment.PaymentListRequest{Reference: "a"})
		s.QueryPendingAfter(5 * time.Minute)
		require.Contains(t, s.GetWithdrawal(unsent).LastError.String(), "suspended")

		s.SetAccountStatus(seller, "resume")
		s.QueryPendingAfter(5 * time.Minute)
		require.Equal(t, payment.Succeeded, s.GetWithdrawal(unsent).Status)
	})
}

func TestWeChatTransferThatIsStuckIsSentAgain(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		s.InjectFault(sandbox.OpTransfer, sandbox.Hold)
		w := s.Withdraw(s.FundedAccount("seller", 1000), channel.WeChat, 1000)
		s.InjectFault(sandbox.OpTransfer, sandbox.Drop) // which only a second send can meet
		s.QueryPendingAfter(5 * time.Minute)
		require.Empty(t, s.GetWithdrawal(w.Number).LastError.String())
		s.QueryPendingAfter(10 * time.Minute)
		require.NotEmpty(t, s.GetWithdrawal(w.Number).LastError.String())
	})
}

func TestTransferThatWeChatHasForgottenIsEndedByAPerson(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 1000)
		w := s.Withdraw(buyer, channel.WeChat, 300)
		s.CallbackStatuses(s.Sandbox.ResolveTransfer(t.Context(), w.Number, sandbox.TransferEnding{Sending: harness.LostCallback}))
		result := "/v1/withdrawals/" + w.Number + "/result"
		paid := payment.ManualResult{Status: payment.Succeeded, Evidence: "资金账单第 2 行"}
		s.Refused("not_manual", result, paid)

		s.QueryPendingAfter(31 * harness.Day)
		require.Equal(t, payment.AwaitsPayee, s.GetWithdrawal(w.Number).Status)
		require.Equal(t, []string{"local_only open"}, s.DiscrepanciesOf(w.Number))
		s.PostOK(result, paid)
		s.PostOK(result, paid)
		s.RequireBalance(buyer, 700, 0)
		require.Equal(t, []string{"local_only repaired"}, s.DiscrepanciesOf(w.Number))
	})
}
