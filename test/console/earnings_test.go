package console_test

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/zhangfang-ledger/zhangfang/internal/app/demo"
	"github.com/zhangfang-ledger/zhangfang/internal/base/db"
	"github.com/zhangfang-ledger/zhangfang/internal/ops/user"
	"github.com/zhangfang-ledger/zhangfang/internal/web"
)

func testEarningsOnAPhone(t *testing.T, d demo.Demo) {
	if d.DB.Dialect() != db.SQLite {
		t.Skip("the browser sees the same on either database")
	}
	w := openBrowser(t, d)
	w.run(chromedp.EmulateViewport(390, 844))
	requireFits := func() {
		t.Helper()
		fits, err := chromedp.Run(w.ctx, chromedp.Evaluate[bool](`document.documentElement.scrollWidth <= 390 && getComputedStyle(document.body).maxWidth == "640px"`))
		require.NoError(t, err)
		require.True(t, fits, "the page has its style, and is no wider than the phone")
	}

	var coming []string
	var link web.EarningsLink
	for _, number := range []string{d.Promoter, d.Leader} {
		link = d.Link(number)
		w.run(chromedp.Navigate(link.URL))
		coming = append(coming, w.read(".headline strong"))
		requireFits()
		for _, tab := range []string{"欠款", "月账单", "明细"} {
			w.press(tab)
			require.Equal(t, tab, w.read(".tabs [aria-current]"))
			requireFits()
		}
		require.Contains(t, w.read("main"), "订单号")
	}
	name := w.read("h1")

	_, err := d.Sandbox.Advance(t.Context(), link.ExpiresAt.Sub(d.Sandbox.Now())+time.Second)
	require.NoError(t, err)
	w.press("总览")
	require.Regexp(t, `^链接已过期或无效\s+请返回小程序，重新打开“我的收益”。$`, w.read("body"))
	requireFits()

	// Staff are told the same.
	w.logIn(user.Viewer)
	for i, path := range []string{"/promoters/" + d.Promoter, "/leaders/" + d.Leader} {
		w.run(chromedp.Navigate(d.URL() + path))
		require.Contains(t, w.read(".cards > :first-child"), coming[i])
	}
	require.Contains(t, w.read("h1"), name)
}
