package payments_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestOneOfTwoRacingRefundsReachesTheChannel(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		for _, via := range harness.BothChannels {
			buyer := s.FundedAccount("buyer", 1000)
			p := s.PaidPayment(buyer, via, 100)
			path := "/v1/payments/" + p.Number + "/refunds"
			require.Equal(t,
				map[int]int{201: 1, 422: 1},
				harness.Race(2, func(int) harness.Response { return s.Post(path, harness.PaymentRefundRequest(60)) }),
			)
			s.Advance(time.Minute)

			theirs, err := s.Sandbox.Payment(t.Context(), p.Number)
			require.NoError(t, err)
			require.Len(t, theirs.Refunds, 1)
			s.RequireBalance(buyer, 1040, 0)
			s.Refused("invalid_request", path, harness.PaymentRefundRequest(0))
			s.Refused("invalid_request", path, harness.PaymentRefundRequest(-1))
			s.Refused("not_refundable", harness.RefundsPath(p.Posting), harness.RefundRequest(1))
			s.Refused("not_refundable", harness.ReversalsPath(p.Posting), harness.ReversalRequest())
		}
	})
}

func TestRefundNeedsAPaidPaymentAndItsMoney(t *testing.T) {
	harness.EachSandbox(t, func(_ *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		s.Refused("wrong_status", "/v1/payments/"+s.StartPayment(buyer, channel.WeChat, 100)+"/refunds", harness.PaymentRefundRequest(1))
		p := s.PaidPayment(buyer, channel.WeChat, 100)
		s.Transact(ledger.Consume, buyer, s.FundedAccount("seller", 0), 30)
		s.Refused("insufficient_funds", "/v1/payments/"+p.Number+"/refunds", harness.PaymentRefundRequest(71))
		s.As("other").Fails(http.StatusNotFound, "not_found", "/v1/payments/"+p.Number+"/refunds", harness.PaymentRefundRequest(1))
	})
}

func TestWeChatRefundEndsThreeWays(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		refund := s.StartHeldRefund(s.PaidPayment(buyer, channel.WeChat, 1000))
		s.RequireBalance(buyer, 600, 400)
		hold := harness.Items[struct{ Number string }](s, "/v1/holds?status=open")[0].Number
		s.Refused("hold_managed", "/v1/holds/"+hold+"/release", harness.ReleaseRequest(0))
		require.Equal(t, payment.Succeeded, s.ResolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Succeeded}))
		s.RequireBalance(buyer, 600, 0)

		p := s.PaidPayment(buyer, channel.WeChat, 400)
		require.Equal(t, payment.Failed, s.ResolveRefund(s.StartHeldRefund(p), sandbox.RefundEnding{Status: sandbox.Failed}))
		s.RequireBalance(buyer, 1000, 0)

		s.Advance(time.Minute)
		refund = s.StartHeldRefund(p) // the failed one has freed the cap
		require.Equal(t, payment.Abnormal, s.ResolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Abnormal}))
		s.QueryPendingAfter(24 * time.Hour)
		s.RequireBalance(buyer, 600, 400)
		require.Equal(t, []string{"status_mismatch open"}, s.DiscrepanciesOf(refund))

		s.ResolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Succeeded, Sending: harness.LostCallback})
		s.QueryPendingAfter(6 * time.Hour)
		s.RequireBalance(buyer, 600, 0)
		require.Equal(t, []string{"status_mismatch repaired"}, s.DiscrepanciesOf(refund))
	})
}

func TestAbnormalRefundThatEndsAtTheMerchantStaysQueued(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		refund := s.StartHeldRefund(s.PaidPayment(s.FundedAccount("buyer", 0), channel.WeChat, 1000))
		s.ResolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Abnormal})
		require.Equal(t, payment.Succeeded, s.ResolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Succeeded, ToMerchant: true}))
		require.Equal(t, []string{"status_mismatch open"}, s.DiscrepanciesOf(refund))
	})
}

func TestCallbackSweepAndOperatorRaceOnOneRefundAfterARestart(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		refund := s.StartHeldRefund(s.PaidPayment(buyer, channel.WeChat, 1000))
		s.Advance(5 * time.Minute)
		s.Restart()
		other := s.StartSibling()
		require.Equal(t, map[int]int{200: 6}, harness.Race(6, func(i int) harness.Response {
			switch i {
			case 0:
				return s.Post("/sandbox/refunds/"+refund+"/resolve", harness.Raw(`{"status":"succeeded","callbacks":3,"concurrent":true}`))
			case 1:
				return other.Post("/v1/jobs/query-pending/run", nil)
			default:
				return other.Post("/v1/refunds/"+refund+"/query", nil)
			}
		}))
		require.Equal(t, []string{"recharge 1000 0 1000", "refund -400 1000 600"}, s.Statement(buyer, ""))
		require.Equal(t, 1, movedAtChannel(s, refund))
	})
}

func TestRefundWithUnknownOutcomeStaysHeldAndMovesOnce(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		var refunds []string
		for _, via := range harness.BothChannels {
			for _, effect := range []sandbox.Effect{sandbox.Drop, sandbox.ExecuteThenDrop, sandbox.ExecuteThenError, sandbox.BadSignature} {
				p := s.PaidPayment(buyer, via, 100)
				s.AddFault(sandbox.Fault{Operation: sandbox.OpCallback, Effect: sandbox.Lose, Number: p.Number, Times: 9})
				s.InjectFault(sandbox.OpRefund, effect)
				r := s.RefundPayment(p.Number, 100)
				require.Equal(t, payment.Processing, r.Status, effect)
				require.NotEmpty(t, r.LastError, effect)
				refunds = append(refunds, r.Number)
			}
		}
		s.RequireBalance(buyer, 0, 800)
		s.QueryPendingAfter(5 * time.Minute)
		s.QueryPendingAfter(5 * time.Minute)
		s.RequireBalance(buyer, 0, 0)
		for _, number := range refunds {
			require.Equal(t, 1, movedAtChannel(s, number))
		}
	})
}

func TestSecondWeChatRefundWaitsItsMinute(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		p := s.PaidPayment(buyer, channel.WeChat, 1000)
		s.RefundPayment(p.Number, 100)
		require.Contains(t, s.RefundPayment(p.Number, 200).LastError.String(), "FREQUENCY_LIMITED")
		s.QueryPendingAfter(3 * time.Minute)
		s.Advance(time.Minute)
		s.RequireBalance(buyer, 700, 0)
	})
}

func TestRefusedRefundFailsAndFreesItsMoney(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		p := s.PaidPayment(buyer, channel.Alipay, 1000)
		s.AddFault(sandbox.Fault{Operation: sandbox.OpRefund, Effect: sandbox.Error, Code: "ACQ.TRADE_NOT_ALLOW_REFUND"})
		r := s.RefundPayment(p.Number, 1000)
		require.Equal(t, payment.Failed, r.Status)
		require.Contains(t, r.Reason.String(), "ACQ.TRADE_NOT_ALLOW_REFUND")
		s.RequireBalance(buyer, 1000, 0)
	})
}

func TestAlipayRefundSurvivesItsTradesLaterCallbacks(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		p := s.PaidPayment(buyer, channel.Alipay, 1000)
		require.Equal(t, payment.Succeeded, s.RefundPayment(p.Number, 300).Status)
		s.Advance(time.Minute)
		s.CallbackStatuses(s.Sandbox.Notify(t.Context(), p.Number, sandbox.Notice{Says: sandbox.Finished}))

		callbacks, err := s.Sandbox.Callbacks(t.Context(), p.Number)
		require.NoError(t, err)
		require.Len(t, callbacks, 3, "paid, refunded, finished")
		for _, callback := range callbacks {
			require.Equal(t, []int{200}, s.CallbackStatuses(s.Sandbox.Resend(t.Context(), callback.ID, sandbox.Sending{})))
		}
		require.Equal(t, []string{"recharge 1000 0 1000", "refund -300 1000 700"}, s.Statement(buyer, ""))

		require.Equal(t, payment.Succeeded, s.RefundPayment(p.Number, 700).Status, "which Alipay sends no callback for")
		s.RequireBalance(buyer, 0, 0)
	})
}

func TestGiftIsHeldWithTheRefundOfItsPayment(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		bonus := s.OpenAccount("buyer", ledger.Bonus)
		p := s.PaidPayment(buyer, channel.WeChat, 1000)
		harness.Create[ledger.Transaction](s, "/v1/transactions", harness.GiftRequest(bonus, 200, p.Posting))

		refund := s.StartHeldRefund(p)
		s.RequireBalance(bonus, 120, 80)
		s.ResolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Failed})
		s.RequireBalance(bonus, 200, 0)

		s.Advance(time.Minute)
		refund = s.StartHeldRefund(p)
		s.Transact(ledger.Consume, bonus, s.FundedAccount("seller", 0), 120)
		require.Equal(t, payment.Succeeded, s.ResolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Succeeded}))
		s.RequireBalance(bonus, 0, 0)
		s.RequireBalance(s.Ledger.Platform.Marketing, -120, 0)
		s.Refused("gift_spent", "/v1/payments/"+p.Number+"/refunds", harness.PaymentRefundRequest(600))
	})
}

func TestRefundThatAlipayAcceptedCannotBeAbandoned(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		s.InjectFault(sandbox.OpRefund, sandbox.Hold)
		refund := s.RefundPayment(s.PaidPayment(buyer, channel.Alipay, 1000).Number, 400)
		require.Equal(t, payment.Processing, refund.Status)
		s.Advance(time.Hour)
		s.Refused("may_be_paid", "/v1/refunds/"+refund.Number+"/abandon", harness.Raw(`{"reason":"太久"}`))
		s.RequireBalance(buyer, 600, 400)
	})
}
