package operations_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestACancellationThatARestoreHasLostRefundsNobodyTwice(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		sold := m.Sell()
		restore := takeBackup(m.Service)
		cancel := func() (order.Cancellation, order.OrderRefund) {
			request := order.CancellationRequest{Reference: "failed", Reason: "未成团"}
			c := harness.Create[order.Cancellation](m.Service, "/v1/campaigns/"+m.Campaign+"/cancel", request)
			m.Advance(2 * time.Minute)
			refunds := harness.Items[order.OrderRefund](m.Service, harness.OrderRefundsPath(sold))
			require.Len(t, refunds, 1)
			require.Equal(t, order.Succeeded, refunds[0].Status)
			return c, refunds[0]
		}
		_, first := cancel()
		balances := channelBalances(m.Service)

		restoreBackup(m.Service, restore)
		require.Equal(t, order.Paid, m.GetOrder(sold).Status)
		c, again := cancel()
		require.Equal(t, order.CancellationCompleted, c.Status)
		require.Equal(t, first.ChannelRefund, again.ChannelRefund)
		require.Equal(t, balances, channelBalances(m.Service))
	})
}
