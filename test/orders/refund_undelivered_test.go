package orders_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/event"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// undeliveredByEvent returns what each event of a record has said did not reach the buyer.
func undeliveredByEvent(s *harness.Service, number string) map[event.Type]money.Fen {
	said := map[event.Type]money.Fen{}
	for _, e := range s.FeedPage("limit=1000").Items {
		var record struct {
			Number      string
			Undelivered money.Fen
		}
		require.NoError(s.T, json.Unmarshal(e.Data, &record))
		if record.Number == number {
			said[e.Type] = record.Undelivered
		}
	}
	return said
}

func TestAbnormalOrderRefundGoesToACardOrToTheSubMerchant(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		m.ChangeSandboxRules(func(r *sandbox.Rules) { r.WechatRefusesUnknownFields = true })
		refund := m.AbnormalOrderRefund(m.Sell())
		request := harness.RedirectionToCard()
		d := harness.Create[payment.Redirection](m.Service, "/v1/order-refunds/"+refund.Number+"/redirections", request)
		require.Equal(t, payment.RedirectionProcessing, d.Status, d.ChannelMessage)
		again := harness.Decode[payment.Redirection](m.Post("/v1/refunds/"+refund.ChannelRefund+"/redirections", request), http.StatusOK)
		require.Equal(t, d.Number, again.Number)
		queried := harness.Decode[payment.Redirection](m.Post("/v1/redirections/"+d.Number+"/query", nil), http.StatusOK)
		require.Equal(t, payment.RedirectionSucceeded, queried.Status)
		require.Len(t, harness.Items[payment.Redirection](m.Service, "/v1/redirections?refund="+refund.Number), 1)
		refund = getOrderRefund(m.Service, refund)
		require.Equal(t, order.Succeeded, refund.Status)
		require.Zero(t, refund.Undelivered)

		o := m.Sell()
		refund = m.AbnormalOrderRefund(o)
		harness.Create[payment.Redirection](m.Service, "/v1/order-refunds/"+refund.Number+"/redirections", harness.RedirectionToMerchant())
		m.Advance(time.Minute)
		require.Equal(t, o.Total, undeliveredByEvent(m.Service, refund.ChannelRefund)["refund.succeeded"])
		require.Equal(t, o.Total, undeliveredByEvent(m.Service, refund.Number)["order_refund.succeeded"])
		require.Equal(t, o.Total, undeliveredByEvent(m.Service, o.Number)["order.refunded"])
		require.Equal(t, o.Total, harness.Get[order.Order](m.Service, "/v1/orders/"+o.Number).Undelivered)
		require.Equal(t, o.Funding.SubMerchant, m.GetRefund(refund.ChannelRefund).HeldBy)

		owed := m.DiscrepancyOf(refund.ChannelRefund)
		require.Contains(t, owed.Cause.String(), "sub-merchant "+o.Funding.SubMerchant)
		require.Contains(t, owed.CauseZh, o.Funding.SubMerchant)
		m.PostOK("/v1/discrepancies/"+owed.Number+"/query", nil)
		require.Equal(t, []string{"status_mismatch open"}, m.DiscrepanciesOf(refund.ChannelRefund))
		m.PostOK("/v1/discrepancies/"+owed.Number+"/dismiss", harness.Raw(`{"reason":"团长已转账给买家，回单 7"}`))
		require.Equal(t, []string{"status_mismatch dismissed"}, m.DiscrepanciesOf(refund.ChannelRefund))
	})
}

func TestClosedWalletsPartOfARefundIsAdjustedOutOfSuspense(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		closed := m.FundedAccount("buyer", 600)
		request := m.OrderRequest(1)
		request.Account = closed
		request.AccountAmount = 600
		o := m.PayByChannel(harness.Create[order.Order](m.Service, "/v1/orders", request))
		m.SetAccountStatus(closed, "close")
		refund := m.RefundOrder(o, harness.OrderRefundRequest(o.Total))
		require.EqualValues(t, 600, undeliveredByEvent(m.Service, refund.Number)["order_refund.succeeded"])
		require.EqualValues(t, 600, m.PlatformBalance("suspense"))
		d := m.DiscrepancyOf(refund.Number)
		require.EqualValues(t, 600, d.Owed)

		reopened := m.FundedAccount("buyer-again", 0)
		payOut := func(amount money.Fen) money.Fen {
			adjustment := harness.CorrectionRequest(correction.Adjust, reopened)
			adjustment.Amount = amount
			return m.Correct(d, adjustment).SuspenseAfter
		}
		require.EqualValues(t, 200, payOut(400))
		require.Equal(t, []string{"status_mismatch open"}, m.DiscrepanciesOf(refund.Number))
		require.Zero(t, payOut(200))
		require.Equal(t, []string{"status_mismatch corrected"}, m.DiscrepanciesOf(refund.Number))
		require.Zero(t, m.PlatformBalance("suspense"))
		m.RequireBalance(reopened, 600, 0)
	})
}
