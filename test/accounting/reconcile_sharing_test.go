package accounting_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/accounting/closing"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/correction"
	"github.com/zhangfang-ledger/zhangfang/internal/accounting/recon"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/channel"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/alert"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/discrepancy"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox/books"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

// shareOrderOf returns the first share or return of a role in an order's payout.
func shareOrderOf(m *harness.Market, o order.Order, kind split.Kind, role split.Role) order.ShareOrder {
	m.T.Helper()
	all := m.GetPayout(o).ShareOrders
	i := slices.IndexFunc(all, func(s order.ShareOrder) bool { return s.Kind == kind && s.Role == role })
	require.GreaterOrEqual(m.T, i, 0, "%+v", all)
	return all[i]
}

func sharingBillOf(m *harness.Market, day string) recon.Bill {
	m.T.Helper()
	b, err := reconciliationOf(m.Service, m.MerchantAccount, day).Bill(channel.SharingBill)
	require.NoError(m.T, err)
	return b
}

// downloadBill fetches a bill from the channel, as a person would who then uploads it.
func downloadBill(m *harness.Market, kind channel.BillKind, day string) string {
	m.T.Helper()
	client, err := m.Payments.Client(m.MerchantAccount)
	require.NoError(m.T, err)
	startsAt, err := clock.ParseDate(day)
	require.NoError(m.T, err)
	var file strings.Builder
	require.NoError(m.T, client.DownloadBill(m.T.Context(), kind, startsAt, &file))
	return file.String()
}

func damageLine(m *harness.Market, share order.ShareOrder, effect sandbox.Effect) {
	m.AddFault(sandbox.Fault{Operation: sandbox.OpSharingBillLine, Effect: effect, Number: share.Receipt})
}

func queryNote(m *harness.Market, d discrepancy.Discrepancy) string {
	m.T.Helper()
	after := harness.Decode[discrepancy.Discrepancy](m.Post("/v1/discrepancies/"+d.Number+"/query", nil), http.StatusOK)
	return string(after.Status) + ": " + after.History[len(after.History)-1].Note.String()
}

func TestAShareThatTheSharingBillLacksIsFoundTheNextMorning(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner, harness.WeChatDirect}, func(t *testing.T, m *harness.Market) {
		lacking, wrong, refunded := m.Sell(), m.Sell(), m.Sell()
		m.SettleAndPayOut(lacking, wrong, refunded)
		m.RefundOrder(refunded, harness.OrderRefundRequest(5000))
		m.RunJob("payout")
		day := clock.Date(m.Sandbox.Now())

		lost := shareOrderOf(m, lacking, split.Share, split.Helper)
		larger := shareOrderOf(m, wrong, split.Share, split.Helper)
		misdirected := shareOrderOf(m, wrong, split.Share, split.Platform)
		repeated := shareOrderOf(m, refunded, split.Share, split.Helper)
		copied := shareOrderOf(m, refunded, split.Share, split.Platform)
		lostReturn := shareOrderOf(m, refunded, split.Return, split.Platform)
		damageLine(m, lost, sandbox.Lose)
		damageLine(m, larger, sandbox.WrongAmount)
		damageLine(m, misdirected, sandbox.WrongReceiver)
		damageLine(m, repeated, sandbox.Repeat)
		damageLine(m, copied, sandbox.Stray)
		damageLine(m, lostReturn, sandbox.Lose)
		m.ReconcileTomorrow()

		names := map[string]string{
			lost.Number: "lost", larger.Number: "larger", misdirected.Number: "misdirected", repeated.Number: "repeated",
			copied.Receipt + "9": "stray", lostReturn.Number: "return",
		}
		found := []string{
			"lost local_only open 1000",
			"larger amount_mismatch open -1",
			"misdirected direction_mismatch open 0",
			"repeated duplicate open -1000",
			fmt.Sprint("stray channel_only open ", -copied.Amount),
			fmt.Sprint("return local_only open ", -lostReturn.Amount),
		}
		require.ElementsMatch(t, found, m.AllDiscrepancies(names))
		run := reconciliationOf(m.Service, m.MerchantAccount, day)
		require.NotContains(t, run.Unchecked, channel.SharingBill)
		requireBalanced(m.Service, m.MerchantAccount, day)

		d := m.DiscrepancyOf(lost.Number)
		require.Equal(t, []string{lacking.Number, m.Helper.Number, run.Number}, []string{d.Order, d.Leader, d.Reconciliation})
		require.Contains(t, d.CauseZh, "分账账单")
		stray := m.DiscrepancyOf(copied.Receipt + "9")
		require.Equal(t, []string{refunded.Number, m.Supplier.Number}, []string{stray.Order, stray.Leader})
		require.Equal(t, "****9999", m.DiscrepancyOf(misdirected.Number).Theirs.Receiver)

		// The channel can be asked, and nothing can be booked.
		require.Equal(t, "open: The channel has it as succeeded, for ¥10.00.", queryNote(m, d))
		require.Contains(t, queryNote(m, m.DiscrepancyOf(lostReturn.Number)), "open: The channel has it as succeeded")
		m.Refused("nothing_to_query", "/v1/discrepancies/"+stray.Number+"/query", nil)
		for _, action := range []correction.Action{correction.Book, correction.Adjust, correction.Reverse} {
			m.Refused("outside_clearing", harness.CorrectionsPath(d), harness.CorrectionRequest(action, ""))
		}
		m.PostOK("/v1/reconciliations/"+run.Number+"/rerun", nil)
		require.ElementsMatch(t, found, m.AllDiscrepancies(names))

		// The whole file repairs them all. One of another day is refused.
		whole := downloadBill(m, channel.SharingBill, day)
		dayBefore := clock.Date(run.StartsAt.Add(-time.Hour))
		require.Equal(t, http.StatusUnprocessableEntity, uploadBill(m.Service, m.MerchantAccount, channel.SharingBill, dayBefore, whole).Status)
		require.Equal(t, http.StatusCreated, uploadBill(m.Service, m.MerchantAccount, channel.SharingBill, day, whole).Status)
		require.Zero(t, reconciliationOf(m.Service, m.MerchantAccount, day).Summary.Unresolved)
		listed := false
		for _, item := range timelineOf(m.Service, lacking.Number) {
			listed = listed || item.Number == lost.Number && strings.Contains(item.Detail.String(), "of the sharing bill")
		}
		require.True(t, listed)
	})
}

func TestTheSharingBillAroundMidnightAndBesideTheFundFlowBill(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		// Without detail numbers, the shares of one call are told apart by their receivers.
		m.ChangeSandboxRules(func(r *sandbox.Rules) { r.WechatSharingBillLayout = books.TerseLayout })
		both, listed, open, late := m.Sell(), m.Sell(), m.Sell(), m.Sell()
		m.SettleAndPayOut(both, listed)
		day := clock.Date(m.Sandbox.Now())
		platforms := shareOrderOf(m, both, split.Share, split.Platform)
		damageLine(m, platforms, sandbox.Lose)
		m.ReconcileTomorrow()

		// A share that two bills lack is one discrepancy.
		require.Equal(t, []string{"local_only open"}, m.DiscrepanciesOf(platforms.Number))
		kept := shareOrderOf(m, listed, split.Share, split.Platform)
		other := operationBill(day, operationLine{"分账入账", kept.Receipt, kept.Receipt, kept.Amount})
		require.Equal(t, http.StatusCreated, uploadBill(m.Service, m.MerchantAccount, channel.FundsBill, day, other).Status)
		require.Equal(t, []string{"local_only open"}, m.DiscrepanciesOf(platforms.Number))
		require.Equal(t, -platforms.Amount, m.DiscrepancyOf(platforms.Number).Gap, "it is now the platform's own bill's")

		// The answer to a share is lost, and the bill shows its success before the payout has asked.
		m.InjectFault(sandbox.OpShare, sandbox.ExecuteThenDrop)
		m.AddFault(sandbox.Fault{Operation: sandbox.OpQueryShare, Effect: sandbox.Drop, Times: 100})
		m.SettleAndPayOut(open)
		unanswered := shareOrderOf(m, open, split.Share, split.Helper)
		require.Equal(t, order.Processing, unanswered.Status)
		require.NoError(t, m.Sandbox.ClearFaults(t.Context()))
		m.ReconcileTomorrow()
		require.Equal(t, []string{"status_mismatch repaired"}, m.DiscrepanciesOf(unanswered.Number))
		require.Equal(t, order.Succeeded, shareOrderOf(m, open, split.Share, split.Helper).Status)

		// A share of ten to midnight may be in the next day's bill, so it is reported only when that lacks it too.
		m.Settle(late)
		m.AdvanceTo(23*time.Hour + 50*time.Minute)
		m.RunJob("payout")
		lateDay := clock.Date(m.Sandbox.Now())
		carried := shareOrderOf(m, late, split.Share, split.Helper)
		damageLine(m, carried, sandbox.Lose)
		m.ReconcileTomorrow()
		require.Empty(t, m.DiscrepanciesOf(carried.Number))
		require.Equal(t, 1, reconciliationOf(m.Service, m.MerchantAccount, lateDay).Summary.Carried)
		m.ReconcileTomorrow()
		require.Equal(t, []string{"local_only open"}, m.DiscrepanciesOf(carried.Number))
		require.Zero(t, reconciliationOf(m.Service, m.MerchantAccount, lateDay).Summary.Carried)
		require.Equal(t, []string{"status_mismatch repaired"}, m.DiscrepanciesOf(unanswered.Number))
	})
}

func TestASharingBillThatCannotBeHadOrReadHoldsNothingUp(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatDirect}, func(t *testing.T, m *harness.Market) {
		sellAndReconcile := func(rules books.SharingBillRules) (day string) {
			m.ChangeSandboxRules(func(r *sandbox.Rules) { r.SharingBillRules = rules })
			m.SettleAndPayOut(m.Sell())
			day = clock.Date(m.Sandbox.Now())
			m.ReconcileTomorrow()
			run := reconciliationOf(m.Service, m.MerchantAccount, day)
			require.Equal(t, recon.Done, run.Status)
			require.Equal(t, []channel.BillKind{channel.SharingBill}, run.Unchecked)
			requireBalanced(m.Service, m.MerchantAccount, day)
			return day
		}
		denied := sellAndReconcile(books.SharingBillRules{WechatSharingBillDenied: true})
		require.Equal(t, recon.BillNotGranted, sharingBillOf(m, denied).Status)
		otherColumns := sellAndReconcile(books.SharingBillRules{WechatSharingBillLayout: books.UnknownColumns})
		otherWords := sellAndReconcile(books.SharingBillRules{WechatSharingBillLayout: books.UnknownWords})
		require.Equal(t, recon.BillUnreadable, sharingBillOf(m, otherColumns).Status)
		require.Contains(t, sharingBillOf(m, otherWords).LastError.String(), `业务类型 "划出" is not a known kind of line`)

		path := func(day string) string {
			return "/v1/reconciliations/" + reconciliationOf(m.Service, m.MerchantAccount, day).Number
		}
		m.PostOK(path(otherWords)+"/rerun", nil)
		alerts := harness.Items[alert.Alert](m.Service, "/v1/alerts?kind=bill_unreadable")
		require.Len(t, alerts, 1)
		require.Equal(t, m.MerchantAccount, alerts[0].Subject)
		require.Regexp(t, "商户分账/回退单号.*请求流水", alerts[0].Message.String())
		kept := string(m.Call(http.MethodGet, path(otherColumns)+"/bills/sharing", nil).Body)
		require.Contains(t, kept, "请求流水")
		require.Equal(t, http.StatusUnprocessableEntity, uploadBill(m.Service, m.MerchantAccount, channel.SharingBill, otherWords, kept).Status)
		closeDays(m.Service)
		require.Equal(t, closing.Ready, harness.Get[closing.DailyClose](m.Service, "/v1/daily-closes/"+otherWords).Status)

		m.ChangeSandboxRules(func(r *sandbox.Rules) { r.SharingBillRules = books.SharingBillRules{} })
		for _, day := range []string{denied, otherColumns} {
			m.PostOK(path(day)+"/rerun", nil)
			require.Equal(t, recon.BillChecked, sharingBillOf(m, day).Status)
			require.Equal(t, 2, sharingBillOf(m, day).Summary.Matched)
		}

		// The bill of a day without shares is never late, whatever WeChat says of it.
		idle := clock.Date(m.Sandbox.Now())
		m.AdvanceTo(9 * time.Hour)
		m.RunJob("reconcile")
		require.Contains(t, sharingBillOf(m, idle).LastError.String(), "正在生成中")
		m.AdvanceTo(13 * time.Hour)
		m.ChangeSandboxRules(func(r *sandbox.Rules) { r.WechatSharingBillStalls = true })
		m.RunJob("reconcile")
		require.Equal(t, recon.BillWaiting, sharingBillOf(m, idle).Status)
		m.Advance(2 * harness.Day)
		m.RunJob("reconcile")
		require.Equal(t, recon.BillEmpty, sharingBillOf(m, idle).Status)
		require.Empty(t, m.AllDiscrepancies(nil))
		require.Empty(t, harness.Items[alert.Alert](m.Service, "/v1/alerts?kind=bill_late"))
	})
}
