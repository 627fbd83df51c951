package harness

import (
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

// PaymentRequest returns a request to recharge an account through a channel.
// Its description has characters that a channel's signature must survive.
func PaymentRequest(account string, via channel.Name, amount money.Fen) payment.PaymentRequest {
	return payment.PaymentRequest{Reference: NewReference(), Account: account, Channel: via, Amount: amount, Description: "充值 🍊 a&b=c"}
}

// StartPayment creates a payment that waits for its payer, and returns its number.
func (s *Service) StartPayment(account string, via channel.Name, amount money.Fen) string {
	s.T.Helper()
	p := Create[payment.Payment](s, "/v1/payments", PaymentRequest(account, via, amount))
	require.Equal(s.T, payment.Processing, p.Status, p.LastError.String()+p.Reason.String())
	return p.Number
}

// PaidPayment recharges an account through a channel, and returns the payment after its callback.
func (s *Service) PaidPayment(account string, via channel.Name, amount money.Fen) payment.Payment {
	s.T.Helper()
	number := s.StartPayment(account, via, amount)
	require.Equal(s.T, []int{200}, s.Pay(number, sandbox.Paying{}))
	return s.GetPayment(number)
}

// GetPayment returns a payment as it is now.
func (s *Service) GetPayment(number string) payment.Payment {
	s.T.Helper()
	return Get[payment.Payment](s, "/v1/payments/"+number)
}

// StartOnBothChannels creates a payment of 800 fen for one purchase at each channel, and returns their numbers.
func (s *Service) StartOnBothChannels(buyer, purchase string) (numbers []string) {
	for _, via := range BothChannels {
		request := PaymentRequest(buyer, via, 800)
		request.Purchase = purchase
		numbers = append(numbers, Create[payment.Payment](s, "/v1/payments", request).Number)
	}
	return numbers
}

// RequireSurplusRefunded requires that a payment is a surplus (多收款) with a discrepancy of a kind,
// and follows its money from suspense back to its payer.
func (s *Service) RequireSurplusRefunded(number string, why payment.Surplus, kind string) {
	s.T.Helper()
	p := s.GetPayment(number)
	require.Equal(s.T, []string{"succeeded", string(why)}, []string{string(p.Status), string(p.Surplus)})
	s.RequireBalance(s.Ledger.Platform.Suspense, p.Paid, 0)
	require.Equal(s.T, []string{kind + " open"}, s.DiscrepanciesOf(number))
	s.Refused("exceeds_original", "/v1/payments/"+number+"/refunds", PaymentRefundRequest(1))

	s.RunJob("query-pending")
	s.Advance(time.Minute)
	require.Equal(s.T, p.Paid, s.GetPayment(number).Refunded)
	s.RequireBalance(s.Ledger.Platform.Suspense, 0, 0)
	require.Equal(s.T, []string{kind + " repaired"}, s.DiscrepanciesOf(number))
}

// PaymentRefundRequest returns a request to refund part or all of a payment.
func PaymentRefundRequest(amount money.Fen) payment.PaymentRefundRequest {
	return payment.PaymentRefundRequest{Reference: NewReference(), Amount: amount}
}

// RefundPayment creates a refund of a payment. The refund may still be processing.
func (s *Service) RefundPayment(number string, amount money.Fen) payment.Refund {
	s.T.Helper()
	return Create[payment.Refund](s, "/v1/payments/"+number+"/refunds", PaymentRefundRequest(amount))
}

// GetRefund returns a payment's refund as it is now.
func (s *Service) GetRefund(number string) payment.Refund {
	s.T.Helper()
	return Get[payment.Refund](s, "/v1/refunds/"+number)
}

// StartHeldRefund returns the number of a WeChat refund of 400 fen that stays processing until [Service.ResolveRefund].
func (s *Service) StartHeldRefund(p payment.Payment) string {
	s.T.Helper()
	s.InjectFault(sandbox.OpRefund, sandbox.Hold)
	r := s.RefundPayment(p.Number, 400)
	require.Equal(s.T, payment.Processing, r.Status)
	require.Empty(s.T, r.LastError)
	return r.Number
}

// ResolveRefund ends a held refund at the stand-in, and returns the refund's status in the service.
func (s *Service) ResolveRefund(number string, ending sandbox.RefundEnding) payment.Status {
	s.T.Helper()
	s.CallbackStatuses(s.Sandbox.ResolveRefund(s.T.Context(), number, ending))
	return s.GetRefund(number).Status
}
