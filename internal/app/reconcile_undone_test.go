package app_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
)

// stalledRefund returns a refund of 500 that WeChat has accepted and is sitting on.
func (s *service) stalledRefund(paymentNumber string) string {
	s.t.Helper()
	s.trouble(sandbox.OpRefund, sandbox.Hold)
	return s.refundPayment(paymentNumber, 500).Number
}

func (s *service) failRefund(number string) {
	s.t.Helper()
	s.delivered(s.Sandbox.ResolveRefund(s.t.Context(), number, sandbox.RefundEnding{Status: sandbox.Failed}))
}

func TestRefundsThatFailBeforeTheirBillIsCutAreNoDifference(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, today string) {
		buyer := s.funded("buyer", 0)
		s.failRefund(s.stalledRefund(s.paid(buyer, channel.WeChat, 1000).Number))
		overnight := s.stalledRefund(s.paid(buyer, channel.WeChat, 1000).Number)
		tomorrow := s.advanceTo(time.Hour)
		s.failRefund(overnight)

		// The trade bill fails once, so the fund-flow bill is checked before it.
		s.advanceTo(billsReady)
		s.addFault(sandbox.Fault{Operation: sandbox.OpDownloadBill, Effect: sandbox.Corrupt, Channel: channel.WeChat, Number: today})
		s.run("reconcile")
		require.Equal(t, recon.Waiting, s.reconciliation("wechat", today).Status)
		s.run("reconcile")
		require.EqualValues(t, -497, s.balanced("wechat", today).Unmatched)
		s.reconcileTomorrow()
		require.Zero(t, s.balanced("wechat", tomorrow).Unmatched)
		require.Empty(t, s.found(nil))
	})
}

func TestSubMerchantIsChargedAgainWhenItsRefundFailsAfterTheBill(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		request := paying(s.funded("buyer", 0), channel.WeChat, 1000)
		request.SubMerchant = s.Sandbox.Credentials().WeChatPlatform.SubMerchants[0]
		number := create[payment.Payment](s, payments, request).Number
		s.pay(number, sandbox.Paying{})
		refund := s.stalledRefund(number)
		s.reconcileTomorrow()
		require.EqualValues(t, -3, s.platformBalance("channel_fees"))
		s.failRefund(refund)
		s.reconcileTomorrow()
		require.EqualValues(t, -6, s.platformBalance("channel_fees"))
		require.Empty(t, s.found(nil))
	})
}

func TestFeeOfAnOrdersPaymentThatTurnsOutUnwantedIsBooked(t *testing.T) {
	for name, paid := range map[string]money.Fen{"late": 10000, "wrong amount": 9000} {
		t.Run(name, func(t *testing.T) {
			eachDay(t, func(t *testing.T, s *service, today string) {
				m := s.market(direct, s.addLeader(direct))
				o := create[order.Order](s, orders, m.ordering(1))
				number := create[payment.Payment](s, payments, m.payingFor(o)).Number
				s.do(orders+"/"+o.Number+"/cancel", nil)
				s.pay(number, sandbox.Paying{Sending: lost, Amount: paid, Late: true})
				s.reconcileTomorrow()
				require.NotEmpty(t, s.payment(number).Surplus)
				require.Equal(t, -paid*60/10000, s.platformBalance("channel_fees"))
				require.Zero(t, s.balanced("wechat", today).Orders)
			})
		})
	}
}

func TestShareWhoseAnswerComesAfterItsBillIsMatchedThen(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		m := s.market(direct, s.addLeader(direct))
		s.onSheet(m.sell())
		s.trouble(sandbox.OpShare, sandbox.ExecuteThenDrop)
		s.addFault(sandbox.Fault{Operation: sandbox.OpQueryShare, Effect: sandbox.Drop, Times: 100})
		s.run("payout")
		s.reconcileTomorrow()
		require.Len(t, items[discrepancy.Discrepancy](s, discrepancies+"?status=open&kind=channel_only"), 1)

		require.NoError(t, s.Sandbox.ClearFaults(t.Context()))
		s.run("payout")
		s.reconcileTomorrow()
		require.Empty(t, items[discrepancy.Discrepancy](s, discrepancies+"?status=open"))
	})
}

func TestSharesThatAlipayTookBackForARefundThatFailedLeaveNothingOpen(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		o := s.market(alipayQR, s.addLeader(alipayQR)).sell()
		s.paidOut(o)
		s.trouble(sandbox.OpRefund, sandbox.Hold)
		s.failRefund(create[order.OrderRefund](s, refundsOfOrder(o), returning(4000)).ChannelRefund)
		s.sweepAfter(time.Hour)
		s.refundOrder(o, returning(4000))
		s.reconcileTomorrow()
		require.Empty(t, items[discrepancy.Discrepancy](s, discrepancies+"?status=open"))
		require.Len(t, items[discrepancy.Discrepancy](s, discrepancies+"?status=dismissed"), 4)
	})
}
