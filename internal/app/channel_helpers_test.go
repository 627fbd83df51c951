package app_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db/dbtest"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
)

const (
	payments    = "/v1/payments"
	withdrawals = "/v1/withdrawals"
)

var bothChannels = []channel.Name{channel.WeChat, channel.Alipay}

// eachSandbox is each, with the stand-in channels.
func eachSandbox(t *testing.T, test func(t *testing.T, s *service)) {
	t.Helper()
	dbtest.Each(t, func(t *testing.T, location string) {
		s := start(t, app.Options{Database: location, Sandbox: true, NoTimetable: true})
		test(t, s)
		require.Empty(t, s.breaches())
	})
}

func paying(account string, via channel.Name, amount money.Fen) payment.PaymentRequest {
	return payment.PaymentRequest{Reference: reference(), Account: account, Channel: via, Amount: amount, Description: "充值 🍊 a&b=c"}
}

func (s *service) startPayment(account string, via channel.Name, amount money.Fen) string {
	s.t.Helper()
	p := create[payment.Payment](s, payments, paying(account, via, amount))
	require.Equal(s.t, payment.Processing, p.Status, p.LastError+p.Reason)
	return p.Number
}

var lost = sandbox.Sending{Callbacks: new(0)}

// pay plays the payer, and returns the statuses with which the callbacks were answered.
func (s *service) pay(number string, how sandbox.Paying) []int {
	s.t.Helper()
	return s.delivered(s.Sandbox.Pay(s.t.Context(), number, how))
}

func (s *service) delivered(deliveries []sandbox.Delivery, err error) (statuses []int) {
	s.t.Helper()
	require.NoError(s.t, err)
	for _, d := range deliveries {
		if d.Accepted {
			d.Status = http.StatusOK // WeChat's is 204
		}
		statuses = append(statuses, d.Status)
	}
	return statuses
}

// paid returns a payment that has succeeded.
func (s *service) paid(account string, via channel.Name, amount money.Fen) payment.Payment {
	s.t.Helper()
	number := s.startPayment(account, via, amount)
	require.Equal(s.t, []int{200}, s.pay(number, sandbox.Paying{}))
	return s.payment(number)
}

func (s *service) payment(number string) payment.Payment {
	s.t.Helper()
	return get[payment.Payment](s, payments+"/"+number)
}

func givingBack(amount money.Fen) payment.PaymentRefundRequest {
	return payment.PaymentRefundRequest{Reference: reference(), Amount: amount}
}

func (s *service) refundPayment(number string, amount money.Fen) payment.Refund {
	s.t.Helper()
	return create[payment.Refund](s, payments+"/"+number+"/refunds", givingBack(amount))
}

func (s *service) refundOf(number string) payment.Refund {
	s.t.Helper()
	return get[payment.Refund](s, "/v1/refunds/"+number)
}

var payees = map[channel.Name]channel.Payee{
	channel.WeChat: {Account: "oUpF8uMuAJO_M2pxb1Q9zNjWeS6o", Name: "收款人"},
	channel.Alipay: {Account: "2088000000000042"},
	channel.Manual: {Account: "6222020200112233445", Name: "=1+1", Bank: "工商银行"},
}

func withdrawing(account string, via channel.Name, amount money.Fen) payment.WithdrawalRequest {
	return payment.WithdrawalRequest{Reference: reference(), Account: account, Channel: via, Amount: amount, Payee: payees[via]}
}

func (s *service) withdraw(account string, via channel.Name, amount money.Fen) payment.Withdrawal {
	s.t.Helper()
	return create[payment.Withdrawal](s, withdrawals, withdrawing(account, via, amount))
}

func (s *service) withdrawal(number string) payment.Withdrawal {
	s.t.Helper()
	return get[payment.Withdrawal](s, withdrawals+"/"+number)
}

func (s *service) trouble(operation sandbox.Operation, effect sandbox.Effect) {
	s.t.Helper()
	s.addFault(sandbox.Fault{Operation: operation, Effect: effect})
}

func (s *service) addFault(f sandbox.Fault) {
	s.t.Helper()
	_, err := s.Sandbox.AddFault(s.t.Context(), f)
	require.NoError(s.t, err)
}

func (s *service) advance(by time.Duration) {
	s.t.Helper()
	_, err := s.Sandbox.Advance(s.t.Context(), by)
	require.NoError(s.t, err)
}

// sweepAfter lets time pass and then runs query-pending.
func (s *service) sweepAfter(by time.Duration) int {
	s.t.Helper()
	s.advance(by)
	return s.run("query-pending")
}

// movedAtChannel says how often the stand-in moved money under a number.
func (s *service) movedAtChannel(number string) int {
	s.t.Helper()
	movements, err := s.Sandbox.Movements(s.t.Context(), number)
	require.NoError(s.t, err)
	return movements.Count
}

// queued returns a record's discrepancies as "kind status".
func (s *service) queued(record string) (all []string) {
	s.t.Helper()
	for _, d := range items[discrepancy.Discrepancy](s, "/v1/discrepancies?record="+record) {
		all = append(all, string(d.Kind)+" "+string(d.Status))
	}
	return all
}

func (s *service) platformAccount(reference string) string {
	s.t.Helper()
	return items[ledger.Account](s, "/v1/platform-accounts?reference="+reference)[0].Number
}
