package rebates_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/ledger"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/auth"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate"
	"github.com/zhangfang-ledger/zhangfang/internal/trade/rebate/network"
	"github.com/zhangfang-ledger/zhangfang/test/harness"
)

func TestPromotersPageFollowsEachRebate(t *testing.T) {
	harness.Each(t, func(t *testing.T, s *harness.Service) {
		p := s.SetUpPromoter()
		stranger := s.AddPromoter("8")
		open := func(p rebate.Promoter) harness.EarningsPage {
			return s.OpenEarnings(s.As("shop", auth.ShopScopes...).EarningsLink("/v1/promoters/" + p.Number).URL)
		}
		s.As("other").Fails(http.StatusNotFound, "not_found", "/v1/promoters/"+p.Number+"/links", nil)

		s.PushRows(s.OrderRow("1", network.Settled, 1000), s.OrderRow("2", network.Settled, 2000), s.OrderRow("3", network.Paid, 500))
		open(p).Shows("待到账 ¥18.90 下一次预计 2月28日或之前到账 ¥18.90", "2 笔 · 等待淘宝联盟支付 2026-01 的佣金", "预估返利 ¥3.50")
		s.Clock.Advance(60 * harness.Day)
		open(p).Shows("有 ¥18.90 暂缓到账", "回款晚于预期")

		// January is paid and spent. Then one of its orders is voided, and a new rebate repays that debt.
		harness.Create[harness.Identity](s, "/v1/network-payouts", harness.NetworkPayoutRequest(network.Taobao, "2026-01", 2700))
		open(p).Shows("已到账 ¥18.90 合计 ¥18.90", "钱包可用余额 ¥18.90")
		s.Transact(ledger.Transfer, p.Account, s.FundedAccount("friend", 0), 1890)
		s.PushRows(s.OrderRow("1", network.Void, 0))
		open(p).Shows("你有 ¥6.30 欠款")
		s.PushRows(s.OrderRow("4", network.Settled, 3000))
		s.PushRows(s.OrderRow("5", network.Settled, 4000))
		penalised := harness.Items[rebate.SubOrder](s, "/v1/sub-orders?order_no=95")[0]
		s.PostOK("/v1/sub-orders/"+penalised.Number+"/penalty", harness.Raw(`{"penalty":"frozen","reason":"内部备注"}`))

		require.Equal(t, rebate.PromoterEarnings{Estimated: 350, Settled: 5670, Frozen: 3780, Penalised: 2520}, s.PromoterEarnings(p))
		s.RequireBalance(p.Account, 0, 3780)
		overview := open(p)
		overview.Shows("待到账 ¥37.80 下一次预计 4月30日或之前到账 ¥12.60 有 ¥25.20 暂缓到账", "已到账 ¥12.60 已抵扣欠款 ¥6.30 待到账 ¥37.80 合计 ¥56.70")
		overview.Follow("月账单").Shows(
			"2026年3月 2 笔订单 结算返利 ¥44.10 净收益 ¥44.10 已抵扣欠款 ¥6.30 待到账 ¥37.80",
			"2026年1月 2 笔订单 结算返利 ¥18.90 退款或维权追回 -¥6.30 净收益 ¥12.60 已到账 ¥12.60",
		)
		overview.Follow("明细").Shows("¥25.20 暂缓到账 淘宝联盟正在审查订单", "抵扣欠款 ¥6.30，待到账 ¥12.60", "¥3.50 预估", "¥12.60 已到账", "¥0.00 订单已失效")
		overview.Follow("欠款").Shows("返利到账后被追回 ¥6.30 已结清")
		for _, page := range overview.Crawl() {
			require.NotRegexp(t, `内部备注|¥100\.00|¥40\.00|¥36\.00`, page.Text, "a note, the buyer's price or the platform's commission")
		}
		for _, page := range open(stranger).Crawl() {
			require.NotRegexp(t, `橙子|¥[1-9]`, page.Text)
		}
	})
}
