package app_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

// heldRefund returns a WeChat refund that stays processing until it is resolved.
func (s *service) heldRefund(p payment.Payment) string {
	s.t.Helper()
	s.trouble(sandbox.OpRefund, sandbox.Hold)
	r := s.refundPayment(p.Number, 400)
	require.Equal(s.t, payment.Processing, r.Status)
	require.Empty(s.t, r.LastError)
	return r.Number
}

func (s *service) resolveRefund(number string, ending sandbox.RefundEnding) payment.Status {
	s.t.Helper()
	s.delivered(s.Sandbox.ResolveRefund(s.t.Context(), number, ending))
	return s.refundOf(number).Status
}

func TestOneOfTwoRacingRefundsReachesTheChannel(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		for _, via := range bothChannels {
			buyer := s.funded("buyer", 1000)
			p := s.paid(buyer, via, 100)
			path := payments + "/" + p.Number + "/refunds"
			require.Equal(t, map[int]int{201: 1, 422: 1}, race(2, func(int) response { return s.post(path, givingBack(60)) }))
			s.advance(time.Minute)

			theirs, err := s.Sandbox.Payment(t.Context(), p.Number)
			require.NoError(t, err)
			require.Len(t, theirs.Refunds, 1)
			s.has(buyer, 1040, 0)
			s.refused("invalid_request", path, givingBack(0))
			s.refused("invalid_request", path, givingBack(-1))
			s.refused("not_refundable", refundsOf(p.Posting), refunding(1))
			s.refused("not_refundable", reversalsOf(p.Posting), reversing())
		}
	})
}

func TestRefundNeedsAPaidPaymentAndItsMoney(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		s.refused("wrong_status", payments+"/"+s.startPayment(buyer, channel.WeChat, 100)+"/refunds", givingBack(1))
		p := s.paid(buyer, channel.WeChat, 100)
		s.move(ledger.Consume, buyer, s.funded("seller", 0), 30)
		s.refused("insufficient_funds", payments+"/"+p.Number+"/refunds", givingBack(71))
		s.as("other").fails(http.StatusNotFound, "not_found", payments+"/"+p.Number+"/refunds", givingBack(1))
	})
}

func TestWeChatRefundEndsThreeWays(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		refund := s.heldRefund(s.paid(buyer, channel.WeChat, 1000))
		s.has(buyer, 600, 400)
		hold := items[struct{ Number string }](s, "/v1/holds?status=open")[0].Number
		s.refused("hold_managed", "/v1/holds/"+hold+"/release", releasing(0))
		require.Equal(t, payment.Succeeded, s.resolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Succeeded}))
		s.has(buyer, 600, 0)

		p := s.paid(buyer, channel.WeChat, 400)
		require.Equal(t, payment.Failed, s.resolveRefund(s.heldRefund(p), sandbox.RefundEnding{Status: sandbox.Failed}))
		s.has(buyer, 1000, 0)

		s.advance(time.Minute)
		refund = s.heldRefund(p) // the failed one has freed the cap
		require.Equal(t, payment.Abnormal, s.resolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Abnormal}))
		s.sweepAfter(24 * time.Hour)
		s.has(buyer, 600, 400)
		require.Equal(t, []string{"status_mismatch open"}, s.queued(refund))

		s.resolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Succeeded, Sending: lost})
		s.sweepAfter(6 * time.Hour)
		s.has(buyer, 600, 0)
		require.Equal(t, []string{"status_mismatch repaired"}, s.queued(refund))
	})
}

func TestAbnormalRefundThatEndsAtTheMerchantStaysQueued(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		refund := s.heldRefund(s.paid(s.funded("buyer", 0), channel.WeChat, 1000))
		s.resolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Abnormal})
		require.Equal(t, payment.Succeeded, s.resolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Succeeded, ToMerchant: true}))
		require.Equal(t, []string{"status_mismatch open"}, s.queued(refund))
	})
}

func TestCallbackSweepAndOperatorRaceOnOneRefundAfterARestart(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		refund := s.heldRefund(s.paid(buyer, channel.WeChat, 1000))
		s.advance(5 * time.Minute)
		s.restart()
		other := s.sibling()
		require.Equal(t, map[int]int{200: 6}, race(6, func(i int) response {
			switch i {
			case 0:
				return s.post("/sandbox/refunds/"+refund+"/resolve", raw(`{"status":"succeeded","callbacks":3,"concurrent":true}`))
			case 1:
				return other.post("/v1/jobs/query-pending/run", nil)
			default:
				return other.post("/v1/refunds/"+refund+"/query", nil)
			}
		}))
		require.Equal(t, []string{"recharge 1000 0 1000", "refund -400 1000 600"}, s.statement(buyer, ""))
		require.Equal(t, 1, s.movedAtChannel(refund))
	})
}

func TestRefundWithUnknownOutcomeStaysHeldAndMovesOnce(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		var refunds []string
		for _, via := range bothChannels {
			for _, effect := range []sandbox.Effect{sandbox.Drop, sandbox.ExecuteThenDrop, sandbox.ExecuteThenError, sandbox.BadSignature} {
				p := s.paid(buyer, via, 100)
				s.addFault(sandbox.Fault{Operation: sandbox.OpCallback, Effect: sandbox.Lose, Number: p.Number, Times: 9})
				s.trouble(sandbox.OpRefund, effect)
				r := s.refundPayment(p.Number, 100)
				require.Equal(t, payment.Processing, r.Status, effect)
				require.NotEmpty(t, r.LastError, effect)
				refunds = append(refunds, r.Number)
			}
		}
		s.has(buyer, 0, 800)
		s.sweepAfter(5 * time.Minute)
		s.sweepAfter(5 * time.Minute)
		s.has(buyer, 0, 0)
		for _, number := range refunds {
			require.Equal(t, 1, s.movedAtChannel(number))
		}
	})
}

func TestSecondWeChatRefundWaitsItsMinute(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		p := s.paid(buyer, channel.WeChat, 1000)
		s.refundPayment(p.Number, 100)
		require.Contains(t, s.refundPayment(p.Number, 200).LastError, "FREQUENCY_LIMITED")
		s.sweepAfter(3 * time.Minute)
		s.advance(time.Minute)
		s.has(buyer, 700, 0)
	})
}

func TestRefusedRefundFailsAndFreesItsMoney(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		p := s.paid(buyer, channel.Alipay, 1000)
		s.addFault(sandbox.Fault{Operation: sandbox.OpRefund, Effect: sandbox.Error, Code: "ACQ.TRADE_NOT_ALLOW_REFUND"})
		r := s.refundPayment(p.Number, 1000)
		require.Equal(t, payment.Failed, r.Status)
		require.Contains(t, r.Reason, "ACQ.TRADE_NOT_ALLOW_REFUND")
		s.has(buyer, 1000, 0)
	})
}

func TestAlipayRefundSurvivesItsTradesLaterNotices(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		p := s.paid(buyer, channel.Alipay, 1000)
		require.Equal(t, payment.Succeeded, s.refundPayment(p.Number, 300).Status)
		s.advance(time.Minute)
		s.delivered(s.Sandbox.Notify(t.Context(), p.Number, sandbox.Notice{Says: sandbox.Finished}))

		callbacks, err := s.Sandbox.Callbacks(t.Context(), p.Number)
		require.NoError(t, err)
		require.Len(t, callbacks, 3, "paid, refunded, finished")
		for _, callback := range callbacks {
			require.Equal(t, []int{200}, s.delivered(s.Sandbox.Resend(t.Context(), callback.ID, sandbox.Sending{})))
		}
		require.Equal(t, []string{"recharge 1000 0 1000", "refund -300 1000 700"}, s.statement(buyer, ""))

		require.Equal(t, payment.Succeeded, s.refundPayment(p.Number, 700).Status, "which Alipay sends no notice of")
		s.has(buyer, 0, 0)
	})
}

func TestGiftIsHeldWithTheRefundOfItsPayment(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer, bonus := s.funded("buyer", 0), s.open("buyer", ledger.Bonus)
		p := s.paid(buyer, channel.WeChat, 1000)
		create[ledger.Transaction](s, transactions, giving(bonus, 200, p.Posting))

		refund := s.heldRefund(p)
		s.has(bonus, 120, 80)
		s.resolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Failed})
		s.has(bonus, 200, 0)

		s.advance(time.Minute)
		refund = s.heldRefund(p)
		s.move(ledger.Consume, bonus, s.funded("seller", 0), 120)
		require.Equal(t, payment.Succeeded, s.resolveRefund(refund, sandbox.RefundEnding{Status: sandbox.Succeeded}))
		s.has(bonus, 0, 0)
		s.has(s.Ledger.Platform.Marketing, -120, 0)
		s.refused("gift_spent", payments+"/"+p.Number+"/refunds", givingBack(600))
	})
}

func TestRefundThatAlipayAcceptedCannotBeAbandoned(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		s.trouble(sandbox.OpRefund, sandbox.Hold)
		refund := s.refundPayment(s.paid(buyer, channel.Alipay, 1000).Number, 400)
		require.Equal(t, payment.Processing, refund.Status)
		s.advance(time.Hour)
		s.refused("may_be_paid", "/v1/refunds/"+refund.Number+"/abandon", raw(`{"reason":"太久"}`))
		s.has(buyer, 600, 400)
	})
}
