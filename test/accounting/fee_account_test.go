package accounting_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestPlatformBearsAFeeFromAFeeAccountOnce(t *testing.T) {
	eachWeChatMode(t, func(t *testing.T, m feeMarket) {
		m.open(feeTopUp)
		o := m.Sell()
		require.EqualValues(t, 10400, m.GetPayout(o).Held)
		m.SettleAndPayOut(o)
		require.Equal(t, harness.Parts(8000, 400, 1938), m.requireSettled(feeTopUp))

		m.RefundOrder(o, harness.OrderRefundRequest(5200))
		require.Equal(t, harness.Parts(4000, 200, 969), m.requireSettled(feeTopUp))
		require.EqualValues(t, 31, m.GetPayout(o).FeeReturned)
	})
}

func TestRefundBeforeThePayoutReturnsTheFeeToTheFeeAccount(t *testing.T) {
	eachWeChatMode(t, func(t *testing.T, m feeMarket) {
		m.open(feeTopUp)
		half, whole := m.Sell(), m.Sell()
		m.RefundOrder(half, harness.OrderRefundRequest(5200))
		m.RefundOrder(whole, harness.OrderRefundRequest(10400))
		require.EqualValues(t, 5200, m.GetPayout(half).Held)
		m.SettleAndPayOut(half)
		require.Equal(t, harness.Parts(4000, 200, 969), m.requireSettled(feeTopUp))
	})
}

func TestPaymentFromBeforeTheFeeAccountKeepsItsFee(t *testing.T) {
	eachWeChatMode(t, func(t *testing.T, m feeMarket) {
		before := m.Sell()
		m.Advance(time.Minute)
		m.open(feeTopUp)
		after := m.Sell()
		require.Equal(t, channel.FromPayment, m.GetPayout(before).Funding.FeeSource)
		require.NotEqual(t, channel.FromPayment, m.GetPayout(after).Funding.FeeSource)
		m.RefundOrder(before, harness.OrderRefundRequest(10400))
		m.SettleAndPayOut(after)
		require.Equal(t, harness.Parts(8000, 400, 1938), m.requireSettled(feeTopUp))
	})
}

func TestPlatformBearsAFeeAccountsHigherFee(t *testing.T) {
	eachWeChatMode(t, func(t *testing.T, m feeMarket) {
		m.open(feeTopUp)
		chargeFees(m.Service, 100)
		o := m.Sell()
		m.ReconcileTomorrow()
		mismatch := m.DiscrepancyOf(o.Funding.Payment)
		require.EqualValues(t, "fee_mismatch", mismatch.Kind)
		m.PostOK("/v1/discrepancies/"+mismatch.Number+"/dismiss", map[string]string{"reason": "费率已调整"})
		require.EqualValues(t, 10400, m.GetPayout(o).Held)
		m.SettleAndPayOut(o)
		require.Equal(t, harness.Parts(8000, 400, 1896), m.requireSettled(feeTopUp))
	})
}

func TestImportedOrderIsHeldWholeIfAFeeAccountPaidItsFee(t *testing.T) {
	eachImportedMarket(t, []harness.PayMode{harness.WeChatDirect, harness.WeChatPartner}, func(t *testing.T, market *harness.Market) {
		m := feeMarketOf(market)
		m.openAtChannel(feeTopUp)
		m.setSince(m.Sandbox.Now().Add(-time.Minute))
		o := importOrder(market, "OLD-0001", 5000, false)
		require.EqualValues(t, 5000, m.GetPayout(o).Held)
		m.SettleAndPayOut(o)
		want := harness.Parts(4000, 500, 500)
		if m.PayMode == harness.WeChatDirect { // the supplier gets back the 30 fen that their fee account is out
			want = harness.Parts(4030, 500, 470)
		}
		require.Equal(t, want, m.ReceivedAtChannel())
		require.Empty(t, m.OpenDebts())
	})
}

func TestOwnFeeAccountIsBookedAndClosed(t *testing.T) {
	eachFeeMarket(t, harness.WeChatDirect, func(t *testing.T, m feeMarket) {
		m.openAtChannel(feeTopUp)
		since := m.Sandbox.Now().Add(-time.Minute)
		m.configure(func(own *payment.Merchant) {
			own.PlatformReceiver = nil
			own.FeeAccountSince = since
		})
		recharge := m.PaidPayment(m.FundedAccount("buyer", 0), channel.WeChat, 20000)
		m.RefundPayment(recharge.Number, 5000)
		paidElsewhere(m.Service, "wechat", "OTHER-1", 10000)
		require.EqualValues(t, 2000, m.GetPayout(m.Sell()).PlatformDue)
		m.QueryPendingAfter(2 * time.Minute)
		m.ReconcileTomorrow()

		const ours = 120 - 30 + 62
		check := m.feeCheck(m.today)
		require.Equal(t, feeTopUp-ours, check.Books)
		require.Equal(t, recon.Parts{Others: -60}, check.Parts)
		require.Equal(t, m.feeBalance(), *check.Channel)
		require.EqualValues(t, -ours, m.PlatformBalance("channel_fees"))
		require.Empty(t, openDiscrepancies(m.Service))

		bookedOn := clock.Date(m.Sandbox.Now())
		m.ReconcileTomorrow()
		m.RunJob("close")
		closed := harness.Get[closing.DailyClose](m.Service, dailyCloses+bookedOn)
		require.True(t, closed.Balanced)
		closings := map[string]money.Fen{}
		for _, line := range closed.TrialBalance {
			closings[line.Name] = line.Closing
		}
		require.Equal(t, ours-feeTopUp, closings["clearing:wechat:fees"])
	})
}

func TestFailedRefundTakesItsFeeOutOfTheFeeAccountAgain(t *testing.T) {
	eachWeChatMode(t, func(t *testing.T, m feeMarket) {
		m.open(feeTopUp)
		failRefund := func(o order.Order, wait func()) {
			m.InjectFault(sandbox.OpRefund, sandbox.Hold)
			refund := harness.Create[order.OrderRefund](m.Service, harness.OrderRefundsPath(o), harness.OrderRefundRequest(5200))
			wait()
			number := harness.Get[order.OrderRefund](m.Service, "/v1/order-refunds/"+refund.Number).ChannelRefund
			require.Equal(t, payment.Failed, m.ResolveRefund(number, sandbox.RefundEnding{Status: sandbox.Failed}))
		}
		first, second := m.Sell(), m.Sell()
		failRefund(first, func() { m.Advance(2 * time.Minute) })
		failRefund(second, m.ReconcileTomorrow)
		m.SettleAndPayOut(first, second)
		require.Equal(t, harness.Parts(16000, 800, 2*1938), m.requireSettled(feeTopUp))
		require.Empty(t, m.AllDiscrepancies(nil))
	})
}

func TestShortFeeAccountDelaysSharesAndRaisesAnAlert(t *testing.T) {
	eachWeChatMode(t, func(t *testing.T, m feeMarket) {
		m.open(100_50)
		settled, waiting := m.Sell(), m.Sell()
		m.ReconcileTomorrow()
		require.EqualValues(t, 62, m.feeCheck(m.today).FeesDue)
		m.RunJob("watch-fee-accounts")
		m.RunJob("watch-fee-accounts")
		require.Len(t, m.alerts(alert.FeeAccountLow), 1)
		require.Contains(t, m.alerts(alert.FeeAccountLow)[0], "¥99.88")

		m.SettleAndPayOut(settled, waiting)
		require.True(t, m.GetPayout(settled).Released)
		m.topUp(feeTopUp)
		m.Advance(50 * time.Minute)
		m.RunJob("payout")
		require.EqualValues(t, 10400, m.GetPayout(waiting).Held)
		require.Contains(t, m.GetPayout(waiting).ShareOrders[0].Reason.String(), "订单处理中")

		m.Advance(3 * time.Hour)
		m.RunJob("payout")
		require.Equal(t, harness.Parts(16000, 800, 2*1938), m.requireSettled(100_50+feeTopUp))
		require.Empty(t, m.AllDiscrepancies(nil))
		m.RunJob("watch-fee-accounts")
		require.Len(t, m.alerts(alert.FeeAccountLow), 1)
	})
}

func TestFeesWaitForAFeeAccountsFirstTopUp(t *testing.T) {
	eachFeeMarket(t, harness.WeChatDirect, func(t *testing.T, m feeMarket) {
		m.open(0)
		m.PaidPayment(m.FundedAccount("buyer", 0), channel.WeChat, 10000)
		m.ReconcileTomorrow()
		toppedUpOn := m.AdvanceTo(23*time.Hour + 30*time.Minute)
		m.topUp(feeTopUp)
		m.ReconcileTomorrow()
		require.EqualValues(t, 60, m.feeCheck(toppedUpOn).FeesDue)
		m.ReconcileTomorrow()
		require.Equal(t, feeTopUp-60, m.feeBalance())
		require.Equal(t, -m.feeBalance(), m.PlatformBalance("clearing:wechat:fees"))
		require.Empty(t, m.AllDiscrepancies(nil))
	})
}

func TestFeeAccountThatTheSettingsLackIsNoticedAndPutRight(t *testing.T) {
	eachWeChatMode(t, func(t *testing.T, m feeMarket) {
		m.openAtChannel(feeTopUp)
		since := m.Sandbox.Now().Add(-time.Minute)
		o := m.Sell()
		require.EqualValues(t, 10338, m.GetPayout(o).Held, "the channel holds 10400")
		m.ReconcileTomorrow()
		m.RunJob("watch-fee-accounts")
		require.Len(t, m.alerts(alert.FeeAccountSetting), 1)
		require.Contains(t, m.alerts(alert.FeeAccountSetting)[0], "fee_account_since to when it began")

		m.setSince(since)
		m.rerun(m.today)
		require.EqualValues(t, 10400, m.GetPayout(o).Held)
		require.Empty(t, openDiscrepancies(m.Service))
		m.topUp(1) // so that a bill shows the balance
		m.SettleAndPayOut(o)
		require.Equal(t, harness.Parts(8000, 400, 1938), m.requireSettled(feeTopUp+1))
	})
}

func TestFeeThatThePlatformPaidTwiceBecomesTheSuppliersDebt(t *testing.T) {
	eachFeeMarket(t, harness.WeChatPartner, func(t *testing.T, m feeMarket) {
		m.openAtChannel(feeTopUp)
		since := m.Sandbox.Now().Add(-time.Minute)
		m.SettleAndPayOut(m.Sell())
		m.ReconcileTomorrow()
		require.Equal(t, harness.Parts(8062, 400, 1938), m.ReceivedAtChannel())
		require.Equal(t, feeTopUp-62, m.feeBalance())

		m.setSince(since)
		m.rerun(m.today)
		m.RunJob("payout")
		require.Equal(t, []string{"supplier platform 62"}, m.DebtsByRole())
		require.EqualValues(t, -62, m.PlatformBalance("channel_fees"))
	})
}

func TestFeeAccountThatTheChannelLacksIsNoticedAndPutRight(t *testing.T) {
	eachWeChatMode(t, func(t *testing.T, m feeMarket) {
		m.setSince(m.Sandbox.Now().Add(-time.Minute))
		o := m.Sell()
		m.ReconcileTomorrow()
		m.RunJob("watch-fee-accounts")
		require.Len(t, m.alerts(alert.FeeAccountSetting), 1)
		require.Contains(t, m.alerts(alert.FeeAccountSetting)[0], "Remove fee_account_since")

		m.setSince(time.Time{})
		m.rerun(m.today)
		m.SettleAndPayOut(o)
		m.ReconcileTomorrow()
		require.Equal(t, harness.Parts(8000, 400, 1938), m.RequireBooksMatchChannel())
		require.EqualValues(t, -62, m.PlatformBalance("channel_fees"))
		require.Empty(t, openDiscrepancies(m.Service))
	})
}
