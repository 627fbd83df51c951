package accounting_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/importer"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestImportedOrderWaitsForItsShipmentOrItsReceipt(t *testing.T) {
	eachImportedMarket(t, []harness.PayMode{harness.WeChatDirect}, func(t *testing.T, m *harness.Market) {
		client, err := m.Payments.Client("wechat")
		require.NoError(t, err)
		_, err = client.CreatePayment(t.Context(), channel.Payment{
			Number: "OLD0001", Method: channel.JSAPI, AppID: sandbox.MiniProgramID, OpenID: sandbox.OpenID("buyer", sandbox.MiniProgramID),
			Amount: 10000, Description: "脐橙", ExpiresAt: m.Sandbox.Now().Add(time.Hour), Shared: true,
		})
		require.NoError(t, err)
		m.Pay("OLD0001", sandbox.Paying{Sending: harness.LostCallback})
		paid, err := m.Sandbox.Payment(t.Context(), "OLD0001")
		require.NoError(t, err)
		m.Advance(harness.Day)

		const titles = orderTitles + ",completes,shipped_at,app_id"
		now := m.Sandbox.Now().Truncate(time.Second)
		row := func(reference, settled, rest string) string {
			return fmt.Sprintf("%s,big,small,buyer,100,80,10,0,%s,%s,%s", reference, settled, paid.PaidAt.Format(time.RFC3339), rest)
		}
		requireBadRows(m.Service, importer.Orders, []string{titles, row("bad", "yes", "wallet,,,,,after_shipping,,")}, "2: shipped_at")
		requireImports(m.Service, importer.Orders, titles,
			row("waiting", "no", "wallet,,,,,发货后,,"),
			row("shipped", "no", "wallet,,,,,after_shipping,"+now.Format(time.RFC3339)+","),
			row("mini", "no", "wechat,OLD0001,"+paid.ChannelNumber+",,jsapi,,,"+sandbox.MiniProgramID))
		require.True(t, orderByReference(m.Service, "waiting").AwaitsShipment())
		require.True(t, now.Add(10*harness.Day).Equal(orderByReference(m.Service, "shipped").DueAt))

		mini := m.Ship(orderByReference(m.Service, "mini"))
		require.True(t, m.GetPayout(mini).Unsettled)
		m.RunJob("follow-shipments")
		m.FollowShipmentsAfter(11 * harness.Day)
		require.Equal(t, order.ReportSettled, m.GetOrder(mini).ShippingReport.Status)
		require.False(t, m.GetPayout(mini).Unsettled)
	})
}
