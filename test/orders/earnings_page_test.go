package orders_test

import (
	"bytes"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app"
	"github.com/zhangfang-ledger/zhangfang/internal/base/clock"
	"github.com/zhangfang-ledger/zhangfang/internal/base/money"
	"github.com/zhangfang-ledger/zhangfang/internal/ledger/idempotency"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/sandbox"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/leader"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/order/split"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

const staffNote = "内部备注"

func leaderPage(s *harness.Service, l leader.Leader, query string) harness.EarningsPage {
	s.T.Helper()
	return s.OpenEarnings(s.EarningsLink("/v1/leaders/"+l.Number).URL + query)
}

func adjust(s *harness.Service, l leader.Leader, amount money.Fen) {
	s.T.Helper()
	request := order.AdjustmentRequest{Reference: harness.NewReference(), Leader: l.Number, Amount: amount, Reason: staffNote}
	_, err := s.Orders.Adjust(s.T.Context(), idempotency.Caller{Application: "shop", Actor: "test"}, request)
	require.NoError(s.T, err)
}

func expectedDay(m *harness.Market, o order.Order) string {
	return m.CommissionOf(o, split.Helper).ExpectedAt.In(clock.Beijing).Format("1月2日")
}

func TestLeadersPageShowsTheirOwnMoneyAndNothingElse(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		// All orders are of one month, however the real calendar stands.
		m.Advance(order.Monthly.Next(m.DB.Clock().Now()).Add(10 * time.Hour).Sub(m.DB.Clock().Now()))
		owed := sellUnshared(m, 1)[0]
		m.PostOK("/v1/leaders/"+m.Supplier.Number+"/dispute", map[string]string{"reason": staffNote}) // so that the supplier's debt stays open
		adjust(m.Service, m.Helper, -300)
		paid := m.Sell()
		m.SettleAndPayOut(paid)
		refunded, disputed := m.Sell(), m.Sell()
		m.RefundOrder(refunded, harness.OrderRefundRequest(2500))
		m.PostOK("/v1/orders/"+disputed.Number+"/dispute", map[string]string{"reason": staffNote})
		harness.Create[order.Order](m.Service, "/v1/orders", m.OrderRequest(2))
		cancelled := harness.Create[order.Order](m.Service, "/v1/orders", m.OrderRequest(3))
		m.PostOK("/v1/orders/"+cancelled.Number+"/cancel", nil)

		require.Equal(t, order.Earnings{Pending: 2000, Frozen: 1750, Paid: 1000, Receivables: 1000}, m.Earnings(m.Helper))
		require.Equal(t, money.Fen(700), m.ReceivedAtChannel().Helper)
		overview := leaderPage(m.Service, m.Helper, "")
		overview.Shows(
			"待到账 ¥27.50", expectedDay(m, refunded)+"或之前到账 ¥7.50 有 ¥20.00 暂缓到账",
			"订单有争议，平台处理完后发放 ¥10.00 1 笔", "未能分账，等待供货团长补付 ¥10.00 1 笔", "待付款订单 ¥20.00",
			"已到账 ¥7.00 已抵扣欠款 ¥3.00 待到账 ¥27.50 合计 ¥37.50",
		)
		orders := overview.Follow("明细")
		orders.Shows(
			"¥7.50 待到账", refunded.Reference+" 原收益 ¥10.00，退款扣回 ¥2.50",
			"¥10.00 部分到账", paid.Reference+" 已到账 ¥7.00，抵扣欠款 ¥3.00",
			"平台扣款 -¥3.00 已记为欠款", "¥10.00 暂缓到账 未能分账", owed.Reference,
		)
		require.NotContains(t, orders.Text, cancelled.Reference)
		overview.Follow("月账单").Shows(
			"4 笔订单 帮卖佣金 ¥40.00 退款扣回 -¥2.50 净收益 ¥37.50 已到账 ¥7.00 已抵扣欠款 ¥3.00 待到账 ¥27.50",
			"平台扣款（记为欠款） ¥3.00，待付款订单 ¥20.00",
		)
		overview.Follow("欠款").Shows("平台扣款 ¥3.00 已结清", "已从收益抵扣 ¥3.00")
		overview.Follow("欠款").Follow("我的应收").Shows("¥10.00 未结清 剩余 ¥10.00 其他团长应付")
		overview.Follow("结算单").Follow("已结算").Shows("本期结算单的明细", paid.Reference)

		// The order's price is ¥100, of which the supplier gets ¥80. After the refund those are ¥75 and ¥60.
		for _, page := range overview.Crawl() {
			for _, secret := range []string{staffNote, "buyer", "¥100.00", "¥80.00", "¥75.00", "¥60.00", m.Supplier.Number, m.Helper.Payout.WeChat.Account} {
				require.NotContains(t, string(page.Body), secret, page.URL)
			}
		}
		suppliers := leaderPage(m.Service, m.Supplier, "")
		suppliers.Shows("平台已暂停发放", "你有 ¥10.00 欠款")
		suppliers.Follow("提现").Shows("可提现 " + m.SupplierBalance(m.Supplier).Available.Display())
		for _, page := range suppliers.Crawl() {
			require.NotContains(t, string(page.Body), staffNote, page.URL)
		}

		// Numbers in the address only narrow the list.
		stranger := m.AddLeader(m.PayMode)
		for _, query := range []string{"&order=" + paid.Number, "&sheet=" + m.CommissionOf(paid, split.Helper).Settlement, "&leader=" + m.Helper.Number, "&order=%00%ff"} {
			leaderPage(m.Service, stranger, "&tab=orders"+query).Shows("暂无记录")
		}

		// With this many, commissions are forecast in groups, and the lists have pages.
		for range 500 {
			adjust(m.Service, m.Helper, 1)
		}
		second := m.Sell()
		overview = leaderPage(m.Service, m.Helper, "")
		overview.Shows("待到账 ¥42.50", "订单有争议，平台处理完后发放 ¥10.00 1 笔", "¥5.00 500 笔 · 等待下一次结算", expectedDay(m, second)+" ¥17.50 2 笔")
		rewards := 0
		for page := overview.Follow("明细").Follow("待发放"); ; page = page.Follow("更早的记录") {
			rewards += strings.Count(page.Text, "平台奖励 ¥0.01")
			if !strings.Contains(page.Text, "更早的记录") {
				break
			}
		}
		require.Equal(t, 500, rewards)
	})
}

func TestDebtThatIsSetOffOrWrittenOffIsNotCalledReceived(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		// The channel holds ¥3.88 of the supplier's ¥8, and the platform owes them the rest.
		short := placeAndPay(m, boxAndEggs(m, 1000))
		refundOf(m, short, order.OrderRefundRequest{Freight: 1000})
		refundOf(m, short, order.OrderRefundRequest{Amount: 500, BorneBy: split.Platform})
		refundOf(m, short, order.OrderRefundRequest{Items: theBox})
		m.SettleAndPayOut(short)
		reduceDebt(m, "write-offs", 100)
		adjust(m.Service, m.Supplier, -200)
		require.Equal(t, []string{"platform supplier 112"}, m.DebtsByRole())
		const parts = "已到账 ¥3.88 已抵扣欠款 ¥2.00 待到账 ¥1.12 已核销，不再补付 ¥1.00"
		suppliers := leaderPage(m.Service, m.Supplier, "")
		suppliers.Shows(parts + " 合计 ¥8.00")
		suppliers.Follow("月账单").Shows("净收益 ¥8.00 " + parts)
		suppliers.Follow("明细").Shows("已到账 ¥3.88，抵扣欠款 ¥2.00，待补付 ¥1.12，已核销 ¥1.00")

		// Of two refunds, only that of another order repays a debt with the share that the supplier owes.
		personalHelper(m)
		paid := m.Sell()
		m.SettleAndPayOut(paid)
		owed := sellUnshared(m, 1)[0]
		m.RefundOrder(owed, harness.OrderRefundRequest(1000))
		m.RefundOrder(paid, harness.OrderRefundRequest(2500))
		helpers := leaderPage(m.Service, m.Helper, "")
		helpers.Shows("已到账 ¥8.49 已抵扣欠款 ¥2.50 待到账 ¥6.50 合计 ¥17.49")
		helpers.Follow("明细").Shows("抵扣欠款 ¥2.50，待补付 ¥6.50")
	})
}

func TestMoneyThatWasKeptOrFrontedIsShownWhereItIs(t *testing.T) {
	harness.EachMode(t, []harness.PayMode{harness.WeChatPartner}, func(t *testing.T, m *harness.Market) {
		// All orders are of one month, however the real calendar stands.
		m.Advance(order.Monthly.Next(m.DB.Clock().Now()).Add(10 * time.Hour).Sub(m.DB.Clock().Now()))
		personalHelper(m)

		// ¥3 of the helper's ¥10 repays a debt, and the share of the rest fails.
		adjust(m.Service, m.Helper, -300)
		first := m.Sell()
		m.AddFault(sandbox.Fault{Operation: sandbox.OpShare, Effect: sandbox.Fail, Number: m.Helper.Payout.WeChat.Account, Times: 1})
		m.SettleAndPayOut(first)
		require.Equal(t, order.Earnings{Paying: 1000}, m.Earnings(m.Helper))
		helpers := leaderPage(m.Service, m.Helper, "")
		helpers.Shows("将自动重试", "已到账 ¥0.00 已抵扣欠款 ¥3.00 待到账 ¥7.00 合计 ¥10.00")
		helpers.Follow("月账单").Shows("净收益 ¥10.00 已抵扣欠款 ¥3.00 待到账 ¥7.00")
		helpers.Follow("明细").Shows("抵扣欠款 ¥3.00，待到账 ¥7.00")

		// A person's share cannot be taken back, so refunds take it from the supplier, even one that leaves them no commission.
		second := m.Sell()
		payoutEvery(m.Service, harness.Day, 2)
		m.SettleAndPayOut(second)
		m.RefundOrder(first, harness.OrderRefundRequest(7000))
		m.RefundOrder(second, harness.OrderRefundRequest(10000))
		require.Equal(t, order.Earnings{Paid: 2400, Receivables: 1700}, m.Earnings(m.Supplier))
		require.Equal(t, money.Fen(700), m.ReceivedAtChannel().Supplier)
		suppliers := leaderPage(m.Service, m.Supplier, "")
		suppliers.Shows("等待对方退回 ¥17.00 2 笔", "已到账 ¥7.00 待到账 ¥17.00 合计 ¥24.00", "垫付了其他团长的佣金 ¥17.00")
		suppliers.Follow("月账单").Shows("净收益 ¥24.00 已到账 ¥7.00 待到账 ¥17.00")
		suppliers.Follow("明细").Shows("已到账 ¥17.00，待补付 ¥7.00", "退款时垫付的其他团长佣金：待补付 ¥10.00")
	})
}

// lockedBuffer is a log that a test can read while the service writes it.
type lockedBuffer struct {
	sync.Mutex
	text bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.text.Write(p)
}

func TestEarningsLinkIsShortLivedAndCannotBeAltered(t *testing.T) {
	harness.EachDatabase(t, func(t *testing.T, location string) {
		var log lockedBuffer
		logger := slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
		s := harness.Start(t, app.Options{Database: location, Clock: clock.NewManual(harness.Epoch), NoTimetable: true, Log: logger})
		l := harness.Create[leader.Leader](s, "/v1/leaders", leader.LeaderRequest{Reference: "7", Name: "<b>李四</b>"})
		path := "/v1/leaders/" + l.Number + "/links"
		s.As("other").Fails(http.StatusNotFound, "not_found", path, nil)
		link := harness.Decode[web.EarningsLink](s.As("shop", auth.ShopScopes...).Post(path, harness.Raw("{}")), http.StatusOK)
		require.Regexp(t, "^"+regexp.QuoteMeta(s.URL())+`/earnings\?token=[\w-]{100,}$`, link.URL)
		require.WithinDuration(t, harness.Epoch.Add(30*time.Minute), link.ExpiresAt, 0)
		_, token, _ := strings.Cut(link.URL, "=")

		s.Options.Config.PublicURL = "https://pay.example.com/funds"
		sibling := s.StartSibling()
		require.Regexp(t, `^https://pay\.example\.com/funds/earnings\?token=`, sibling.EarningsLink("/v1/leaders/"+l.Number).URL)
		page := s.OpenEarnings(sibling.URL() + "/earnings?token=" + token + "&from=&isappinstalled=0")
		page.Shows("<b>李四</b>", "目前没有待到账的收益")
		require.Equal(t, "no-store", page.Header.Get("Cache-Control"))
		require.Equal(t, "no-referrer", page.Header.Get("Referrer-Policy"))
		require.Empty(t, page.Header.Get("Set-Cookie"))
		require.NotRegexp(t, `<script|<iframe|<form|https?://`, string(page.Body))

		requireRefused := func(address string) {
			t.Helper()
			refused := s.OpenEarnings(address)
			require.Equal(t, http.StatusForbidden, refused.Status, address)
			require.Equal(t, "链接已过期或无效 请返回小程序，重新打开“我的收益”。", refused.Text)
		}
		for i := len(link.URL) - len(token); i < len(link.URL); i++ {
			other := "A"
			if link.URL[i] == 'A' {
				other = "B"
			}
			requireRefused(link.URL[:i] + other + link.URL[i+1:])
		}
		for _, rest := range []string{"", "?token=", "?token=%zz", "?token=" + token + "%0A", "/../login?token=" + token, "?tab=orders&cursor=x&token=" + token} {
			requireRefused(s.URL() + "/earnings" + rest)
		}
		s.Clock.Set(link.ExpiresAt.Add(-time.Second))
		s.OpenEarnings(link.URL).Shows("李四")
		s.Clock.Set(link.ExpiresAt)
		requireRefused(link.URL)

		s.Stop()
		sibling.Stop()
		require.Contains(t, log.text.String(), "path=/earnings status=200")
		require.NotContains(t, log.text.String(), token[:20])
	})
}
