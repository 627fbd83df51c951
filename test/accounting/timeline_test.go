package accounting_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func timelineOf(s *harness.Service, name string) []report.TimelineItem {
	s.T.Helper()
	return harness.Items[report.TimelineItem](s, "/v1/timeline?q="+url.QueryEscape(name))
}

func eventsOf(moments []report.TimelineItem) (events []string) {
	for _, m := range moments {
		events = append(events, m.Event)
	}
	return events
}

func TestAnyNumberOfAnOrderLeadsToItsWholeTimeline(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatDirect}, func(t *testing.T, m *harness.Market) {
		m.AdvanceTo(11 * time.Hour)
		o, unrelated := m.Sell(), m.Sell()
		m.SettleAndPayOut(o, unrelated)
		refund := m.RefundOrder(o, harness.OrderRefundRequest(5000))
		m.ReconcileTomorrow()

		all := timelineOf(m.Service, o.Number)
		paid := m.GetPayment(o.Funding.Payment)
		rest := eventsOf(all)
		for _, event := range []string{
			"order.placed", "commission.promised", "payment.created", "callback.succeeded", "payment.succeeded", "order.paid", "transaction.order", "order.completed",
			"commission.unfrozen", "sheet.listed", "share.sent", "share.succeeded", "transaction.payout", "release.succeeded",
			"order_refund.created", "return.succeeded", "refund.succeeded", "commission.reversal", "transaction.order_refund", "bill.listed",
		} {
			i := slices.Index(rest, event)
			require.GreaterOrEqual(t, i, 0, "%s, in %v", event, eventsOf(all))
			rest = rest[i+1:]
		}
		find := func(event string) report.TimelineItem { return all[slices.Index(eventsOf(all), event)] }
		require.Equal(t, payment.Chosen, find("payment.created").Routing[0].Verdict)
		require.Len(t, find("transaction.order").Entries, 6)
		require.True(t, slices.ContainsFunc(all, func(at report.TimelineItem) bool {
			return at.Number == paid.Number && at.Fee == 60 && strings.HasPrefix(at.Detail.String(), "line 2 of the trade bill of wechat")
		}))
		require.NotContains(t, fmt.Sprint(all), unrelated.Number)

		share := m.GetPayout(o).ShareOrders[0]
		for _, name := range []string{
			o.Reference, paid.Number, paid.Reference, " " + paid.ChannelNumber, paid.Posting, share.Number, share.Receipt,
			m.CommissionOf(o, split.Helper).Number, refund.Number, refund.Reference, refund.ChannelRefund,
		} {
			require.Equal(t, all, timelineOf(m.Service, name), name)
		}
		require.Equal(t, http.StatusNotFound, m.Call(http.MethodGet, "/v1/timeline?q=nothing", nil).Status)
	})
}

func TestTimelineOfWalletMoneyShowsItsFeeAndWhatUndidIt(t *testing.T) {
	harness.EachDay(t, func(t *testing.T, s *harness.Service, _ string) {
		harness.Create[harness.Identity](s, "/v1/fee-rules", harness.Raw(`{"kind":"consume",`+harness.OnePercent+`}`))
		buyer := s.FundedAccount("buyer", 10000)
		seller := s.FundedAccount("seller", 0)
		capture := harness.Create[wallet.HoldStep](s, s.Hold(buyer, 3000)+"/capture", harness.CaptureRequest(seller, 3000))
		moments := timelineOf(s, s.RefundTransaction(capture.Number, 100).Reference)
		require.Equal(t, []string{"hold.created", "hold.capture", "transaction.consume", "transaction.refund"}, eventsOf(moments))
		require.Equal(t, money.Rate(100), moments[2].FeeBasis.RateBP)

		paidElsewhere(s, "wechat", "STRANGE0001", 5)
		s.ReconcileTomorrow()
		s.Correct(s.DiscrepancyOf("STRANGE0001"), harness.CorrectionRequest(correction.Book, ""))
		require.Equal(t,
			[]string{"discrepancy.raised", "discrepancy.proposed", "discrepancy.corrected", "transaction.correction"},
			eventsOf(timelineOf(s, "STRANGE0001")),
		)
	})
}
