package payments_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestPurchasePaidThroughBothChannelsIsCreditedOnceAndRefundedOnce(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		numbers := s.StartOnBothChannels(buyer, "cart-1")
		require.Equal(t, map[int]int{200: 2}, harness.Race(2, func(i int) harness.Response { return s.Post("/sandbox/payments/"+numbers[i]+"/pay", nil) }))
		extra := numbers[0]
		if s.GetPayment(extra).Surplus == "" {
			extra = numbers[1]
		}
		s.RequireSurplusRefunded(extra, payment.AlreadyPaid, "duplicate")
		s.RequireBalance(buyer, 800, 0)

		again := harness.PaymentRequest(buyer, channel.WeChat, 800)
		again.Purchase = "cart-1"
		s.Refused("already_paid", "/v1/payments", again)
	})
}

func TestOtherPaymentsOfAPaidPurchaseAreClosed(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		numbers := s.StartOnBothChannels(s.FundedAccount("buyer", 0), "cart-1")
		s.Pay(numbers[1], sandbox.Paying{})
		s.QueryPendingAfter(3 * time.Minute)
		require.Equal(t, payment.Closed, s.GetPayment(numbers[0]).Status)
	})
}

func TestSuccessForAClosedPaymentIsBookedAndRefunded(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		for _, via := range harness.BothChannels {
			number := s.StartPayment(buyer, via, 500)
			s.QueryPendingAfter(31 * time.Minute)
			require.Equal(t, payment.Closed, s.GetPayment(number).Status)
			require.Equal(t, []int{200}, s.Pay(number, sandbox.Paying{Late: true}))
			s.RequireSurplusRefunded(number, payment.Late, "status_mismatch")
		}
		s.RequireBalance(buyer, 0, 0)
	})
}

func TestCodeThatCannotBeClosedAtAlipayIsWatchedUntilItExpires(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		number := s.StartPayment(s.FundedAccount("buyer", 0), channel.Alipay, 500)
		require.Equal(t, payment.Closed, harness.Decode[payment.Payment](s.Post("/v1/payments/"+number+"/close", nil), http.StatusOK).Status)
		s.Pay(number, sandbox.Paying{Sending: harness.LostCallback})
		s.QueryPendingAfter(30 * time.Minute)
		require.Equal(t, payment.Late, s.GetPayment(number).Surplus)
	})
}

func TestMoneyForASuspendedWalletIsCreditedAndForAClosedOneRefunded(t *testing.T) {
	harness.EachSandbox(t, func(_ *testing.T, s *harness.Service) {
		suspended := s.FundedAccount("buyer", 0)
		closed := s.FundedAccount("buyer", 0)
		first := s.StartPayment(suspended, channel.WeChat, 500)
		second := s.StartOnBothChannels(closed, "cart-1")[0]
		s.SetAccountStatus(suspended, "suspend")
		s.SetAccountStatus(closed, "close")
		s.Pay(first, sandbox.Paying{})
		s.Pay(second, sandbox.Paying{})
		s.RequireBalance(suspended, 500, 0)
		s.RequireSurplusRefunded(second, payment.AccountClosed, "status_mismatch")
		s.StartOnBothChannels(s.FundedAccount("buyer", 0), "cart-1") // which is still unpaid
	})
}

func TestWrongAmountWaitsInSuspenseForAPerson(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		number := s.StartPayment(buyer, channel.Alipay, 500)
		require.Equal(t, []int{200}, s.Pay(number, sandbox.Paying{Amount: 1}))
		require.Zero(t, s.QueryPendingAfter(time.Hour))
		s.RequireBalance(buyer, 0, 0)
		s.RequireBalance(s.Ledger.Platform.Suspense, 1, 0)
		require.Equal(t, []string{"amount_mismatch open"}, s.DiscrepanciesOf(number))

		s.Refused("exceeds_original", "/v1/payments/"+number+"/refunds", harness.PaymentRefundRequest(500))
		s.RefundPayment(number, 1)
		require.Equal(t, []string{"amount_mismatch repaired"}, s.DiscrepanciesOf(number))
	})
}

func TestCouponDoesNotChangeWhatIsCredited(t *testing.T) {
	harness.EachSandbox(t, func(_ *testing.T, s *harness.Service) {
		buyer := s.FundedAccount("buyer", 0)
		for _, via := range harness.BothChannels {
			s.Pay(s.StartPayment(buyer, via, 500), sandbox.Paying{Coupon: 100})
		}
		s.RequireBalance(buyer, 1000, 0)
	})
}

func TestPaymentThatWeDoNotKnowIsAcknowledgedAndQueuedOnce(t *testing.T) {
	harness.EachSandbox(t, func(t *testing.T, s *harness.Service) {
		client, err := s.Payments.Client("wechat")
		require.NoError(t, err)
		_, err = client.CreatePayment(t.Context(), channel.Payment{
			Number:      "ELSEWHERE1",
			Method:      channel.QR,
			Amount:      700,
			Description: "x",
			ExpiresAt:   s.Sandbox.Now().Add(time.Hour),
		})
		require.NoError(t, err)
		require.Equal(t, []int{200, 200}, s.Pay("ELSEWHERE1", sandbox.Paying{Sending: sandbox.Sending{Callbacks: new(2)}}))
		require.Equal(t, []string{"channel_only open"}, s.DiscrepanciesOf("ELSEWHERE1"))
	})
}
