package app_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

// refundedAsSurplus follows a payment's money from suspense back to its payer.
func (s *service) refundedAsSurplus(number string, why payment.Surplus, kind string) {
	s.t.Helper()
	p := s.payment(number)
	require.Equal(s.t, []string{"succeeded", string(why)}, []string{string(p.Status), string(p.Surplus)})
	s.has(s.Ledger.Platform.Suspense, p.Paid, 0)
	require.Equal(s.t, []string{kind + " open"}, s.queued(number))
	s.refused("exceeds_original", payments+"/"+number+"/refunds", givingBack(1))

	s.run("query-pending")
	s.advance(time.Minute)
	require.Equal(s.t, p.Paid, s.payment(number).Refunded)
	s.has(s.Ledger.Platform.Suspense, 0, 0)
	require.Equal(s.t, []string{kind + " repaired"}, s.queued(number))
}

func (s *service) bothWays(buyer, purchase string) (numbers []string) {
	for _, via := range bothChannels {
		request := paying(buyer, via, 800)
		request.Purchase = purchase
		numbers = append(numbers, create[payment.Payment](s, payments, request).Number)
	}
	return numbers
}

func TestPurchasePaidThroughBothChannelsIsCreditedOnceAndRefundedOnce(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		numbers := s.bothWays(buyer, "cart-1")
		require.Equal(t, map[int]int{200: 2}, race(2, func(i int) response { return s.post("/sandbox/payments/"+numbers[i]+"/pay", nil) }))
		extra := numbers[0]
		if s.payment(extra).Surplus == "" {
			extra = numbers[1]
		}
		s.refundedAsSurplus(extra, payment.AlreadyPaid, "duplicate")
		s.has(buyer, 800, 0)

		again := paying(buyer, channel.WeChat, 800)
		again.Purchase = "cart-1"
		s.refused("already_paid", payments, again)
	})
}

func TestOtherPaymentsOfAPaidPurchaseAreClosed(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		numbers := s.bothWays(s.funded("buyer", 0), "cart-1")
		s.pay(numbers[1], sandbox.Paying{})
		s.sweepAfter(3 * time.Minute)
		require.Equal(t, payment.Closed, s.payment(numbers[0]).Status)
	})
}

func TestSuccessForAClosedPaymentIsBookedAndRefunded(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		for _, via := range bothChannels {
			number := s.startPayment(buyer, via, 500)
			s.sweepAfter(31 * time.Minute)
			require.Equal(t, payment.Closed, s.payment(number).Status)
			require.Equal(t, []int{200}, s.pay(number, sandbox.Paying{Late: true}))
			s.refundedAsSurplus(number, payment.Late, "status_mismatch")
		}
		s.has(buyer, 0, 0)
	})
}

func TestCodeThatCannotBeClosedAtAlipayIsWatchedUntilItExpires(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		number := s.startPayment(s.funded("buyer", 0), channel.Alipay, 500)
		require.Equal(t, payment.Closed, decode[payment.Payment](s.post(payments+"/"+number+"/close", nil), http.StatusOK).Status)
		s.pay(number, sandbox.Paying{Sending: lost})
		s.sweepAfter(30 * time.Minute)
		require.Equal(t, payment.Late, s.payment(number).Surplus)
	})
}

func TestMoneyForASuspendedWalletIsCreditedAndForAClosedOneRefunded(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, s *service) {
		suspended, closed := s.funded("buyer", 0), s.funded("buyer", 0)
		first, second := s.startPayment(suspended, channel.WeChat, 500), s.bothWays(closed, "cart-1")[0]
		s.setStatus(suspended, "suspend")
		s.setStatus(closed, "close")
		s.pay(first, sandbox.Paying{})
		s.pay(second, sandbox.Paying{})
		s.has(suspended, 500, 0)
		s.refundedAsSurplus(second, payment.AccountClosed, "status_mismatch")
		s.bothWays(s.funded("buyer", 0), "cart-1") // which is still unpaid
	})
}

func TestWrongAmountWaitsInSuspenseForAPerson(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		number := s.startPayment(buyer, channel.Alipay, 500)
		require.Equal(t, []int{200}, s.pay(number, sandbox.Paying{Amount: 1}))
		require.Zero(t, s.sweepAfter(time.Hour))
		s.has(buyer, 0, 0)
		s.has(s.Ledger.Platform.Suspense, 1, 0)
		require.Equal(t, []string{"amount_mismatch open"}, s.queued(number))

		s.refused("exceeds_original", payments+"/"+number+"/refunds", givingBack(500))
		s.refundPayment(number, 1)
		require.Equal(t, []string{"amount_mismatch repaired"}, s.queued(number))
	})
}

func TestCouponDoesNotChangeWhatIsCredited(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, s *service) {
		buyer := s.funded("buyer", 0)
		for _, via := range bothChannels {
			s.pay(s.startPayment(buyer, via, 500), sandbox.Paying{Coupon: 100})
		}
		s.has(buyer, 1000, 0)
	})
}

func TestPaymentThatWeDoNotKnowIsAcknowledgedAndQueuedOnce(t *testing.T) {
	eachSandbox(t, func(t *testing.T, s *service) {
		client, err := s.Payments.Client("wechat")
		require.NoError(t, err)
		_, err = client.CreatePayment(t.Context(), channel.Payment{Number: "ELSEWHERE1", Method: channel.QR, Amount: 700, Description: "x", ExpiresAt: s.Sandbox.Now().Add(time.Hour)})
		require.NoError(t, err)
		require.Equal(t, []int{200, 200}, s.pay("ELSEWHERE1", sandbox.Paying{Sending: sandbox.Sending{Callbacks: new(2)}}))
		require.Equal(t, []string{"channel_only open"}, s.queued("ELSEWHERE1"))
	})
}
