package app_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/report"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/payment"
	"github.com/zhangfang-ledger/zhangfang/internal/funds/wallet"
)

func (s *service) timeline(name string) []report.Moment {
	s.t.Helper()
	return items[report.Moment](s, "/v1/timeline?q="+url.QueryEscape(name))
}

func eventsOf(moments []report.Moment) (events []string) {
	for _, m := range moments {
		events = append(events, m.Event)
	}
	return events
}

func TestAnyNumberOfAnOrderLeadsToItsWholeTimeline(t *testing.T) {
	eachMode(t, []mode{direct}, func(t *testing.T, m *market) {
		m.advanceTo(11 * time.Hour)
		o, unrelated := m.sell(), m.sell()
		m.paidOut(o, unrelated)
		refund := m.refundOrder(o, returning(5000))
		m.reconcileTomorrow()

		all, paid := m.timeline(o.Number), m.payment(o.Funding.Payment)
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
		find := func(event string) report.Moment { return all[slices.Index(eventsOf(all), event)] }
		require.Equal(t, payment.Chosen, find("payment.created").Routing[0].Verdict)
		require.Len(t, find("transaction.order").Entries, 6)
		require.True(t, slices.ContainsFunc(all, func(at report.Moment) bool {
			return at.Number == paid.Number && at.Fee == 60 && strings.HasPrefix(at.Detail, "line 2 of the trade bill of wechat")
		}))
		require.NotContains(t, fmt.Sprint(all), unrelated.Number)

		share := m.payout(o).Sent[0]
		for _, name := range []string{
			o.Reference, paid.Number, paid.Reference, " " + paid.ChannelNumber, paid.Posting, share.Number, share.Receipt,
			m.commissionOf(o, split.Helper).Number, refund.Number, refund.Reference, refund.ChannelRefund,
		} {
			require.Equal(t, all, m.timeline(name), name)
		}
		require.Equal(t, http.StatusNotFound, m.call(http.MethodGet, "/v1/timeline?q=nothing", nil).status)
	})
}

func TestTimelineOfWalletMoneyShowsItsFeeAndWhatUndidIt(t *testing.T) {
	eachDay(t, func(t *testing.T, s *service, _ string) {
		create[identity](s, "/v1/fee-rules", raw(`{"kind":"consume",`+onePercent+`}`))
		buyer, seller := s.funded("buyer", 10000), s.funded("seller", 0)
		capture := create[wallet.HoldStep](s, s.hold(buyer, 3000)+"/capture", capturing(seller, 3000))
		moments := s.timeline(s.refund(capture.Number, 100).Reference)
		require.Equal(t, []string{"hold.created", "hold.capture", "transaction.consume", "transaction.refund"}, eventsOf(moments))
		require.Equal(t, money.Rate(100), moments[2].FeeBasis.RateBP)

		s.paidElsewhere("wechat", "STRANGE0001", 5)
		s.reconcileTomorrow()
		s.correct(s.discrepancyOf("STRANGE0001"), correcting(correction.Book, ""))
		require.Equal(t, []string{"discrepancy.raised", "discrepancy.proposed", "discrepancy.corrected", "transaction.correction"}, eventsOf(s.timeline("STRANGE0001")))
	})
}
